# Sets $_text to $1 with every $2 replaced by $3. It starts no process, to keep a launch quick.
guard_replace() {
  _rest=$1 _text=''
  while case $_rest in *"$2"*) ;; *) false ;; esac; do
    _text=$_text${_rest%%"$2"*}$3 _rest=${_rest#*"$2"}
  done
  _text=$_text$_rest
}

# Sets $_quoted to $1 as one word for the shell.
guard_quote() {
  guard_replace "$1" "'" "'\\''"
  _quoted="'$_text'"
}

# Sets $_text to $1 with a backslash before each backslash, and before each character that follows $1.
guard_escape() {
  guard_replace "$1" '\' '\\'
  shift
  for _special do guard_replace "$_text" "$_special" "\\$_special"; done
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
  guard_find git-lfs "$PATH"; _lfs=$_found
  guard_find env "$PATH"; _env=$_found
  guard_hide_config
  _exec=$("$_git" --exec-path) && _own=$("$_git" rev-parse --path-format=absolute --git-common-dir) || return
  _paths=''
  for _name in _guard _links _git _gh _lfs _env _exec _own; do
    eval "guard_quote \"\$$_name\""
    _paths="$_paths${_paths:+ }$_name=$_quoted"
  done

  mkdir "$_guard/bin" "$_guard/exec" && guard_list_remotes >"$_guard/remotes" || return
  guard_print_config >"$_guard/{{scheme}}.config" 3>"$_guard/own.config" 4>"$_guard/rules" || return
  guard_write_program bin/git-remote-{{scheme}} guard_remote_helper
  guard_write_program choose-gh guard_choose_gh
  # PowerShell cannot start a script, so on Windows our git stays off PATH, and a hook calls on it.
  guard_write_program "${_links:+bin/}git" guard_git
  [ -n "$_links" ] || { chmod +x "$_guard"/bin/* "$_guard/choose-gh"; return; }
  [ -z "$_lfs" ] || guard_write_program bin/git-lfs guard_git_lfs
  # Not sh, which may drop variables whose names it does not like. -p keeps bash from reading BASH_ENV.
  if [ -x /bin/bash ]; then guard_write_program bin/env guard_env '/bin/bash -p'; fi
  guard_write_program exec/git-receive-pack guard_receive_pack
  guard_write_program exec/git-send-pack 'guard_git send-pack'
  guard_write_program exec/git-http-push guard_refuse
  chmod +x "$_guard"/bin/* "$_guard"/exec/* "$_guard/choose-gh" || return

  # Git puts its exec path first on PATH for hooks, aliases and `rebase --exec`.
  ln -s ../bin/git ../bin/gh ../bin/git-remote-{{scheme}} "$_guard/exec" || return
  # The names that are ours already are passed over.
  ln -s "$_exec"/* "$_guard/exec" 2>/dev/null
  [ -e "$_guard/exec/git-upload-pack" ]
}

# Lists the remotes that are on this disk, after git's insteadOf rules.
guard_list_remotes() {
  "$_git" remote -v | while IFS='	' read -r _name _url; do
    _url=${_url% (*}
    guard_is_path "$_url" || continue
    case ${_url#file://} in
      '') ;;
      /* | '~/'* | ?:*) printf '%s\n' "${_url#file://}" ;;
      # From a linked worktree, a relative path is still meant for the main one.
      *) printf '%s\n' "$PWD/$_url" "$_own/../$_url" ;;
    esac
  done
}

# Prints the settings that send a push to our helper. File 3 gets those for this repo alone.
guard_print_config() {
  guard_print_rule pushInsteadOf ''
  # The longest prefix wins. These leave a path as it is, for guard_receive_pack to check.
  for _url in ${_links:+/ ./ ../ file://}; do printf '[url "%s"]\npushInsteadOf = %s\n' "$_url" "$_url"; done
  # In any other repo, a setting for a remote would create that remote.
  guard_escape "$_own" '*' '?' '[' ']'
  guard_escape "$_text" '"'
  printf '[includeIf "gitdir:%s"]\npath = own.config\n' "$_text" "$_text/worktrees/"

  # git-lfs uploads by itself, and this comes before any other address that it has.
  printf '[lfs]\npushurl = {{scheme}}::refused\n' >&3

  _known=$("$_git" config --get-regexp '^(remote|submodule)\..*\.(url|pushurl|receivepack)$')
  printf '%s\n' "$_known" | while read -r _key _url; do
    case $_key:$_url in
      *: | *.receivepack:*) continue ;;
      # A pushurl ignores pushInsteadOf. insteadOf would also catch a fetch from the same place.
      *.pushurl:*) case $_known in *".url $_url"*) ;; *) guard_print_rule insteadOf "$_url" ;; esac; continue ;;
    esac
    guard_print_rule pushInsteadOf "$_url"
    # Git complains of a second receivepack on every fetch.
    case $_key:$_known in submodule.* | *"${_key%url}receivepack "*) continue ;; esac
    _known="$_known ${_key%url}receivepack " _name=${_key#remote.}
    guard_escape "${_name%.url}" '"'
    # This holds even for a pushurl that is set later and pushed to by git's absolute path. The remote's
    # shell runs it in place of git-receive-pack, and a forge rejects it as an unknown command.
    printf '[remote "%s"]\nreceivepack = "%s"\n' "$_text" \
      "echo 'git push is refused here. Use: gh pr create --draft --fill' >&2; false" >&3
  done
}

# File 4 gets each rule too, as plain words.
guard_print_rule() {
  printf '%s %s\n' "$1" "$2" >&4
  guard_escape "$2" '"'
  printf '[url "{{scheme}}::%s"]\n%s = "%s"\n' "$_text" "$1" "$_text"
}
