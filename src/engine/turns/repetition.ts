import { UserError } from "../../platform/errors.ts";
import { hash, oneLine, shorten } from "../../platform/text.ts";
import type { Agent, AgentRequest, ToolStarted } from "../agent.ts";

const MAX_REPEATS = 15;
/** For a role that waits between its calls. */
const MAX_POLLS = 100;

const SLEEPS = /\b(sleep|Start-Sleep)\s+(-\w+\s+)?(\$|[\d.]*[1-9])/i;
// Two runs of one command differ in these, whatever the result.
const TIMES =
  /\d+:\d\d:\d\d(\.\d+)?|(?<![\d.])[\d.]+ ?(ms|s|secs?|seconds)\b|duration_ms:? [\d.]+|shellId: \w+/g;

/** Fails a turn in which the role keeps making one call with one result, and learns nothing in between. */
export function stopRepetition(agent: Agent): Agent {
  return (request, signal) => agent({ ...request, observe: countingRepeats(request) }, signal);
}

function countingRepeats({ agent, observe }: AgentRequest): AgentRequest["observe"] {
  const running = new Map<string, ToolStarted>();
  /** Every call of the turn, with its result. */
  const seen = new Set<string>();
  /** How often each has come since the last one that was new. A loop of several calls counts up too. */
  const counts = new Map<string, number>();
  let isPolling = false;

  return (event) => {
    observe(event);
    if (event.type === "tool-started") running.set(event.id, event);
    const call = event.type === "tool-finished" && running.get(event.id);
    if (!call) return;
    running.delete(call.id);
    const what = call.action ?? call.title;
    // Without a digest, two edits of one file cannot be told apart.
    const identity = call.digest ?? (call.paths ? call.id : what);
    const key = hash([identity, event.output.replace(TIMES, "")]);
    if (!seen.has(key)) {
      seen.add(key);
      counts.clear();
      isPolling = false;
    }
    isPolling ||= call.waits === true || SLEEPS.test(what);

    const times = (counts.get(key) ?? 0) + 1;
    counts.set(key, times);
    if (times < (isPolling ? MAX_POLLS : MAX_REPEATS)) return;
    const message = `${agent} was stopped, because it repeated one call ${times} times with the same result: ${shorten(oneLine(what), 200)}`;
    const hint = "Tell it what to do instead with `agent-patterns say`, or resume with another --model.";
    throw new UserError("repeating", message, hint);
  };
}
