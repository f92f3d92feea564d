import pLimit, { type LimitFunction } from "p-limit";
import type { Evidence } from "../../checks/results.ts";
import type { AskStep } from "../../patterns/pattern.ts";
import type { Note } from "../prompts/notes.ts";
import type { Run } from "../run.ts";
import type { TurnRequest } from "../turns/request.ts";
import type { Scope } from "./scope.ts";

export const MOST_AT_ONCE = 8;

/** What all steps share in one walk of a pattern. */
export interface Walk {
  run: Run;
  /** Everything so far, for the `finally` role. */
  history: Note[];
  /** A team that can change files has been entered, and whether that is its job. */
  mayChange: boolean;
  edits: boolean;
  /** A step that can change files has been taken. */
  hasActed: boolean;
  /** The passes given since a role last changed anything on purpose. */
  verdicts: { entry: string; keys: string[] }[];
  /** The evidence for somebody else's change, which the team reviews. */
  reviewed?: Evidence;
  /** The latest step whose answer is a design or a list of tasks. */
  planning?: { step: AskStep; entry: Entry };
  /** Each author's latest turn, by agent and task. */
  authors: Map<string, TurnRequest["previous"]>;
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

export function newWalk(run: Run, through: Walk["through"]): Walk {
  const queues = { editors: pLimit(1), readers: pLimit(MOST_AT_ONCE), questions: pLimit(1) };
  return {
    run,
    through,
    queues,
    history: [],
    mayChange: false,
    edits: false,
    hasActed: false,
    verdicts: [],
    authors: new Map(),
  };
}
