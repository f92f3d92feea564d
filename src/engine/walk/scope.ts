import type { Task } from "../../journal/events.ts";
import type { Pattern, Step } from "../../patterns/pattern.ts";
import type { Note } from "../prompts/notes.ts";

/** A task's latest walk through the steps of an `each`. */
export interface Attempt {
  text: string;
  passed: boolean;
  notes: Note[];
  answer?: string;
  since?: string;
}

/** One walk through one list of steps: a pattern's, or an `each`'s for one task. */
export interface Scope {
  pattern: Pattern;
  steps: readonly Step[];
  /** What every key in this scope starts with. */
  prefix: string;
  task?: Task;
  /** The files before the first attempt at the task. */
  since?: string;
  /** What the enclosing walk had to show when this one began. */
  inherited: readonly Note[];
  entries: Map<Step, number>;
  /** What each step left to show, oldest first. */
  notes: Map<string, Note[]>;
  /** Tasks by the step that returned them, oldest first. */
  plans: Map<string, Task[]>;
  attempts: Map<Step, Map<string, Attempt>>;
  answer?: string;
}

export function openScope(
  given: Pick<Scope, "pattern" | "steps" | "prefix" | "task" | "since" | "inherited">,
  plans?: Scope["plans"],
): Scope {
  return { ...given, entries: new Map(), notes: new Map(), plans: new Map(plans), attempts: new Map() };
}

export function ownNotes(scope: Scope): Note[] {
  return [...scope.notes.values()].flat();
}

export function visibleNotes(scope: Scope): Note[] {
  return [...scope.inherited, ...ownNotes(scope)];
}

/** A step's notes replace those of its last entry, unless the pattern keeps its full history. */
export function remember(scope: Scope, step: Step, entry: string, notes: Note[]): void {
  setLast(scope.notes, scope.pattern.spec.history === "full" ? entry : step.name, notes);
}

export function setLast<Value>(map: Map<string, Value>, key: string, value: Value): void {
  map.delete(key);
  map.set(key, value);
}
