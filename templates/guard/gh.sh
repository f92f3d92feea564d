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
    case ${_words%% *} in {{groups}}) guard_pass_gh "$@" ;; esac
  fi
  case $_words in 'pr create '*) if guard_is_on draft; then guard_queue_draft "$@"; fi ;; esac
  case $_words in {{configured}}) guard_pass_gh "$@" ;; esac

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
  printf {{ghRefusal}} "${_words% }" "${_words% }" >&2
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
  printf '%s' {{noQueue}} >&2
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
{{#synonyms}}
      {{word}}) _word={{meant}} ;;
{{/synonyms}}
    esac
    _words="$_words$_word "
  done
}

guard_find_gh_rule() {
  _rule='' _specs='' _needs='' _never=''
  case $_words in
    'api '*) _rule=api _specs={{apiSpecs}} ;;
{{#conditional}}
    {{pattern}}) _rule=flags _specs={{specs}} _needs={{needs}} _never={{never}} ;;
{{/conditional}}
{{#reads}}
    {{.}}) _rule=always ;;
{{/reads}}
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
  tr '\r\n' '  ' | sed 's/\\[nrt]/ /g' | grep -Eq {{mutation}}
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
  case $_words in {{configured}}) return 0 ;; esac
  guard_find_gh_rule
  [ "$_rule" = always ]
)

# Stands in for gh as an alias of git's, which is how PowerShell reaches sh. Git starts it at the repo's top.
guard_gh_from_alias() {
  _root=$PWD
  guard_find gh "$PATH"; _gh=$_found
  cd "./${GIT_PREFIX-}" && guard_gh "$@"
}
