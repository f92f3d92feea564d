#!/usr/bin/env bash
# Installs the oldest and the newest version of each test runner that we read, and the tools that start them.
set -euo pipefail
mkdir -p "$(dirname "$0")/../.tools/runners"
cd "$(dirname "$0")/../.tools/runners"

conda=$(command -v micromamba || command -v mamba || command -v conda) || {
  echo "error: install micromamba, which the older runners come from." >&2
  exit 1
}

# Installs packages $3… from npm or conda-forge into the folder $2, unless it has exactly those.
from() {
  local source=$1 folder=$PWD/$2
  shift 2
  [ "$(cat "$folder.txt" 2>/dev/null)" != "$*" ] || return 0
  rm -rf "$folder"
  if [ "$source" = npm ]; then
    npm install --prefix "$folder" --silent --no-audit --no-fund "$@"
  else
    "$conda" create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@" >&2
  fi
  echo "$*" >"$folder.txt"
}

{
  from npm vitest-oldest vitest@1.1.0 typescript@5
  from npm vitest-newest vitest@5 typescript@5
  from npm jest-oldest jest@27
  from npm jest-newest jest@30
  from npm mocha-oldest mocha@6.0.0 nyc@14
  from npm mocha-newest mocha@12 nyc@17
  from npm pnpm pnpm@12
  from npm more-js ava@6 uvu@0.5 turbo@2
  from npm tap tap@21 borp@0.21
  from npm managers bun@1 @yarnpkg/cli-dist@4
} &
from conda node-oldest nodejs=20.19
from conda node-newest nodejs=26
from conda pytest-oldest python=3.8 pytest=6
from conda pytest-newest python=3.13 pytest=9 pytest-cov pip
# The newest Go and Rust are those on PATH.
from conda go-oldest go-nocgo=1.20
from conda cargo-oldest rust=1.70
from conda more python=3.13 django tox cmake cargo-nextest mise
wait $!
