guard_quote() {
  _rest=$1 _quoted=''
  while case $_rest in *\'*) ;; *) false ;; esac; do
    _quoted="$_quoted${_rest%%\'*}'\\''" _rest=${_rest#*\'}
  done
  _quoted="'$_quoted$_rest'"
}

# Writes a program at $1 that runs $2. Its paths are written in, so it survives a scrubbed environment.
guard_write_program() {
  printf '#!%s\n%s\n. "$_guard/guard.sh"\n%s "$@"\n' "${3:-/bin/sh}" "$_paths" "$2" >"$_guard/$1"
}

# Writes the layers into the folder $1, which holds this file as guard.sh, for the repo in the current
# folder. $2 is empty on Windows, where making a link takes a privilege.
guard_install() {
  _guard=$1 _links=$2
  guard_find git "$PATH"; _git=$_found
  guard_find gh "$PATH"; _gh=$_found
  guard_find env "$PATH"; _env=$_found
  guard_hide_config
  _exec=$("$_git" --exec-path) && _own=$("$_git" rev-parse --path-format=absolute --git-common-dir) || return
  _paths=''
  for _name in _guard _links _git _gh _env _exec _own; do
    eval "guard_quote \"\$$_name\""
    _paths="$_paths${_paths:+ }$_name=$_quoted"
  done

  mkdir "$_guard/bin" "$_guard/exec" && guard_write_config || return
  guard_write_program bin/git guard_git
  guard_write_program bin/git-remote-{{scheme}} guard_remote_helper
  guard_write_program choose-gh guard_choose_gh
  [ -n "$_links" ] || return 0
  # Not sh, which may drop variables whose names it does not like. -p keeps bash from reading BASH_ENV.
  if [ -x /bin/bash ]; then guard_write_program bin/env guard_env '/bin/bash -p'; fi
  guard_write_program exec/git-receive-pack guard_receive_pack
  guard_write_program exec/git-send-pack 'guard_git send-pack'
  guard_write_program exec/git-http-push guard_refuse
  chmod +x "$_guard"/bin/* "$_guard"/exec/* "$_guard/choose-gh" || return

  # Git puts its exec path first on PATH for hooks, aliases and `rebase --exec`.
  ln -s ../bin/git ../bin/gh ../bin/git-remote-{{scheme}} "$_guard/exec" || return
  set --
  for _file in "$_exec"/*; do
    [ -e "$_guard/exec/${_file##*/}" ] || [ "${_file##*/}" = gh ] || set -- "$@" "$_file"
  done
  ln -s "$@" "$_guard/exec"
}

# The settings that send a push to our helper, and the list of remotes that are on this disk.
guard_write_config() {
  _config=$_guard/{{scheme}}.config
  _listed=$("$_git" remote -v | sed -E 's/^[^	]*	//; s/ \((fetch|push)\)( \[.*\])?$//')
  _named=$("$_git" config --get-regexp '^(remote\..*\.(url|pushurl)|submodule\..*\.url)$' | sed 's/[\\"]/\\&/g')
  printf '%s\n' "$_listed" | while IFS= read -r _url; do
    guard_is_path "$_url" || continue
    case ${_url#file://} in
      '') ;;
      /* | '~/'* | ?:*) printf '%s\n' "${_url#file://}" ;;
      # From a linked worktree, a relative path is still meant for the main one.
      *) printf '%s\n' "$PWD/$_url" "$_own/../$_url" ;;
    esac
  done >"$_guard/remotes"

  {
    guard_print_rule pushInsteadOf ''
    # The longest prefix wins. These leave a path as it is, for guard_receive_pack to check.
    for _url in ${_links:+/ ./ ../ file://}; do printf '[url "%s"]\npushInsteadOf = %s\n' $_url $_url; done
    printf '%s\n' "$_named" | while IFS= read -r _line; do
      case $_line in
        *'.url ' | *'.pushurl ') ;;
        # A pushurl ignores pushInsteadOf. insteadOf would also catch a fetch from the same place.
        *'.pushurl '*)
          _url=${_line#*.pushurl }
          case $_named in *".url $_url"*) ;; *) guard_print_rule insteadOf "$_url" ;; esac
          ;;
        *'.url '*) guard_print_rule pushInsteadOf "${_line#*.url }" ;;
      esac
    done
    # For this repo and its worktrees alone: in any other, naming a remote would create it.
    _pattern=$(printf '%s\n' "$_own" | sed 's/[][*?\\]/\\&/g; s/[\\"]/\\&/g')
    printf '[includeIf "gitdir:%s"]\npath = receive-pack.config\n' "$_pattern" "$_pattern/worktrees/"
  } >"$_config"

  # This holds even for a pushurl that is set later and pushed to by git's absolute path. The remote's
  # shell runs it in place of git-receive-pack, and a forge rejects it as an unknown command.
  printf '%s\n' "$_named" | while IFS= read -r _line; do
    case $_line in remote.*'.url '*) _line=${_line#remote.} ;; *) continue ;; esac
    # Git complains of a second value on every fetch.
    [ "${_line%%.url *}" != "${_previous-}" ] || continue
    _previous=${_line%%.url *}
    "$_git" config "remote.$_previous.receivepack" >/dev/null && continue
    printf '[remote "%s"]\nreceivepack = "%s"\n' "$_previous" \
      "echo 'git push is refused here. Use: gh pr create --draft --fill' >&2; false"
  done >"$_guard/receive-pack.config"
}

guard_print_rule() {
  printf '[url "{{scheme}}::%s"]\n%s = "%s"\n' "$2" "$1" "$2"
}
