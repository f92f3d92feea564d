import type { Outage } from "../../journal/events.ts";
import { tokensOf } from "../../journal/state.ts";
import { clock } from "../../platform/text.ts";
import { sleep } from "../../platform/waiting.ts";
import { ModelFailure, type ModelFault } from "../agent.ts";
import { requireTokens } from "../budget.ts";
import type { Run } from "../run.ts";

const PATIENCE_MS = 3_600_000;
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 120_000;
/** How often a role is asked again after a fault that waiting does not cure. */
const MOST_REPEATS: Partial<Record<ModelFault, number>> = { context: 3, "cut-off": 1 };

type Retrier = Pick<Run, "journal" | "settings" | "signal" | "siblings">;

/** Repeats `attempt` until the model answers or there is no hope. It is told the fault of the try before. */
export async function untilAnswered<Value>(
  run: Retrier,
  key: string,
  attempt: (after?: ModelFault) => Promise<Value>,
): Promise<Value> {
  const { journal, settings, signal } = run;
  const repeats: ModelFault[] = [];
  let outage: { since: number; waits: number } | undefined;
  for (let after: ModelFault | undefined; ; ) {
    const [began, before] = [Date.now(), progressOf(run, key)];
    try {
      return await attempt(after);
    } catch (failure) {
      if (!(failure instanceof ModelFailure)) throw failure;
      const { fault } = failure;
      const hasProgressed = progressOf(run, key) > before;
      if (isOutage(run, fault)) {
        if (hasProgressed || !outage) outage = { since: hasProgressed ? Date.now() : began, waits: 0 };
        const waitedMs = Date.now() - outage.since;
        // `--timeout` ends the wait by itself, as a spent budget.
        const ms = nextWait(failure, outage.waits++, settings.timeoutMs ? undefined : PATIENCE_MS - waitedMs);
        if (ms === undefined) throw givenUp(failure, waitedMs);
        // A fault of the set-up can look like an outage, and only the provider's words tell them apart.
        const message = outage.waits === 1 ? failure.message : undefined;
        journal.record({ type: "delayed", key, fault, until: Date.now() + ms, message });
        await sleep(ms, signal);
      } else {
        // A new conversation that overflowed before it did anything would do so again.
        const isHopeless = fault === "context" && after === "context" && !hasProgressed;
        const count = repeats.filter((each) => each === fault).length;
        if (isHopeless || count >= (MOST_REPEATS[fault] ?? 0)) throw failure;
        repeats.push(fault);
      }
      requireTokens(run);
      after = fault;
    }
  }
}

/** How long to wait after `waits` earlier ones, or undefined if that does not fit in `leftMs`. */
export function nextWait(
  { retryAfterMs = 0 }: Pick<ModelFailure, "retryAfterMs">,
  waits: number,
  leftMs = Number.POSITIVE_INFINITY,
): number | undefined {
  if (leftMs <= 0 || retryAfterMs > leftMs) return undefined;
  return Math.max(retryAfterMs, Math.min(FIRST_WAIT_MS * 2 ** waits, LONGEST_WAIT_MS, leftMs));
}

function isOutage({ journal, settings }: Retrier, fault: ModelFault): fault is Outage {
  if (settings.waitsForProvider === false) return false;
  // A provider that has never been reached is more likely misspelt than down.
  if (fault === "network") return tokensOf(journal.state.usage) > 0;
  return fault === "rate-limit" || fault === "server";
}

function progressOf({ journal }: Retrier, key: string): number {
  const turn = journal.state.turns.get(key);
  return turn ? tokensOf(turn.usage) + turn.actions.size : 0;
}

function givenUp({ fault, message, retryAfterMs }: ModelFailure, waitedMs: number): ModelFailure {
  const why = retryAfterMs
    ? `The provider asks for a wait of ${clock(retryAfterMs)}.`
    : `The run has waited ${clock(waitedMs)}.`;
  return new ModelFailure({
    fault,
    message: `${message}\n${why}`,
    hint: "A run waits for an hour at most, or until its --timeout. Resume later, or with another --model.",
  });
}
