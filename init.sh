#!/usr/bin/env bash
# Installs what is missing, then hands its arguments to agent-patterns. Safe to repeat.
set -euo pipefail
checkout=$(cd "$(dirname "$0")" && pwd)

"$checkout/scripts/dependencies.sh"
(
  cd "$checkout"
  if [ ! -f dist/bin.js ] || [ -n "$(find src templates scripts package.json package-lock.json -newer dist/bin.js | head -n 1)" ]; then
    npm run --silent build >&2
  fi
)

# The demo needs neither Copilot nor gh, so it installs nothing outside this checkout.
if [ "${1:-}" = demo ]; then exec node "$checkout/dist/bin.js" "$@"; fi

# shellcheck source=templates/devcontainer/setup.sh
source "$checkout/templates/devcontainer/setup.sh"
# A link to this checkout, so that the command follows every later build.
have agent-patterns || npm_install --ignore-scripts "$checkout"

if [ $# -eq 0 ]; then set -- -C "$checkout" doctor; fi
exec node "$checkout/dist/bin.js" "$@"
