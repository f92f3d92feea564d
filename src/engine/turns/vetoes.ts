import type { Answer, Veto } from "../../journal/events.ts";
import { type AskStep, canEdit, type Role } from "../../patterns/pattern.ts";

// A question mark that ends a sentence, unlike those in a URL or in code.
const QUESTION = /[?？][*_"'”)]*(\s|$)/;
const SHORT_REPLY = 400;

/** A pass stands only if no floor and nothing in the evidence speaks against it. */
export function withVetoes(answer: Answer, step: AskStep, role: Role, fromEvidence: readonly Veto[]): Answer {
  const { choice, scores = {} } = answer;
  if (choice === undefined || step.returns === "pattern") return answer;
  if (!step.passing.includes(choice)) return { ...answer, passes: false };
  const low = Object.entries(role.rubric)
    .map(([criterion, floor]) => ({ criterion, floor, score: scores[criterion] ?? 0 }))
    .filter(({ score, floor }) => score < floor);
  const vetoes = [...low, ...fromEvidence];
  return vetoes.length === 0
    ? { ...answer, passes: true }
    : { ...answer, vetoes, passes: false, said: choice, choice: step.vetoTo };
}

/** The question of a role that has changed nothing, and asks in prose where it could have said that it is blocked. */
export function proseQuestion({ text, choice, tasks }: Answer, role: Role): string | undefined {
  if (choice !== undefined || tasks) return undefined;
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, "").trim();
  // A design may well end in open questions. It is a question to the person only if it is little else.
  const ending = canEdit(role) ? prose.slice(-SHORT_REPLY) : prose.length <= SHORT_REPLY ? prose : "";
  return QUESTION.test(ending) ? text : undefined;
}

/** Why code refused the pass that this answer gave, if it did. */
export function vetoOf({ said, vetoes }: Answer): string | undefined {
  return said === undefined ? undefined : vetoText(vetoes);
}

/** In symbols, so that it reads the same in a prompt, a record and a terminal of any language. */
export function vetoText(vetoes: readonly Veto[]): string {
  return vetoes
    .map((veto) => {
      if ("reason" in veto) return veto.reason;
      return "command" in veto ? `✗ ${veto.command}` : `${veto.criterion} ${veto.score} < ${veto.floor}`;
    })
    .join("; ");
}
