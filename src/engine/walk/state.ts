import pLimit from "p-limit";
import type { Evidence } from "../../checks/results.ts";
import { setLast } from "../../platform/collections.ts";
import type { AskStep, Pattern, Role, Step } from "../../teams/patterns/pattern.ts";
import { DONE, UNRESOLVED } from "../../teams/patterns/pattern.ts";
import type { Place, Task } from "../journal/events.ts";
import type { Note } from "../prompts/notes.ts";
import type { Outcome, Run } from "../run.ts";

export const MAX_AT_ONCE = 8;

/** What all steps share in one walk of a pattern. */
export class Walk {
  /** Everything so far, for the `finally` role. */
  readonly history: Note[] = [];
  /** A team that can change files has been entered, and whether that is its job. */
  mayChange = false;
  edits = false;
  /** A step that can change files has been taken. */
  hasActed = false;
  /** The passes given since a role last changed anything on purpose. */
  verdicts: { entry: string; keys: string[] }[] = [];
  /** The evidence for somebody else's change, which the team reviews. */
  reviewed?: Evidence;
  /** The latest step whose answer is a design or a list of tasks. */
  planning?: { step: AskStep; entry: Entry };
  /** Each author's latest turn, by agent and task. */
  readonly authors = new Map<string, PreviousTurn>();
  /** The latest turn of a role that may write tests. */
  lastAuthor?: TurnRequest;
  /** Roles that can edit take turns, and the others run side by side. */
  readonly queues = { editors: pLimit(1), readers: pLimit(MAX_AT_ONCE), questions: pLimit(1) };

  constructor(readonly run: Run) {}
}

/** One entry into a step. */
export type Entry = { scope: Scope; key: string; round: number };

export interface Exit {
  /** A step's name, or an end. */
  target: string;
  /** Why the work is unresolved, if it ends here. */
  reason?: string;
}

/** A task's latest walk through the steps of an `each`. */
export type Attempt = { text: string; passed: boolean; scope: Scope };

/** One walk through one list of steps: a pattern's, or an `each`'s for one task. */
export class Scope {
  task?: Task;
  /** The files before the first attempt at the task. */
  since?: string;
  answer?: string;
  readonly entries = new Map<Step, number>();
  /** What each step left to show, oldest first. */
  readonly notes = new Map<string, Note[]>();
  /** Tasks by the step that returned them, oldest first. */
  plans = new Map<string, Task[]>();
  readonly attempts = new Map<Step, Map<string, Attempt>>();

  /** Every key in the scope starts with `prefix`. `inherited` is what the enclosing walk had to show. */
  constructor(
    readonly pattern: Pattern,
    readonly steps: readonly Step[],
    readonly prefix = "",
    private inherited: readonly Note[] = [],
  ) {}

  get ownNotes(): Note[] {
    return [...this.notes.values()].flat();
  }

  get visibleNotes(): Note[] {
    return [...this.inherited, ...this.ownNotes];
  }

  /** A step's notes replace those of its last entry, unless the pattern keeps its full history. */
  remember(step: Step, entry: string, notes: Note[]): void {
    setLast(this.notes, this.pattern.spec.history === "full" ? entry : step.name, notes);
  }
}

/** What the walk wants of one role. */
export interface TurnRequest {
  place: Place;
  role: Role;
  /** Absent for the `finally` role, which chooses nothing. */
  step?: AskStep;
  task?: PartTask;
  notes: readonly Note[];
  evidence?: Evidence;
  /** The tree from which a judge is shown the change, if not the run's first. */
  since?: string;
  /** The role's previous turn at the same work, and the notes that it has been shown. */
  previous?: PreviousTurn;
  /** Why the role is asked: again, because its answer no longer stands, or only for a plan. */
  because?: Because;
  /** For the `finally` role. */
  outcome?: Outcome;
}

export type PreviousTurn = { key: string; shown: ReadonlySet<string> };

export type Because = "files" | "person" | "plan" | "weakTests";

/** A task of `each: diff` comes with its part of the change. */
export type PartTask = Task & { diff?: string };

/** A step that no pattern has, at which one role speaks. Any of the `choices` ends it. */
export function plainStep(name: string, role: Role, choices: string[] = []): AskStep {
  const edges = { next: DONE, else: UNRESOLVED, choices: new Map(choices.map((choice) => [choice, DONE])) };
  const place = { name, path: [], ...edges };
  return { ...place, kind: "ask", roles: [role], verify: false, judges: false, passing: choices };
}
