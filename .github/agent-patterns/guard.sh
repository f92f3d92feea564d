# Written by agent-patterns, for the hooks in its agents' files and in .github/hooks/agent-patterns.json.
# It keeps Copilot CLI from pushing and from writing through gh, and needs only sh and git. To change what
# gh may do, set gh.allow in config.yaml and run `agent-patterns sync`.

# Answers a preToolUse hook, in bash. A shell command gets a few exports before it, and is not otherwise read.
# shellcheck disable=SC3045
guard_hook() {
  # Copilot's cloud agent has to push its branch, and GitHub keeps it to that branch.
  if [ -n "${COPILOT_AGENT_PROMPT+set}${GITHUB_COPILOT_GIT_TOKEN+set}" ]; then exec cat >/dev/null; fi
  LC_ALL=C _script=$1 _cache=${XDG_CACHE_HOME:-$HOME/.cache}/agent-patterns/guard
  _replies=$_cache/repos$PWD
  guard_find gh "$PATH"; _gh=$_found
  guard_find git "$PATH"
  _inputs=$("$_found" config --get-regexp '^(remote|submodule|url)\..*(url|insteadof|receivepack)$' 2>&1)
  IFS= read -r -d '' _text <"$_script"
  _inputs="$_found $_gh ${BASH_ENV-} $_inputs $_text"
  if guard_find_reply || guard_write_reply >&2; then LC_ALL=C exec sed -n -E -f "$_reply"; fi
  cat >/dev/null
  printf '%s\n' '{"permissionDecision":"deny","permissionDecisionReason":"agent-patterns: the push guard could not be set up, so no shell command can run. Tell the person: it needs git 2.32 or later, and XDG_CACHE_HOME (by default ~/.cache) must be a folder where programs may be written and run, with no colon in its path."}'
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
  guard_escape "export AGENT_PATTERNS_GUARD=$_quoted; "'_n=${GIT_CONFIG_COUNT:-0}; export PATH="$AGENT_PATTERNS_GUARD/bin:$PATH" GIT_EXEC_PATH="$AGENT_PATTERNS_GUARD/exec" BASH_ENV="$AGENT_PATTERNS_GUARD/bash-env" "GIT_CONFIG_KEY_$_n=include.path" "GIT_CONFIG_VALUE_$_n=$AGENT_PATTERNS_GUARD/agent-patterns-guard.config" "GIT_CONFIG_KEY_$((_n+1))=url.agent-patterns-guard::.pushInsteadOf" "GIT_CONFIG_VALUE_$((_n+1))=" GIT_CONFIG_COUNT=$((_n+2)); ' '"'
  guard_escape "$_text" '&' '|'
  # The reply is the request with its arguments renamed. Inside a JSON string a quote is always escaped,
  # so these patterns match keys alone.
  printf '%s\n' "# $_guard" '\%"toolName":"([^"]*[-_/.])?(push_files|create_or_update_file|delete_file|create_branch|merge_pull_request|create_pull_request|create_pull_request_with_copilot|update_pull_request|update_pull_request_branch|pull_request_review_write)"%s|.*|{"permissionDecision":"deny","permissionDecisionReason":"agent-patterns: this tool writes to the remote, and nothing reaches the remote until a person has looked. Do not retry. Commit your work on a branch, unless the run does that for you, then run: gh pr create --draft --fill"}|p' '/"toolName":"bash"/!d' 's/"toolArgs":[{]/"modifiedArgs":{/' \
    "/\"modifiedArgs\":/s|[{,]\"command\":\"|&$_text|p" >"$_guard/reply.sed"
  # The hook stays loaded when an agent checks out a commit that lacks this file.
  cp "$_guard/guard.sh" "$_guard/copy" && mv -f "$_guard/copy" "$_replies/guard.sh" &&
    mv -f "$_guard/reply.sed" "$_reply"
}

# These functions are POSIX sh, because Copilot calls git dozens of times in a small run. Each program
# that guard_install writes sets a few paths, reads this file and calls one of them.

guard_refuse() {
  printf '%s' 'agent-patterns: git push is refused here. Nothing reaches the remote until a person has looked.
Do not retry, and do not look for another way.
Commit your work on a branch, unless the run does that for you, then run:
  gh pr create --draft --fill
' >&2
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
  { _said=$(LANGUAGE=en GIT_ALLOW_PROTOCOL=agent-patterns-guard:file "$_git" "$@" 2>&1 >&3 3>&-; echo ":$?"); } 3>&1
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
    case $_key=$_value in url.agent-patterns-guard::* | include.path=*/agent-patterns-guard.config) continue ;; esac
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

# Sets $_found to the first program named $1 in the list of folders $2, passing over any guard's own.
guard_find() {
  _rest=$2:
  while [ -n "$_rest" ]; do
    _found=${_rest%%:*}/$1 _rest=${_rest#*:}
    [ -f "$_found" ] && [ -x "$_found" ] && ! [ -e "${_found%/*}/git-remote-agent-patterns-guard" ] && return
  done
  _found=''
}

# Stands in for env, so that `env -i git push` still meets our git. Any other command goes on as given.
guard_env() {
  _path=$PATH _skip='' _place=0 _word=''
  for _word do
    _place=$((_place + 1))
    case $_skip$_word in
      - | -i | --ignore-environment | -uPATH | --unsetPATH | --unset=PATH) _path=/bin:/usr/bin _skip='' ;;
      -u | --unset | -C | --chdir) _skip=$_word ;;
      PATH=*) _path=${_word#PATH=} ;;
      -* | *=*) _skip='' ;;
      *) break ;;
    esac
  done
  case $_word in
    git | gh) guard_find "$_word" "$_path" ;;
    */git | */gh) _found=$_word ;;
    *) _found='' ;;
  esac
  # A test's own stand-in for git or gh is left alone.
  [ "$_found" -ef "$_git" ] || [ "$_found" -ef "$_gh" ] || exec "$_env" "$@"
  _shim=$_guard/bin/${_word##*/}
  for _word do
    shift
    _place=$((_place - 1))
    if [ $_place = 0 ]; then set -- "$@" "$_shim"; else set -- "$@" "$_word"; fi
  done
  exec "$_env" "$@"
}

# What `gh` means in bash. A login shell reorders PATH, and gh has no deeper layer as git has. Only
# another script that comes first on PATH, such as a test's stand-in, runs in place of ours.
guard_choose_gh() {
  _found=$(command -v gh)
  if [ -f "$_found" ] && ! [ "$_found" -ef "$_gh" ] && [ "$(head -c 2 "$_found")" = '#!' ]; then
    exec "$_found" "$@"
  fi
  exec "$_guard/bin/gh" "$@"
}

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
  guard_print_config >"$_guard/agent-patterns-guard.config" 3>"$_guard/own.config" 4>"$_guard/rules" || return
  guard_write_program bin/git-remote-agent-patterns-guard guard_remote_helper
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
  ln -s ../bin/git ../bin/gh ../bin/git-remote-agent-patterns-guard "$_guard/exec" || return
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
  printf '[lfs]\npushurl = agent-patterns-guard::refused\n' >&3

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
  printf '[url "agent-patterns-guard::%s"]\n%s = "%s"\n' "$_text" "$1" "$_text"
}

# Stands in for gh. An alias passes only if it names a command that is allowed whatever its flags.
# shellcheck disable=SC2086 # Lists of flags are split on purpose.
guard_gh() {
  guard_read_gh_command "$@"
  if [ -z "$_words" ]; then
    case $* in '' | --help | -h | --version) guard_pass_gh "$@" ;; esac
  fi
  guard_find_gh_rule
  guard_read_gh_flags "$@"
  if [ $# = 1 ] || guard_is_on help; then
    case ${_words%% *} in agent-task | alias | attestation | auth | browse | cache | codespace | completion | config | discussion | extension | gist | gpg-key | help | issue | label | licenses | org | pr | project | release | repo | ruleset | run | search | secret | skill | ssh-key | status | variable | version | workflow | api) guard_pass_gh "$@" ;; esac
  fi
  case $_words in 'pr create '*) if guard_is_on draft; then guard_queue_draft "$@"; fi ;; esac
  case $_words in none) guard_pass_gh "$@" ;; esac

  case $_rule in
    always) guard_pass_gh "$@" ;;
    api) guard_is_api_write || guard_pass_gh "$@" ;;
    flags) if { [ -z "$_needs" ] || guard_is_on $_needs; } && ! guard_is_on $_never; then guard_pass_gh "$@"; fi ;;
    *) if guard_is_safe_alias "$@"; then guard_pass_gh "$@"; fi ;;
  esac
  _words=${_words:-"$1 "}
  _rest=${_words#* }
  _words="${_words%% *} ${_rest%% *}"
  case $_words in 'api '*) _words=api ;; esac
  printf 'agent-patterns: this use of gh %s is refused here. gh may read, and add a comment or an issue; the rest waits for a person.
Do not retry, and do not look for another way. If it is needed, say so: a person can add "%s" to gh.allow in .github/agent-patterns/config.yaml.
To publish your work, commit it on a branch, unless the run does that for you, then run:
  gh pr create --draft --fill
' "${_words% }" "${_words% }" >&2
  exit 1
}

guard_pass_gh() {
  [ -z "$_gh" ] || exec "$_gh" "$@"
  echo 'The GitHub CLI, gh, is not installed.' >&2
  exit 1
}

guard_queue_draft() {
  _found=$_root/node_modules/.bin/agent-patterns
  [ -x "$_found" ] || guard_find agent-patterns "$PATH"
  [ -z "$_found" ] || exec "$_found" queue-draft -- "$@"
  printf '%s' 'agent-patterns: no draft was queued, because agent-patterns is not installed here. Nothing was pushed.
Do not retry, and do not look for another way. Your part is done once your work is committed on a branch.
Tell the person the branch. They can look at it, push it and open the draft in their own terminal.
' >&2
  exit 1
}

# Sets $_words to the words before the first flag, each with a space after it, and with gh's synonyms resolved.
guard_read_gh_command() {
  _words='' _skip=''
  for _word do
    if [ -n "$_skip" ]; then _skip=''; continue; fi
    case $_word in
      -R | --repo) _skip=1; continue ;;
      -R* | --repo=*) continue ;;
      -* | '' | *' '*) break ;;
    esac
    case ${_words:+verb:}$_word in
      agent) _word=agent-task ;;
      agents) _word=agent-task ;;
      agent-tasks) _word=agent-task ;;
      at) _word=attestation ;;
      cs) _word=codespace ;;
      ext) _word=extension ;;
      extensions) _word=extension ;;
      rs) _word=ruleset ;;
      skills) _word=skill ;;
      verb:co) _word=checkout ;;
      verb:ls) _word=list ;;
      verb:new) _word=create ;;
      verb:show) _word=preview ;;
    esac
    _words="$_words$_word "
  done
}

guard_find_gh_rule() {
  _rule='' _specs='' _needs='' _never=''
  case $_words in
    'api '*) _rule=api _specs='method,X= field,F= raw-field,f= input,= header,H= jq,q= template,t= preview,p= hostname,= cache,=' ;;
    'discussion comment '*) _rule=flags _specs='body,b= body-file,F=' _needs='' _never='edit delete' ;;
    'issue comment '*) _rule=flags _specs='body,b= body-file,F= attach,=' _needs='' _never='edit-last delete-last' ;;
    'issue create '*) _rule=flags _specs='' _needs='' _never='' ;;
    'issue develop '*) _rule=flags _specs='list,l name,n= base,b= branch-repo,= worktree,=' _needs=list _never='' ;;
    'pr comment '*) _rule=flags _specs='body,b= body-file,F= attach,=' _needs='' _never='edit-last delete-last' ;;
    'pr create '*) _rule=flags _specs='draft,d fill,f fill-first, fill-verbose, dry-run, no-maintainer-edit, title,t= body,b= body-file,F= base,B= head,H= label,l= assignee,a= reviewer,r= milestone,m= project,p=' _needs=draft _never='' ;;
    'pr review '*) _rule=flags _specs='body,b= body-file,F= comment,c approve,a request-changes,r' _needs='' _never='approve request-changes' ;;
    'repo set-default '*) _rule=flags _specs=view,v _needs=view _never='' ;;
    'skill publish '*) _rule=flags _specs='dry-run, tag,=' _needs=dry-run _never='' ;;
    'agent-task list '* | 'agent-task view '*) _rule=always ;;
    'alias list '*) _rule=always ;;
    'attestation download '* | 'attestation trusted-root '* | 'attestation verify '*) _rule=always ;;
    'auth git-credential '* | 'auth status '* | 'auth token '*) _rule=always ;;
    'browse '*) _rule=always ;;
    'cache list '*) _rule=always ;;
    'codespace list '* | 'codespace logs '* | 'codespace view '*) _rule=always ;;
    'completion '*) _rule=always ;;
    'config get '* | 'config list '*) _rule=always ;;
    'discussion list '* | 'discussion view '*) _rule=always ;;
    'extension list '* | 'extension search '*) _rule=always ;;
    'gist clone '* | 'gist list '* | 'gist view '*) _rule=always ;;
    'gpg-key list '*) _rule=always ;;
    'help '*) _rule=always ;;
    'issue list '* | 'issue status '* | 'issue view '*) _rule=always ;;
    'label list '*) _rule=always ;;
    'licenses '*) _rule=always ;;
    'org list '*) _rule=always ;;
    'pr checkout '* | 'pr checks '* | 'pr diff '* | 'pr list '* | 'pr status '* | 'pr view '*) _rule=always ;;
    'project field-list '* | 'project item-list '* | 'project list '* | 'project view '*) _rule=always ;;
    'release download '* | 'release list '* | 'release verify '* | 'release verify-asset '* | 'release view '*) _rule=always ;;
    'repo autolink list '* | 'repo autolink view '* | 'repo clone '* | 'repo deploy-key list '* | 'repo gitignore '* | 'repo license '* | 'repo list '* | 'repo read-dir '* | 'repo read-file '* | 'repo view '*) _rule=always ;;
    'ruleset check '* | 'ruleset list '* | 'ruleset view '*) _rule=always ;;
    'run download '* | 'run list '* | 'run view '* | 'run watch '*) _rule=always ;;
    'search '*) _rule=always ;;
    'secret list '*) _rule=always ;;
    'skill list '* | 'skill preview '* | 'skill search '*) _rule=always ;;
    'ssh-key list '*) _rule=always ;;
    'status '*) _rule=always ;;
    'variable get '* | 'variable list '*) _rule=always ;;
    'version '*) _rule=always ;;
    'workflow list '* | 'workflow view '*) _rule=always ;;
  esac
}

# Reads flags as gh does. Each of $_specs is `name,` or `name,n`, and ends in `=` if the flag takes a value.
guard_read_gh_flags() {
  _on=' ' _operands=0 _endpoint='' _method='' _sends='' _mutates=''
  while [ $# -gt 0 ]; do
    _word=$1
    shift
    case $_word in
      --) break ;;
      -?*) ;;
      *) _operands=$((_operands + 1)); [ $_operands != 2 ] || _endpoint=$_word; continue ;;
    esac
    while [ -n "$_word" ]; do
      case $_word in
        --*) _name=${_word%%=*}; _glued=${_word#"$_name"} _name=${_name#--} _short=- ;;
        *) _glued=${_word#-?}; _short=${_word%"$_glued"}; _short=${_short#-} _name=- ;;
      esac
      # An unknown flag may take the next word as its value, and then that word is no request for help.
      _kind=unknown
      for _spec in $_specs repo,R= 'help,'; do
        case ${_spec%=} in "$_name",* | *,"$_short") _name=${_spec%,*} _kind=${_spec##*[!=]} ;; esac
      done
      _word='' _value=${_glued#=}
      case $_kind:$_glued in
        =:) _value=${1-}; [ $# = 0 ] || shift ;;
        unknown:) [ "${1-}" != --help ] || shift ;;
        =:* | *:=* | :) ;;
        *) _word=-$_glued _value='' ;;
      esac
      guard_note_gh_flag
    done
  done
}

guard_note_gh_flag() {
  case $_value in
    0 | [Ff] | [Ff][Aa][Ll][Ss][Ee]) _on=" -$_name$_on" ;;
    *) _on=" +$_name$_on" ;;
  esac
  case $_name:$_value in
    method:*) _method=$_value ;;
    input:* | *field:*) _sends=1 ;;
  esac
  # Reading standard input would take it from gh, so a query from there counts as a write.
  case $_name:$_value in
    input:- | *field:query=@-) _mutates=1 ;;
    input:* | *field:query=@*) guard_has_mutation <"${_value#query=@}" && _mutates=1 ;;
    *field:query=*) printf '%s\n' "${_value#query=}" | guard_has_mutation && _mutates=1 ;;
  esac
}

guard_has_mutation() {
  tr '\r\n' '  ' | sed 's/\\[nrt]/ /g' | grep -Eq '(^|[^A-Za-z0-9_$])mutation[ 	,]*([A-Za-z0-9_]+[ 	,]*)?[({@]'
}

# Whether any of the named flags is on. The last mention of each counts.
guard_is_on() {
  for _name do
    case ${_on%%" -$_name "*}' ' in *" +$_name "*) return 0 ;; esac
  done
  return 1
}

guard_is_api_write() {
  case /$_endpoint in
    */graphql) [ -n "$_mutates" ] ;;
    # gh turns to POST as soon as there is something to send.
    *) case ${_method:-${_sends:+POST}} in '' | [Gg][Ee][Tt] | [Hh][Ee][Aa][Dd]) return 1 ;; esac ;;
  esac
}

# A function of its own, because bash 3.2, which is sh on macOS, cannot parse a case inside a substitution.
guard_print_alias() {
  "$_gh" alias list 2>/dev/null | while IFS= read -r _line; do
    case $_line in "$1: "*) printf '%s' "${_line#*: }" ;; esac
  done
}

guard_is_safe_alias() (
  case $_words in '') return 1 ;; esac
  [ -n "$_gh" ] || return 1
  _alias=$(guard_print_alias "$1")
  # The gh that a shell alias calls is this one again.
  case $_alias in [\'\"]!*) return 0 ;; esac
  set -f
  # shellcheck disable=SC2086 # Its words.
  guard_read_gh_command ${_alias#[\'\"]}
  case $_words in none) return 0 ;; esac
  guard_find_gh_rule
  [ "$_rule" = always ]
)

# Stands in for gh as an alias of git's, which is how PowerShell reaches sh. Git starts it at the repo's top.
guard_gh_from_alias() {
  _root=$PWD
  guard_find gh "$PATH"; _gh=$_found
  cd "./${GIT_PREFIX-}" && guard_gh "$@"
}
