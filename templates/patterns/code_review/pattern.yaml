name: code_review
description:
  en: Review a diff, and change nothing.
  ko: diff를 리뷰하며 아무것도 바꾸지 않습니다.
triggers: [review, look over, check my, 리뷰, 검토]
roles:
  reviewer:
    description:
      en: Finds faults in a diff.
      ko: diff에서 결함을 찾습니다.
    tools: [read, search]
    shell: true
  verifier:
    description:
      en: Drops false findings.
      ko: 근거 없는 지적을 걸러 냅니다.
    tools: [read, search]
    shell: true
steps:
  review:
    each: diff
    steps:
      reviewer: {}
      verifier: {}
answer: verifier
