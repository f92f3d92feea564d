# Sets $_found to the first program named $1 in the list of folders $2, passing over any guard's own.
guard_find() {
  _rest=$2:
  while [ -n "$_rest" ]; do
    _found=${_rest%%:*}/$1 _rest=${_rest#*:}
    [ -f "$_found" ] && [ -x "$_found" ] && ! [ -e "${_found%/*}/git-remote-{{scheme}}" ] && return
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
