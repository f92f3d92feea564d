import { UserError } from "../../platform/errors.ts";
import { hash, oneLine, shorten } from "../../platform/text.ts";
import type { Agent, AgentEvent, ToolStarted } from "../agent.ts";

const MAX_REPEATS = 15;
/** For a role that waits between its calls. */
const MAX_POLLS = 100;

const SLEEPS = /\b(sleep|Start-Sleep)\s+(-\w+\s+)?(\$|[\d.]*[1-9])/i;
// Two runs of one command differ in these, whatever the result.
const TIMES =
  /\d+:\d\d:\d\d(\.\d+)?|(?<![\d.])[\d.]+ ?(ms|s|secs?|seconds)\b|duration_ms:? [\d.]+|shellId: \w+/g;

/** Fails a turn in which the role keeps making one call with one result, and learns nothing in between. */
export function stopRepetition(agent: Agent): Agent {
  return (request, signal) => {
    const repeats = new Repeats(request.agent);
    const observe = (event: AgentEvent): void => {
      request.observe(event);
      repeats.take(event);
    };
    return agent({ ...request, observe }, signal);
  };
}

class Repeats {
  readonly #running = new Map<string, ToolStarted>();
  /** Every call of the turn, with its result. */
  readonly #seen = new Set<string>();
  /** How often each has come since the last one that was new. A loop of several calls counts up too. */
  readonly #counts = new Map<string, number>();
  #isPolling = false;

  constructor(private agent: string) {}

  take(event: AgentEvent): void {
    if (event.type === "tool-started") this.#running.set(event.id, event);
    const call = event.type === "tool-finished" && this.#running.get(event.id);
    if (!call) return;
    this.#running.delete(call.id);
    const what = call.action ?? call.title;
    // Without a digest, two edits of one file cannot be told apart.
    const identity = call.digest ?? (call.paths ? call.id : what);
    const key = hash([identity, event.output.replace(TIMES, "")]);
    if (!this.#seen.has(key)) {
      this.#seen.add(key);
      this.#counts.clear();
      this.#isPolling = false;
    }
    this.#isPolling ||= call.waits === true || SLEEPS.test(what);

    const times = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, times);
    if (times < (this.#isPolling ? MAX_POLLS : MAX_REPEATS)) return;
    const message = `${this.agent} was stopped, because it repeated one call ${times} times with the same result: ${shorten(oneLine(what), 200)}`;
    const hint = "Tell it what to do instead with `agent-patterns say`, or resume with another --model.";
    throw new UserError("repeating", message, hint);
  }
}
