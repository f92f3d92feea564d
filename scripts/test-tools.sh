#!/usr/bin/env bash
# Installs the programs that the tests drive, from the package manager at hand.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/dependencies.sh
PATH="$PWD/.tools/bin:$PATH"

have() { command -v "$1" >/dev/null 2>&1; }
missing() { for name in "$@"; do have "$name" || printf '%s ' "$name"; done; }

# Debian has no actionlint, and its gh is years old.
wanted=$(missing gh actionlint)
for conda in micromamba mamba conda; do
  if [ -n "$wanted" ] && have $conda; then
    if [ -d .tools/conda-meta ]; then verb=install; else verb=create; fi
    # shellcheck disable=SC2086
    $conda $verb --yes --quiet --prefix "$PWD/.tools" --override-channels --channel conda-forge $wanted >&2 || true
    break
  fi
done

wanted=$(missing git git-crypt gh tmux make python3 ps)
if [ -n "$wanted" ] && have apt-get; then
  if [ "$(id -u)" = 0 ]; then sudo=''; else sudo=sudo; fi
  $sudo apt-get update -qq >&2
  # shellcheck disable=SC2086
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ${wanted/ps /procps } >&2
elif have brew && [ -n "$(missing gh git-crypt tmux actionlint)" ]; then
  # shellcheck disable=SC2046
  brew install $(missing gh git-crypt tmux actionlint) >&2
fi

wanted=$(missing git git-crypt gh tmux make python3 ps)
if [ -n "$wanted" ]; then
  echo "error: the tests need ${wanted}on PATH. Install them, then run npm test again." >&2
  exit 1
fi
have actionlint || echo "warning: actionlint is not installed, so its test is skipped." >&2
