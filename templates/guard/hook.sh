# Written by agent-patterns, for the hooks in its agents' files and in {{hookFile}}.
# It keeps Copilot CLI from pushing and from writing through gh, and needs only sh and git. To change what
# gh may do, set gh.allow in config.yaml and run `agent-patterns sync`.

# Answers a preToolUse hook, in bash. A shell command gets a few exports before it, and is not otherwise read.
# shellcheck disable=SC3045
guard_hook() {
  # Copilot's cloud agent has to push its branch, and GitHub keeps it to that branch.
  if [ -n "${COPILOT_AGENT_PROMPT+set}${GITHUB_COPILOT_GIT_TOKEN+set}" ]; then exec cat >/dev/null; fi
  LC_ALL=C _script=$1 _cache={{cache}}
  _replies=$_cache/repos$PWD
  guard_find gh "$PATH"; _gh=$_found
  guard_find git "$PATH"
  _inputs=$("$_found" config --get-regexp '^(remote|submodule|url)\..*(url|insteadof|receivepack)$' 2>&1)
  IFS= read -r -d '' _text <"$_script"
  _inputs="$_found $_gh ${BASH_ENV-} $_inputs $_text"
  if guard_find_reply || guard_write_reply >&2; then LC_ALL=C exec sed -n -E -f "$_reply"; fi
  cat >/dev/null
  printf '%s\n' {{setupFailure}}
}

# The layers are written once for each set of things that they depend on. A reply's first line names their folder.
# shellcheck disable=SC3045
guard_find_reply() {
  for _reply in "$_replies"/*.sed; do
    [ -f "$_reply" ] && IFS= read -r _guard <"$_reply" && [ -e "${_guard#??}/exec/git-upload-pack" ] || continue
    IFS= read -r -d '' _text <"${_guard#??}/inputs"
    [ "$_text" != "$_inputs" ] || return 0
  done
  return 1
}

guard_write_reply() {
  case $_cache in *:* | [!/]*) return 1 ;; esac
  mkdir -p "$_replies" || return
  _guard=$(mktemp -d "$_cache/XXXXXX") && cp "$_script" "$_guard/guard.sh" && guard_install "$_guard" links || return
  find "$_cache" -mindepth 1 -maxdepth 1 ! -name repos -mtime +30 -exec rm -rf {} +
  find "$_cache/repos" -type f -mtime +60 -exec rm -f {} +
  printf '%s' "$_inputs" >"$_guard/inputs"
  _reply=$_replies/${_guard##*/}.sed
  guard_quote "$PWD"
  _paths="$_paths _root=$_quoted"
  guard_write_program bin/gh guard_gh
  chmod +x "$_guard/bin/gh" && "$_guard/bin/git" --version >/dev/null || return
  {
    guard_quote "${BASH_ENV-}"
    [ -z "${BASH_ENV-}" ] || printf 'if [ -f %s ]; then . %s; fi\n' "$_quoted" "$_quoted"
    guard_quote "$_guard/choose-gh"
    printf 'gh() { %s "$@"; }\n' "$_quoted"
  } >"$_guard/bash-env"

  # Only assignments: for any other command, Copilot would ask the person's permission on every call.
  guard_quote "$_guard"
  guard_escape "export {{variable}}=$_quoted; "{{exports}} '"'
  guard_escape "$_text" '&' '|'
  # The reply is the request with its arguments renamed. Inside a JSON string a quote is always escaped,
  # so these patterns match keys alone.
  printf '%s\n' "# $_guard" {{denyWriters}} '/"toolName":"bash"/!d' 's/"toolArgs":[{]/"modifiedArgs":{/' \
    "/\"modifiedArgs\":/s|[{,]\"command\":\"|&$_text|p" >"$_guard/reply.sed"
  # The hook stays loaded when an agent checks out a commit that lacks this file.
  cp "$_guard/guard.sh" "$_guard/copy" && mv -f "$_guard/copy" "$_replies/guard.sh" &&
    mv -f "$_guard/reply.sed" "$_reply"
}

{{> guard/layers.sh}}

{{> guard/gh.sh}}
