#!/usr/bin/env bash
# Installs the packed CLI, and has `doctor` try it on the real Copilot CLI, offline. It needs only what a user
# has, so it also runs in Git Bash, where most of the tests cannot.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/dependencies.sh
PATH="$PWD/node_modules/.bin:$PATH"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
npm pack --silent --pack-destination "$scratch" >/dev/null
npm install --silent --offline --prefix "$scratch/cli" "$scratch"/*.tgz
PATH="$scratch/cli/node_modules/.bin:$PATH"
export COPILOT_OFFLINE=true COPILOT_HOME="$scratch/copilot" XDG_STATE_HOME="$scratch/state"

# A space and letters that are not ASCII, as in many a home folder.
git init --quiet "$scratch/Zoë 작업"
cd "$scratch/Zoë 작업"
agent-patterns init --guard >/dev/null
agent-patterns doctor
agent-patterns remove >/dev/null
[ ! -e .github/agents ]
