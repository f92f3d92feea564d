name: code_generation
description:
  en: Design, build and review a change.
  ko: 변경 사항을 설계하고 구현한 뒤 리뷰합니다.
triggers: [design and implement, write and review, implement and review, 설계하고 구현, 작성하고 리뷰, 구현하고 리뷰]
roles:
  architect:
    description:
      en: Designs the change.
      ko: 변경 사항을 설계합니다.
    tools: [read, search]
    shell: true
  developer:
    description:
      en: Builds the design, with tests.
      ko: 설계를 테스트와 함께 구현합니다.
    tools: [read, search, edit, execute]
  reviewer:
    description:
      en: Judges whether it is fit to merge.
      ko: 머지해도 되는지 판정합니다.
    tools: [read, search]
    rubric: { security: 8, quality: 8, design: 8 }
steps:
  architect: {}
  developer: { max: 3 }
  reviewer: { verify: true, next: { pass: done, revise: developer } }
answer: developer
finally: scribe
