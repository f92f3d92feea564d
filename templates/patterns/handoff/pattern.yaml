name: handoff
description:
  en: Send a problem of unknown kind to the right specialist, who may pass it on.
  ko: 원인을 모르는 문제를 알맞은 전문가에게 보내고, 필요하면 다른 전문가에게 넘깁니다.
triggers: [troubleshoot, diagnose, hand off, not working, 진단, 문제 해결, 안 돼]
roles:
  triage:
    description:
      en: Picks the first specialist.
      ko: 첫 담당자를 정합니다.
    tools: [read, search]
  code:
    description:
      en: Fixes faults in the program.
      ko: 프로그램의 결함을 고칩니다.
    tools: [read, search, edit, execute]
  build:
    description:
      en: Fixes the install, build or CI.
      ko: 설치, 빌드, CI 문제를 고칩니다.
    tools: [read, search, edit, execute]
  docs:
    description:
      en: Fixes misleading documentation.
      ko: 잘못된 문서를 고칩니다.
    tools: [read, search, edit]
steps:
  triage: { next: { code: code, build: build, docs: docs, resolved: done } }
  code: { max: 2, next: { resolved: done, build: build, docs: docs } }
  build: { max: 2, next: { resolved: done, code: code, docs: docs } }
  docs: { max: 2, next: { resolved: done, code: code, build: build } }
history: full
finally: scribe
