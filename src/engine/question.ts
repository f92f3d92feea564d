import type { Stop } from "../journal/events.ts";
import type { NewEvent } from "../journal/journal.ts";
import { UserError } from "../platform/errors.ts";
import type { Run } from "./run.ts";

/** Anything that a run asks a person. */
export interface Question {
  kind: WaitingKind | "permission" | "trust" | "start";
  /** The key of the turn that asks, or the name of the command in doubt. */
  id: string;
  text: string;
  /** The answers that there are. Without them, any text is one. */
  choices?: readonly string[];
  /** A command or a diff, to be shown exactly. */
  detail?: string;
}

/** The kinds of question whose answer can come later. */
type WaitingKind = Exclude<NonNullable<Stop["question"]>["kind"], "conflict">;

export const YES = "yes";
export const NO = "no";

/** Stops a run until its question is answered. */
export class Waiting extends UserError {
  readonly question: Stop["question"];

  constructor({ kind, id, text, detail }: Question & { kind: WaitingKind }, hint: string) {
    const whole = [text, detail].filter(Boolean).join("\n  ");
    super({
      code: "waiting",
      message: kind === "plan" ? "The plan waits for your approval." : whole,
      hint,
      subject: id,
    });
    this.question = { kind, text: whole };
  }
}

/** How an answer is journaled, whether it comes from a terminal, from `resume` or from `say`. */
export function answerEvent({ kind, id }: Pick<Question, "kind" | "id">, answer: string): NewEvent {
  if (kind === "in-doubt") return { type: "settled", name: id, happened: answer === YES };
  if (kind !== "plan") return { type: "told", key: id, text: answer };
  return answer === YES ? { type: "approved", key: id } : { type: "corrected", key: id, text: answer };
}

/** Asks now, and journals the answer. With no answer the run stops as `waiting`, and `resume` gives one. */
export async function askOrWait(
  { journal, ui, signal }: Run,
  question: Question & { kind: WaitingKind },
  hint: string,
): Promise<string> {
  const { text, detail } = question;
  const shown = { ...question, text: journal.redact(text), detail: detail && journal.redact(detail) };
  const answer = await ui.ask?.(shown, signal);
  if (answer === undefined) throw new Waiting(question, hint);
  journal.record(answerEvent(question, answer));
  return answer;
}
