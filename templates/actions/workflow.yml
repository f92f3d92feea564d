{{=<% %>=}}
# Written by agent-patterns. Edit it freely: `agent-patterns sync` keeps your changes.
#
#   plan   turns the event into jobs, and ignores people without write access
#   work   runs the agents, with a token that cannot write
#   apply  runs no agent, applies what .github/agent-patterns/config.yaml allows, and comments on the issue
#
# Take over what is left for a person with `agent-patterns review pull`.
name: agent-patterns

on:
  issues:
    # A new issue is triaged. The label agent:<pattern> hands an issue to that team.
    types: [opened, labeled]
  schedule:
    - cron: "23 5 * * 1-5"
  workflow_dispatch:
    inputs:
      issues:
        description: Issue numbers. With none, triage takes the unlabelled issues.
      pattern:
        description: The team to run, once for each issue. Leave it empty to triage.
      request:
        description: What the team should do.

permissions: {}

env:
  # The budget of each job in the matrix.
  MAX_TOKENS: 1000000
  TIME_LIMIT: 30m
<%#package%>
  PACKAGE: <%package%>
<%/package%>

defaults:
  run:
    shell: bash

jobs:
  plan:
    if: github.event.action != 'labeled' || startsWith(github.event.label.name, 'agent:')
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
      issues: read
    outputs:
      jobs: ${{ steps.plan.outputs.jobs }}
    steps:
      <%> actions/setup.yml%>
      - name: Plan the jobs
        id: plan
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          agent-patterns review pull > /dev/null
          agent-patterns review plan "$GITHUB_EVENT_PATH" >> "$GITHUB_OUTPUT"

  work:
    name: ${{ matrix.job.pattern || 'triage' }} ${{ matrix.job.issues }}
    needs: plan
    if: needs.plan.outputs.jobs != '[]'
    runs-on: ubuntu-latest
    # Longer than TIME_LIMIT, so that a job that runs out of time still hands its work on.
    timeout-minutes: 45
    # It names no environment for its secret, since a private repository on the free plan has none.
    permissions:
      contents: read
      issues: read
    strategy:
      fail-fast: false
      max-parallel: 4
      matrix:
        job: ${{ fromJSON(needs.plan.outputs.jobs) }}
    env:
      ISSUES: ${{ matrix.job.issues }}
      PATTERN: ${{ matrix.job.pattern }}
    steps:
      - *checkout
      - *host
      - *node
      - *install
      - name: Install Copilot CLI
        run: command -v copilot || npm install --global @github/copilot
      <%> actions/sandbox.yml%>
      # Add here the programs that your checks need. A run does the config's `setup` itself.
      - name: Triage
        if: matrix.job.pattern == ''
        env:
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
          GH_TOKEN: ${{ github.token }}
        run: |
          read -ra numbers <<< "$ISSUES"
          agent-patterns triage "${numbers[@]}" --hold --max-tokens "$MAX_TOKENS" --timeout "$TIME_LIMIT"
      - name: Run the team
        if: matrix.job.pattern != ''
        env:
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
          GH_TOKEN: ${{ github.token }}
          REQUEST: ${{ inputs.request }}
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          task=()
          [ -z "${REQUEST//[[:space:]]/}" ] || task+=(-)
          [ -z "$ISSUES" ] || task+=(--issue "$ISSUES" --writers-only)
          agent-patterns run "$PATTERN" "${task[@]}" --yolo --sandbox --pr --hold --json \
            --max-tokens "$MAX_TOKENS" --timeout "$TIME_LIMIT" <<< "$REQUEST" > "$RUNNER_TEMP/result"
      - name: Export the proposals, commits and journals
        if: ${{ !cancelled() }}
        run: |
          agent-patterns review export "$RUNNER_TEMP/work"
          [ ! -s "$RUNNER_TEMP/result" ] || cp "$RUNNER_TEMP/result" "$RUNNER_TEMP/work/result-$ISSUES.json"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: ${{ !cancelled() }}
        with:
          name: agent-patterns-work-${{ strategy.job-index }}
          path: ${{ runner.temp }}/work
          overwrite: true

  apply:
    needs: [plan, work]
    # A label that started no team gets its comment too.
    if: ${{ !cancelled() && needs.plan.result != 'skipped' && (needs.work.result != 'skipped' || github.event.action == 'labeled') }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      actions: read
      contents: write
      issues: write
      pull-requests: write
    steps:
      - *checkout
      - *host
      - *node
      - *install
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: agent-patterns-work-*
          path: ${{ runner.temp }}/work
      - name: Apply what policy allows
        if: needs.work.result != 'skipped'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          agent-patterns review pull > /dev/null
          agent-patterns review import "$RUNNER_TEMP/work" --apply
      - name: Comment on the outcome
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          LABELLED: ${{ github.event.action == 'labeled' && github.event.issue.number || '' }}
        run: |
          log="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
          if command -v agent-patterns > /dev/null; then
            agent-patterns review comment "$GITHUB_EVENT_PATH" "$RUNNER_TEMP/work" --log "$log"
          elif [ -n "$LABELLED" ]; then
            gh api "repos/$GITHUB_REPOSITORY/issues/$LABELLED/comments" --silent \
              -f body="<%mark%>"$'\n'"agent-patterns could not be installed. See [the log]($log)."
          fi
      - name: Export the queue
        if: ${{ !cancelled() && needs.work.result != 'skipped' }}
        run: agent-patterns review export "$RUNNER_TEMP/queue"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        if: ${{ !cancelled() && needs.work.result != 'skipped' }}
        with:
          name: agent-patterns-queue
          path: ${{ runner.temp }}/queue
          overwrite: true
