name: sequential
description:
  en: "Fix a bug in one pass: find the cause, write a failing test, fix it, check it."
  ko: "버그를 한 번에 고칩니다: 원인 분석, 실패하는 테스트 작성, 수정, 확인."
triggers: [fix, reproduce, regression, step by step, 고쳐, 재현, 버그 수정, 차례대로]
roles:
  investigator:
    description:
      en: Finds the bug's cause.
      ko: 버그의 원인을 찾습니다.
    tools: [read, search]
    shell: true
  tester:
    description:
      en: Writes the failing test.
      ko: 실패하는 테스트를 작성합니다.
    tools: [read, search, edit, execute]
  fixer:
    description:
      en: Fixes the cause.
      ko: 원인을 고칩니다.
    tools: [read, search, edit, execute]
    keepsTests: true
  checker:
    description:
      en: Judges whether the bug is fixed.
      ko: 버그가 고쳐졌는지 판정합니다.
    tools: [read, search]
steps:
  investigator: {}
  tester: {}
  fixer: {}
  checker: { verify: true, next: { pass: done, fail: unresolved } }
answer: fixer
finally: scribe
