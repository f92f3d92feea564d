import type { JournalEvent } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { Question } from "./question.ts";

/** Progress out, answers in. */
export interface RunUi {
  /** Aborts with an `interrupted` error when the person stops the run. */
  signal: AbortSignal;
  onEvent(event: JournalEvent, journal: Journal): void;
  /** What a role or a command is doing just now. It is shown, and not kept. */
  onActivity(key: string, title: string, attempt?: number): void;
  note(text: string): void;
  warn(text: string): void;
  /** Absent when there is nobody to ask. An undefined answer means "not now". */
  ask?(question: Question, signal: AbortSignal): Promise<string | undefined>;
}
