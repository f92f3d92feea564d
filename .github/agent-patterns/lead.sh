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
if [ "$2" = call ] && ! [ -f .github/hooks/agent-patterns.json ]; then
  case $payload in
    *'"agent_type":"orchestrator-router"'* | \
    *'"agent_type":"planner_executor-planner"'* | \
    *'"agent_type":"planner_executor-executor"'* | \
    *'"agent_type":"planner_executor-validator"'* | \
    *'"agent_type":"debate_critic-proposer"'* | \
    *'"agent_type":"debate_critic-opponent"'* | \
    *'"agent_type":"debate_critic-critic"'* | \
    *'"agent_type":"debate_critic-synthesizer"'* | \
    *'"agent_type":"generator_evaluator-generator"'* | \
    *'"agent_type":"generator_evaluator-evaluator"'* | \
    *'"agent_type":"generator_evaluator-refiner"'* | \
    *'"agent_type":"code_generation-architect"'* | \
    *'"agent_type":"code_generation-developer"'* | \
    *'"agent_type":"code_generation-reviewer"'* | \
    *'"agent_type":"solo-developer"'* | \
    *'"agent_type":"solo-reviewer"'* | \
    *'"agent_type":"code_review-reviewer"'* | \
    *'"agent_type":"code_review-verifier"'* | \
    *'"agent_type":"team-scribe"'* | \
    *'"agent_type":"explore"'* | \
    *'"agent_type":"code-review"'* | \
    *'"agent_type":"task"'*) ;;
    *'"agent_type":'*) printf '%s\n' '{"permissionDecision":"deny","permissionDecisionReason":"Call only the agents of this team. Another would run without the guard against `git push`."}'; exit ;;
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
    *'"agent_type":"planner_executor-validator"'* | \
    *'"agent_type":"generator_evaluator-evaluator"'* | \
    *'"agent_type":"code_generation-reviewer"'* | \
    *'"agent_type":"solo-reviewer"'* | \
    *'"agent_type":"code_review-reviewer"'* | \
    *'"agent_type":"code_review-verifier"'*) [ "$2" != call ] || printf '%s\n' "$payload" | LC_ALL=C sed 's/"toolArgs":[{]/"modifiedArgs":{/; s|[{,]"prompt":"|&<facts from=\\"agent-patterns\\">\\nThere is no evidence, so take no claim that tests pass as shown, and say in your reply that nothing was checked. agent-patterns is not installed here, or could not start.\\n</facts>\\n\\n|' ;;
esac
