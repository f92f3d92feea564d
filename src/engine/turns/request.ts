import type { Evidence } from "../../checks/results.ts";
import type { Place, Task } from "../../journal/events.ts";
import type { AskStep, Role } from "../../patterns/pattern.ts";
import type { Note } from "../prompts/notes.ts";
import type { Outcome } from "../run.ts";

/** What the walk wants of one role. */
export interface TurnRequest {
  place: Place;
  role: Role;
  /** Absent for the `finally` role, which chooses nothing. */
  step?: AskStep;
  task?: Task;
  notes: readonly Note[];
  evidence?: Evidence;
  /** The tree from which a judge is shown the change, if not the run's first. */
  since?: string;
  /** The role's previous turn at the same work, and the notes that it has been shown. */
  previous?: { key: string; shown: ReadonlySet<string> };
  /** Why the role is asked: again, because its answer no longer stands, or only for a plan. */
  because?: "files" | "person" | "plan";
  /** For the `finally` role. */
  outcome?: Outcome;
}
