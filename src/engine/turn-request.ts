import type { CheckResult, Place, Task } from "../journal/events.ts";
import type { AskStep, Role } from "../patterns/pattern.ts";
import type { Note } from "./notes.ts";
import type { Outcome } from "./run.ts";

/** What the walk wants of one role. */
export interface TurnRequest {
  place: Place;
  role: Role;
  /** Absent for the `finally` role, which chooses nothing. */
  step?: AskStep;
  task?: Task;
  notes: readonly Note[];
  checks: readonly CheckResult[];
  /** For the `finally` role. */
  outcome?: Outcome;
}
