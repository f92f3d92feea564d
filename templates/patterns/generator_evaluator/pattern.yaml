name: generator_evaluator
description:
  en: Make or improve one thing, and refine it until it meets a rubric.
  ko: 결과물 하나를 만들거나 개선하고, 평가 기준을 넘을 때까지 다듬습니다.
triggers: [generate, create, improve, 생성, 만들어, 만들자, 만들고, 개선]
roles:
  generator:
    description:
      en: Makes the first version.
      ko: 첫 버전을 만듭니다.
    tools: [read, search, edit, execute]
  evaluator:
    description:
      en: Scores the work against a rubric.
      ko: 기준에 따라 채점합니다.
    tools: [read, search]
    rubric: { correctness: 8, security: 8, quality: 7 }
  refiner:
    description:
      en: Fixes what the evaluator found.
      ko: 지적받은 문제를 고칩니다.
    tools: [read, search, edit, execute]
steps:
  generator: {}
  evaluator: { max: 3, verify: true, next: { pass: done, fail: refiner } }
  # One fewer, so that no change is made that nobody would evaluate.
  refiner: { max: 2, next: evaluator }
answer: [generator, refiner]
finally: scribe
