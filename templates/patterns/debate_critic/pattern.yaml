name: debate_critic
description:
  en: Weigh a decision by arguing both sides. Changes nothing.
  ko: 양쪽 입장을 토론해 결정을 돕습니다. 파일은 바꾸지 않습니다.
triggers: [compare, pros and cons, which is better, vs, versus, 비교, 장단점, 뭐가 나을까, 뭐가 나아, 뭐가 좋을까]
roles:
  proposer:
    description:
      en: Argues for the best option.
      ko: 최선의 안을 주장합니다.
    tools: [read, search]
    shell: true
  opponent:
    description:
      en: Argues for a real alternative.
      ko: 현실적인 대안을 주장합니다.
    tools: [read, search]
    shell: true
  critic:
    description:
      en: Tests both sides' claims.
      ko: 양쪽 주장을 검증합니다.
    tools: [read, search]
    shell: true
  synthesizer:
    description:
      en: Recommends, or asks for another round.
      ko: 결론을 내거나 토론을 이어 갑니다.
    tools: [read, search]
steps:
  proposer: { max: 3 }
  opponent: {}
  critic: {}
  synthesizer: { next: { converged: done, continue: proposer } }
answer: synthesizer
finally: scribe
