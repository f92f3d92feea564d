import { sleep } from "../../platform/async.ts";
import { formatDuration } from "../../platform/text.ts";
import { ModelFailure, type ModelFault } from "../agent.ts";
import type { Outage } from "../journal/events.ts";
import { totalTokens } from "../journal/state.ts";
import { type Run, requireTokens } from "../run.ts";

const TIMEOUT_MS = 3_600_000;
const FIRST_WAIT_MS = 1000;
const MAX_WAIT_MS = 120_000;
/** How often a role is asked again after a fault that waiting does not cure. */
const MAX_REPEATS: Partial<Record<ModelFault, number>> = { context: 3, "cut-off": 1 };

type Try<Value> = (after?: ModelFault) => Promise<Value>;

/** Repeats `attempt` until the model answers or there is no hope. It is told the fault of the try before. */
export async function untilAnswered<Value>(run: Run, key: string, attempt: Try<Value>): Promise<Value> {
  const { journal, settings, signal } = run;
  const repeats: ModelFault[] = [];
  let outage: { since: number; waits: number } | undefined;
  for (let after: ModelFault | undefined; ; ) {
    const [began, before] = [Date.now(), turnProgress(run, key)];
    try {
      return await attempt(after);
    } catch (failure) {
      if (!(failure instanceof ModelFailure)) throw failure;
      const { fault } = failure;
      const hasProgressed = turnProgress(run, key) > before;
      if (isOutage(run, fault)) {
        if (hasProgressed || !outage) outage = { since: hasProgressed ? Date.now() : began, waits: 0 };
        const waitedMs = Date.now() - outage.since;
        // `--timeout` ends the wait by itself, as a spent budget.
        const leftMs = settings.timeoutMs ? undefined : TIMEOUT_MS - waitedMs;
        const ms = nextWait(outage.waits++, failure.retryAfterMs, leftMs);
        if (ms === undefined) throw givenUp(failure, waitedMs);
        // A fault of the set-up can look like an outage, and only the provider's words tell them apart.
        const message = outage.waits === 1 ? failure.message : undefined;
        journal.record({ type: "delayed", key, fault, until: Date.now() + ms, message });
        await sleep(ms, signal);
      } else {
        // A new conversation that overflowed before it did anything would do so again.
        const isHopeless = fault === "context" && after === "context" && !hasProgressed;
        const count = repeats.filter((each) => each === fault).length;
        if (isHopeless || count >= (MAX_REPEATS[fault] ?? 0)) throw failure;
        repeats.push(fault);
      }
      requireTokens(run);
      after = fault;
    }
  }
}

/** How long to wait after `waits` earlier ones, or undefined if that does not fit in `leftMs`. */
export function nextWait(waits: number, retryAfterMs = 0, leftMs = Infinity): number | undefined {
  if (leftMs <= 0 || retryAfterMs > leftMs) return undefined;
  return Math.max(retryAfterMs, Math.min(FIRST_WAIT_MS * 2 ** waits, MAX_WAIT_MS, leftMs));
}

function isOutage({ journal, settings }: Run, fault: ModelFault): fault is Outage {
  if (settings.waitsForProvider === false) return false;
  // A provider that has never been reached is more likely misspelt than down.
  if (fault === "network") return totalTokens(journal.state.usage) > 0;
  return fault === "rate-limit" || fault === "server";
}

function turnProgress({ journal }: Run, key: string): number {
  const turn = journal.state.turns.get(key);
  return turn ? totalTokens(turn.usage) + turn.actions.size : 0;
}

function givenUp({ fault, message, retryAfterMs }: ModelFailure, waitedMs: number): ModelFailure {
  const asks = retryAfterMs && `The provider asks for a wait of ${formatDuration(retryAfterMs)}.`;
  const why = asks || `The run has waited ${formatDuration(waitedMs)}.`;
  const hint =
    "A run waits for an hour at most, or until its --timeout. Resume later, or with another --model.";
  return new ModelFailure(fault, `${message}\n${why}`, hint);
}
