name: solo
description:
  en: Make a change, check it and have it reviewed.
  ko: 변경하고 검사한 뒤 리뷰를 받습니다.
triggers: [fix, 고쳐, 버그 수정]
preferred: true
roles:
  developer:
    description:
      en: Makes the change, with tests.
      ko: 테스트와 함께 변경합니다.
    tools: [read, search, edit, execute]
  reviewer:
    description:
      en: Judges the change.
      ko: 변경 사항을 판정합니다.
    tools: [read, search]
steps:
  developer: { max: 3 }
  reviewer: { verify: true, next: { pass: done, revise: developer } }
answer: developer
