{{=<% %>=}}
# Written by agent-patterns. Edit it freely: `agent-patterns sync` keeps your changes.
#
# It runs the tests before and after a pull request, and writes what they show to the job's summary.
# That runs the pull request's code, so give this workflow no secret and no token that can write.
name: agent-patterns check

on:
  pull_request:

permissions:
  contents: read

concurrency:
  group: agent-patterns-check-${{ github.event.pull_request.number }}
  cancel-in-progress: true

<%#package%>
env:
  PACKAGE: <%package%>

<%/package%>
defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      <%> actions/checkout.yml%>
      <%> actions/install.yml%>
      <%> actions/sandbox.yml%>
      # Add here the programs that your checks need. `check` does the config's `setup` itself.
      - name: Check the pull request
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: |
          base=$(git merge-base "$BASE" "$HEAD")
          agent-patterns check "$HEAD" --base "$base" --trust --sandbox --markdown >> "$GITHUB_STEP_SUMMARY"
