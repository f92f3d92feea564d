import type { CheckResult, Veto } from "../journal/events.ts";
import type { AskStep, Role } from "../patterns/pattern.ts";
import { type ParsedReply, parseReply } from "./parse-reply.ts";

export type { ParsedReply };

/** What a role's reply comes to at this step. A pass stands only if no floor and no check speaks against it. */
export function readReply(
  text: string,
  step: AskStep,
  role: Role,
  checks: readonly CheckResult[],
): ParsedReply {
  const parsed = parseReply(text, step, role);
  if (!("answer" in parsed)) return parsed;
  const { answer } = parsed;
  const { choice, scores } = answer;
  if (choice === undefined || step.returns === "pattern" || !step.passing.includes(choice)) return parsed;
  const vetoes = vetoesOf(role, scores ?? {}, checks);
  return {
    answer: vetoes.length === 0 ? answer : { ...answer, vetoes, said: choice, choice: step.vetoTo },
  };
}

function vetoesOf(role: Role, scores: Record<string, number>, checks: readonly CheckResult[]): Veto[] {
  const low = Object.entries(role.rubric)
    .map(([criterion, floor]) => ({ criterion, floor, score: scores[criterion] ?? 0 }))
    .filter(({ score, floor }) => score < floor);
  return [...low, ...checks.filter(({ exitCode }) => exitCode !== 0).map(({ command }) => ({ command }))];
}

/** In symbols, so that it reads the same in a prompt, a record and a terminal of any language. */
export function vetoText(vetoes: readonly Veto[]): string {
  return vetoes
    .map((veto) =>
      "command" in veto ? `✗ ${veto.command}` : `${veto.criterion} ${veto.score} < ${veto.floor}`,
    )
    .join("; ");
}
