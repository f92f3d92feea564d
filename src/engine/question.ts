import type { Journal, NewEvent } from "../journal/journal.ts";
import { UserError } from "../platform/errors.ts";
import type { Run } from "./run.ts";

/** Anything that a run asks a person. */
export interface Question {
  kind: "blocked" | "route" | "in-doubt" | "permission" | "trust";
  /** The key of the turn that asks, or the name of the command in doubt. */
  id: string;
  text: string;
  /** The only answers there are. Without them, any text is one. */
  choices?: readonly string[];
  /** A command or a diff, to be shown exactly. */
  detail?: string;
}

export const YES = "yes";
export const NO = "no";

/** How an answer is journaled, whether it comes from a terminal or from `resume`. */
export function answerEvent({ kind, id }: Pick<Question, "kind" | "id">, answer: string): NewEvent {
  return kind === "in-doubt"
    ? { type: "settled", name: id, happened: answer === YES }
    : { type: "told", key: id, text: answer };
}

/** Asks now, and journals the answer. With no answer the run stops as `waiting`, and `resume` gives one. */
export async function askOrWait(
  { journal, ui, signal }: Run,
  question: Question,
  hint: string,
): Promise<string> {
  const answer = await ui.ask?.(redacted(journal, question), signal);
  if (answer === undefined) {
    const message = [question.text, question.detail].filter(Boolean).join("\n  ");
    throw new UserError({ code: "waiting", message, hint, subject: question.id });
  }
  journal.record(answerEvent(question, answer));
  return answer;
}

function redacted({ redact }: Journal, question: Question): Question {
  return { ...question, text: redact(question.text), detail: question.detail && redact(question.detail) };
}
