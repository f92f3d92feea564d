import pLimit, { type LimitFunction } from "p-limit";
import type { Note } from "./notes.ts";
import type { Run } from "./run.ts";
import type { Scope } from "./scope.ts";

export const MOST_AT_ONCE = 8;

/** What all steps share in one walk of a pattern. */
export interface Walk {
  run: Run;
  /** Everything so far, for the `finally` role. */
  history: Note[];
  /** Something may have changed since the verify commands last succeeded. */
  unverified: boolean;
  /** Roles that can edit take turns, and the others run side by side. */
  queues: Record<"editors" | "readers" | "questions", LimitFunction>;
  /** Walks a nested list of steps. */
  through(scope: Scope): Promise<Exit>;
}

/** One entry into a step. */
export interface Entry {
  scope: Scope;
  key: string;
  round: number;
}

export interface Exit {
  /** A step's name, or an end. */
  target: string;
  /** Why the work is unresolved, if it ends here. */
  reason?: string;
}

export function newQueues(): Walk["queues"] {
  return { editors: pLimit(1), readers: pLimit(MOST_AT_ONCE), questions: pLimit(1) };
}
