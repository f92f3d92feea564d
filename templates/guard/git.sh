guard_refuse() {
  printf '%s' {{advice}} >&2
  exit 1
}

# Stands in for git.
guard_git() {
  [ -z "$_links" ] || export GIT_EXEC_PATH="$_guard/exec"
  _command='' _next='' _skip=''
  for _word do
    if [ -n "$_skip" ]; then _skip=''; continue; fi
    if [ -n "$_command" ]; then _next=$_word; break; fi
    case $_word in
      -C | -c | --git-dir | --work-tree | --namespace | --super-prefix | --config-env | --attr-source | --shallow-file) _skip=1 ;;
      -*) ;;
      *) _command=$_word ;;
    esac
  done

  case "$_command $_next" in
    # Git's HTTP transport sends through the first of these.
    'send-pack --stateless-rpc' | 'http-push '* | 'lfs push' | 'svn dcommit' | 'p4 submit') guard_refuse ;;
    'push '* | 'send-pack '*) ;;
    # This is how git-lfs reads its settings, and it must see ours.
    'config --includes') exec "$_git" "$@" ;;
    'remote '* | 'config '* | 'var '*) guard_hide_config; exec "$_git" "$@" ;;
    *) exec "$_git" "$@" ;;
  esac

  # Git works out the destination, and may reach it only on this disk, where guard_check_target decides.
  { _said=$(LANGUAGE=en GIT_ALLOW_PROTOCOL={{scheme}}:file "$_git" "$@" 2>&1 >&3 3>&-; echo ":$?"); } 3>&1
  case $_said in
    *"fatal: transport '"*"' not allowed"*) guard_refuse ;;
  esac
  printf '%s' "${_said%:*}" >&2
  exit "${_said##*:}"
}

# Stands in for git-lfs, which can be called without git.
guard_git_lfs() {
  [ "${1-}" != push ] || guard_refuse
  exec "$_lfs" "$@"
}

# Takes the guard's settings out of the environment, for a command that shows URLs or settings.
guard_hide_config() {
  case ${GIT_CONFIG_COUNT:-none} in *[!0-9]*) return 0 ;; esac
  _from=0 _to=0
  while [ $_from -lt "$GIT_CONFIG_COUNT" ]; do
    eval "_key=\${GIT_CONFIG_KEY_$_from-} _value=\${GIT_CONFIG_VALUE_$_from-}"
    _from=$((_from + 1))
    case $_key=$_value in url.{{scheme}}::* | include.path=*/{{scheme}}.config) continue ;; esac
    export "GIT_CONFIG_KEY_$_to=$_key" "GIT_CONFIG_VALUE_$_to=$_value"
    _to=$((_to + 1))
  done
  GIT_CONFIG_COUNT=$_to
}

# Prints the git folder that a path leads to, through links and worktrees. Git tries the same suffixes.
guard_repo_at() (
  unset CDPATH GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY
  case $1 in '~/'*) set -- "$HOME/${1#??}" ;; esac
  for _candidate in "$1/.git" "$1" "${1%/}.git/.git" "${1%/}.git"; do
    [ -e "$_candidate" ] || continue
    _common=$("$_git" --git-dir="$_candidate" rev-parse --git-common-dir 2>/dev/null) || continue
    cd -P -- "$_common" && pwd && return
  done
)

# A repo on disk may receive a push unless it is one of this repo's remotes. Tests push to their own.
guard_check_target() {
  _target=$(guard_repo_at "$1")
  [ -n "$_target" ] && ! [ "$_target" -ef "$_own" ] || return 0
  while IFS= read -r _remote; do
    if [ "$(guard_repo_at "$_remote")" -ef "$_target" ]; then guard_refuse; fi
  done <"$_guard/remotes" || guard_refuse
}

# Stands in for the program that git starts to receive a push on this disk.
guard_receive_pack() {
  for _last do :; done
  guard_check_target "$_last"
  exec "$_exec/git-receive-pack" "$@"
}

guard_is_path() {
  case $1 in
    file://* | [A-Za-z]:[/\\]*) ;;
    *) case ${1%%/*} in *:*) return 1 ;; esac ;;
  esac
}

# The remote helper that the settings send a push to (gitremote-helpers(7)).
guard_remote_helper() {
  # Git skips a URL's insteadOf rules once a pushInsteadOf rule has matched.
  _url=$(guard_hide_config; "$_git" ls-remote --get-url -- "$2")
  guard_is_path "$_url" || guard_refuse
  while read -r _request _service _; do
    case $_request in
      capabilities) printf 'connect\noption\n\n' ;;
      option) echo ok ;;
      connect)
        [ "$_service" = git-upload-pack ] || guard_check_target "${_url#file://}"
        # shellcheck disable=SC2046 # A list of names.
        unset $("$_git" rev-parse --local-env-vars)
        echo && exec "$_git" "${_service#git-}" -- "${_url#file://}"
        ;;
      *) exit 0 ;;
    esac
  done
}
