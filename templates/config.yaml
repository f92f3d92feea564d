# yaml-language-server: $schema=schemas/config.schema.json
# This file is yours. After a change, run `agent-patterns sync`.
version: 1
language: en
# prettier-ignore
patterns: [orchestrator, planner_executor, debate_critic, generator_evaluator, code_generation, solo, code_review]

# Commands that must succeed before a team may pass. By default they are detected.
# verify: [npm test]

# Commands that make a fresh checkout able to run those checks.
# setup: [npm ci]

# Ignored files that a fresh checkout needs. They are never committed.
# copy: [.env]

# Which files are tests, if the usual names and folders do not cover yours.
# tests: ["checks/**"]

# Files that a team may not change. A change to one vetoes the pass.
# protect: ["migrations/**"]

# Where the record of each run goes.
# records: docs/agent-records

# ask: a person approves each draft PR. draft: it opens without the question.
# publish: ask

# The name of a run's branch, and whether its commits are signed off.
# branch: "agent/{slug}-{id}"
# signoff: false

# How many background runs work at a time.
# jobs: 2

# A model for a role, or for one pattern's role.
# models: { critic: gpt-5.4, code_generation-reviewer: gpt-5.4 }

# A pattern's limit, or the max of one of its steps.
# limits: { debate_critic: 5, magentic: { plan: 2 } }

# For each server in .copilot/mcp-config.json, the roles that may use it.
# mcp: { playwright: [developer] }

# The least confidence at which triage acts without a person: high, medium, low or never.
# Assigning and closing always wait.
# triage:
#   apply: { add_label: high, set_type: never, add_field: never }
#   authors: writers
