#!/usr/bin/env bash
# Installs the programs that `npm run test:e2e` drives, from the package manager at hand. apt needs root or sudo.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/dependencies.sh
PATH="$PWD/.tools/bin:$PATH"

have() { command -v "$1" >/dev/null 2>&1; }
have_pytest() { python3 -c "import pytest" 2>/dev/null; }
missing() { for name in "$@"; do have "$name" || printf '%s ' "$name"; done; }

# Installs conda-forge's packages $2… into the folder $1, if there is a conda.
from_conda() {
  local prefix=$PWD/$1 conda verb=create
  shift
  [ ! -d "$prefix/conda-meta" ] || verb=install
  for conda in micromamba mamba conda; do
    have $conda || continue
    $conda $verb --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 || true
    return
  done
}

# Debian lacks most of these, and its gh is years old.
wanted=$(missing gh actionlint zizmor shellcheck pwsh zsh fish go cargo | sed 's/cargo /rust /; s/go /go-nocgo /')
have_pytest || wanted="${wanted}pytest "
# shellcheck disable=SC2086
[ -z "$wanted" ] || from_conda .tools ${wanted/pwsh/powershell}

needed=(git git-crypt git-lfs gh tmux make python3 ps shellcheck go cargo)
# The last is for macOS's sandbox library, which the tests run on Linux.
[ "$(uname)" != Linux ] || needed+=(bwrap rg)
wanted=$(missing "${needed[@]}" | sed 's/ go / golang-go /; s/^go /golang-go /; s/bwrap /bubblewrap /; s/rg $/ripgrep /')
have_pytest || wanted="${wanted}python3-pytest "
if [ -n "$wanted" ] && have apt-get; then
  if [ "$(id -u)" = 0 ]; then sudo=''; else sudo=sudo; fi
  $sudo apt-get update -qq >&2
  # shellcheck disable=SC2086
  $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq ${wanted/ps /procps } >&2
elif have brew && [ -n "$(missing git-crypt git-lfs gh tmux shellcheck actionlint zizmor)" ]; then
  # shellcheck disable=SC2046
  brew install $(missing git-crypt git-lfs gh tmux shellcheck actionlint zizmor) >&2
fi

wanted=$(missing "${needed[@]}")
have_pytest || wanted="${wanted}pytest "
if [ -n "$wanted" ]; then
  echo "error: the tests need ${wanted}on PATH. Install them, then try again." >&2
  exit 1
fi

# It stays off PATH, so that the other tests keep to the older git that many people have.
knows_reftable() { case $("$1" init -h 2>&1) in *ref-format*) ;; *) false ;; esac; }
knows_reftable git || [ -x .tools/git/bin/git ] || from_conda .tools/git git

scripts/test-runners.sh

skipped=$(missing actionlint zizmor pwsh zsh fish)
knows_reftable git || [ -x .tools/git/bin/git ] || skipped="${skipped}git-2.45 "
[ -z "$skipped" ] || echo "warning: the tests that need ${skipped}are skipped, or fail if CI is set." >&2
