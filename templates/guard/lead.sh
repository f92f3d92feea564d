# Written by agent-patterns, for the hooks in each lead's agent file. It is given the pattern and Copilot's pid.
# It gives judges the diff and the test results, and keeps the pattern's limits, in a plain `copilot --agent`.
payload=$(cat)
for pid do :; done
case $payload in
  *'"toolName":'*) event=call ;;
  *'"transcriptPath":'*) event=stop ;;
  *'"reason":'*) event=end ;;
  *) event=start ;;
esac
set -- "$1" "$event" "$pid"

# An agent's hooks do not cover its sub-agents, so only those that have their own, or no shell, are called.
if [ "$2" = call ] && ! [ -f {{hookFile}} ]; then
  case $payload in
    {{safe}}) ;;
    *'"agent_type":'*) printf '%s\n' {{refusal}}; exit ;;
  esac
fi

# Never npx, which would download whatever has that name.
for program in node_modules/.bin/agent-patterns agent-patterns; do
  command -v "$program" >/dev/null || continue
  reply=$(printf '%s' "$payload" | "$program" hook "$@" 2>/dev/null) || continue
  printf '%s' "$reply"
  exit
done

case $payload in
    {{judges}}) [ "$2" != call ] || printf '%s\n' "$payload" | LC_ALL=C sed {{addNote}} ;;
esac
