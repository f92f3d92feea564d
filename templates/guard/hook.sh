# Written by `agent-patterns init --guard`, for the hook in {{hookFile}}.
# It keeps Copilot CLI from pushing and from writing through gh, and needs only sh and git. To change what
# gh may do, set gh.allow in config.yaml and run `agent-patterns sync`.

# Answers a preToolUse hook. A shell command gets a few exports before it, and is not otherwise read.
guard_hook() {
  # Copilot's cloud agent has to push its branch, and GitHub keeps it to that branch.
  if [ -n "${COPILOT_AGENT_PROMPT+set}${GITHUB_COPILOT_GIT_TOKEN+set}" ]; then exec cat >/dev/null; fi
  _script=$1 _cache={{cache}}
  guard_find gh "$PATH"; _gh=$_found
  guard_find git "$PATH"
  # The layers are written once for each set of things that they depend on.
  set -- $({
    printf '%s\n' "$PWD" "$_found" "$_gh" "${BASH_ENV-}"
    "$_found" config --get-regexp '^(remote|submodule|url)\..*(url|insteadof|receivepack)$'
  } 2>&1 | cksum; cksum <"$_script")
  _reply=$_cache/$1-$3.sed _guard=''
  [ ! -f "$_reply" ] || IFS= read -r _guard <"$_reply"
  if ! [ -e "${_guard#??}/exec/git-upload-pack" ] && ! guard_prepare_hook >&2; then
    cat >/dev/null
    printf '%s\n' {{setupFailure}}
    return
  fi
  LC_ALL=C exec sed -n -E -f "$_reply"
}

guard_prepare_hook() {
  case $_cache in *:* | [!/]*) return 1 ;; esac
  mkdir -p "$_cache/last$PWD" || return
  find "$_cache" -mindepth 1 -maxdepth 1 ! -name last -mtime +30 -exec rm -rf {} +
  find "$_cache/last" -name guard.sh -mtime +365 -exec rm -f {} +
  _guard=$(mktemp -d "$_cache/XXXXXX") && cp "$_script" "$_guard/guard.sh" && guard_install "$_guard" links || return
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
  _exports=$(printf 'export {{variable}}=%s; %s' "$_quoted" {{exports}} | sed 's/[\\"]/\\&/g; s/[\\&|]/\\&/g')
  # The reply is the request with its arguments renamed. Inside a JSON string a quote is always escaped,
  # so these patterns match keys alone.
  printf '%s\n' "# $_guard" {{denyWriters}} '/"toolName":"bash"/!d' 's/"toolArgs":[{]/"modifiedArgs":{/' \
    "/\"modifiedArgs\":/s|[{,]\"command\":\"|&$_exports|p" >"$_guard/reply.sed"
  # The hook stays loaded when an agent checks out a commit that lacks this file.
  cp "$_guard/guard.sh" "$_guard/copy" && mv -f "$_guard/copy" "$_cache/last$PWD/guard.sh" &&
    mv -f "$_guard/reply.sed" "$_reply"
}

{{> guard/layers.sh}}

{{> guard/gh.sh}}
