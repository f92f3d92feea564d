#!/usr/bin/env bash
# Installs what is missing of Copilot CLI and gh. A Codespace also gets uv and Azure CLI;
# elsewhere, set AGENT_PATTERNS_EXTRAS=1 for those. Safe to repeat.
#
# It never calls apt: postCreate commands run in parallel, and apt's lock would fail the other one.
set -euo pipefail

local_bin="$HOME/.local/bin"
path_before=$PATH
PATH="$PATH:$local_bin"

have() { command -v "$1" >/dev/null 2>&1; }
warn() { echo "warning: $*" >&2; }
download() { curl --fail --silent --show-error --location --connect-timeout 10 --max-time 300 "$@"; }

npm_install() {
  local prefix
  prefix=$(npm prefix --global)
  mkdir -p "$prefix/bin" 2>/dev/null || true
  [ -w "$prefix/bin" ] || prefix="$HOME/.local"
  npm install --global --prefix "$prefix" --no-fund --no-audit "$@" >&2
}

install_copilot() {
  if have npm; then npm_install @github/copilot; else download https://gh.io/copilot-install | bash >&2; fi
}

install_gh() {
  if have brew; then brew install gh >&2; return; fi
  local releases=https://github.com/cli/cli/releases latest name
  [ "$(uname -s)" = Linux ] &&
    latest=$(download --output /dev/null --write-out '%{url_effective}' "$releases/latest") &&
    name="gh_${latest##*/v}_linux_$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')" &&
    mkdir -p "$local_bin" &&
    download "$releases/download/${latest##*/}/$name.tar.gz" |
    tar -xz -C "$local_bin" --strip-components 2 "$name/bin/gh"
}

install_uv() { download https://astral.sh/uv/install.sh | UV_NO_MODIFY_PATH=1 sh >&2; }

# azure-cli depends on packages that exist only as pre-releases.
install_az() { have uv && uv tool install --prerelease allow --with pip azure-cli >&2; }

optional() { have "$1" || { "install_$1" && have "$1"; } || warn "$1 could not be installed. See $2"; }

# Whether no dev container here has a postCreateCommand beside ours.
is_only_hook() {
  local file found=
  for file in .devcontainer.json .devcontainer/devcontainer.json .devcontainer/*/devcontainer.json; do
    [ -f "$file" ] || continue
    found=$(<"$file")
    found=${found//[[:space:]]/}
    [[ $found =~ \"postCreateCommand\":\{\"agent-patterns\":\"[^\"]*\",?\} ]] || return 1
  done
  [ -n "$found" ]
}

# Codespaces does this itself, but only for a repo with no postCreateCommand, and ours is one.
build_with_oryx() {
  local state="$HOME/.local/state/oryx" site
  [ "${ENABLE_ORYX_BUILD:-}" != false ] && [ ! -d "$state" ] && have oryx || return 0
  mkdir -p "$state"
  site=$(python -m site --user-site 2>/dev/null) || true
  oryx build --manifest-dir "$state" ${site:+--property "packagedir=$site"} "$PWD" >&2 ||
    warn "Oryx installed no dependencies. If this repo has some, add a postCreateCommand of your own."
}

install_dependencies() {
  local kind allow=
  if [ -f pnpm-lock.yaml ]; then pnpm install --frozen-lockfile; return; fi
  if [ -f yarn.lock ]; then yarn install; return; fi
  if [ -f bun.lock ] || [ -f bun.lockb ]; then bun install --frozen-lockfile; return; fi
  # npm 12 installs from a git or https URL only when told to.
  grep -qs '"agent-patterns": *"file:' package.json || for kind in git remote; do
    [ "$(npm config get "allow-$kind")" != none ] || allow="$allow --allow-$kind=root"
  done
  # shellcheck disable=SC2086
  if [ -f package-lock.json ]; then npm ci --no-fund --no-audit $allow; else npm install --no-fund --no-audit $allow; fi
}

# Takes a tarball, a git URL or a folder. Never the bare name, which is not ours on npm.
install_agent_patterns() {
  if have agent-patterns; then return; fi
  if [ -z "$1" ]; then
    if ! grep -qs '"agent-patterns"' package.json; then
      warn "agent-patterns is not a dependency here. Add it, or run: agent-patterns init --package <tarball or git URL>"
      return
    fi
    # Beside another postCreate command, installing them here could race with it. A mere version would be the bare name.
    if [ ! -e node_modules/.bin/agent-patterns ] && grep -qs '"agent-patterns": *"[^"]*[:/]' package.json && is_only_hook; then
      install_dependencies >&2 || warn "This repo's dependencies could not be installed."
    fi
    echo "agent-patterns comes with this repo's dependencies. Once they are installed: npx --no agent-patterns"
    return
  fi
  have npm || { echo "error: agent-patterns needs Node.js 20.19 or later. Add it to the container." >&2; return 1; }
  npm_install --allow-git=root --allow-remote=root --install-links "$1"
}

have copilot || install_copilot
optional gh https://cli.github.com
if [ "${CODESPACES:-}" = true ] || [ "${AGENT_PATTERNS_EXTRAS:-}" = 1 ]; then
  optional uv https://docs.astral.sh/uv
  optional az https://learn.microsoft.com/cli/azure/install-azure-cli
fi
if [ "${CODESPACES:-}" = true ] && is_only_hook; then build_with_oryx; fi
PATH=$path_before have copilot || warn "Add $local_bin to your PATH."
