import type { Settings } from "../journal/events.ts";
import { otherAttempts, type RunState, tokensOf } from "../journal/state.ts";
import { UserError } from "../platform/errors.ts";
import { clock, count } from "../platform/text.ts";
import { withDeadline } from "../platform/waiting.ts";
import type { Run } from "./run.ts";

export const DEFAULT_MAX_TURNS = 100;
export const DEFAULT_TURN_TIMEOUT_MS = 30 * 60_000;

type Spender = Pick<Run, "journal" | "settings" | "siblings">;

export function requireTurn(run: Spender, key: string): void {
  const { maxTurns } = run.settings;
  // A turn that was begun before has its place already.
  if (!run.journal.state.turns.has(key) && spentBy(run).turns >= maxTurns)
    throw spent(count(maxTurns, "turn"), "--max-turns");
}

export function requireTokens(run: Spender, inFlight = 0): void {
  const { maxTokens } = run.settings;
  if (maxTokens !== undefined && spentBy(run).tokens + inFlight >= maxTokens)
    throw spent(count(maxTokens, "token"), "--max-tokens");
}

/** All attempts of a run draw on one budget. */
function spentBy({ journal: { state }, siblings }: Spender): { turns: number; tokens: number } {
  const parts = [state, ...(siblings ?? [])].map(({ turns, usage }) => ({ turns: turns.size, usage }));
  const all = [...parts, ...(siblings ? [] : otherAttempts(state))];
  return {
    turns: all.reduce((sum, { turns }) => sum + turns, 0),
    tokens: all.reduce((sum, { usage }) => sum + tokensOf(usage), 0),
  };
}

/** Runs `work` with a signal that aborts with `outer`, or when the run's time is up. */
export function withinRunTime<Value>(
  state: RunState,
  { timeoutMs }: Settings,
  outer: AbortSignal,
  work: Work<Value>,
): Promise<Value> {
  if (timeoutMs === undefined) return work(outer);
  return withDeadline(timeoutMs - state.elapsedMs, () => spent(clock(timeoutMs), "--timeout"), outer, work);
}

/** The same for one turn, or one command. */
export function withinTurnTime<Value>(
  { turnTimeoutMs }: Settings,
  outer: AbortSignal,
  work: Work<Value>,
): Promise<Value> {
  return withDeadline(
    turnTimeoutMs,
    () => spent(`${clock(turnTimeoutMs)} for one turn or command`, "--turn-timeout"),
    outer,
    work,
  );
}

type Work<Value> = (signal: AbortSignal) => Promise<Value>;

function spent(budget: string, flag: string): UserError {
  return new UserError({
    code: "budget",
    message: `The budget of ${budget} is spent.`,
    hint: `Resume with a larger ${flag}.`,
    subject: flag,
  });
}
