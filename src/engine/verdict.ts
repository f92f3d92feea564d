import * as z from "zod";
import type { Answer, CheckResult, Veto } from "../journal/events.ts";
import { type AskStep, type Role, UNSURE } from "../patterns/pattern.ts";
import { check } from "../platform/shape.ts";
import { splitReply } from "./reply.ts";
import { checkTasks, tasksSchema } from "./tasks.ts";

export type ParsedReply = { answer: Answer } | { blocked: string } | { fault: string };

const blocked = z.object({ blocked: z.string().trim().min(1) });

/** What a role's reply comes to at this step. A pass stands only if no floor and no check speaks against it. */
export function readReply(
  text: string,
  step: AskStep,
  role: Role,
  checks: readonly CheckResult[],
): ParsedReply {
  const { prose, data } = splitReply(text);
  const stuck = blocked.safeParse(data);
  if (stuck.success) return stuck.data;

  const choices = [...step.choices.keys(), ...(step.returns === "pattern" ? [UNSURE] : [])];
  const criteria = Object.keys(role.rubric);
  if (choices.length === 0 && criteria.length === 0 && !step.returns)
    return { answer: { text: text.trim(), vetoes: [] } };
  if (data === undefined) return { fault: "There is no fenced json block that holds valid JSON." };

  const ignored = z
    .unknown()
    .optional()
    .transform(() => undefined);
  const score = z.number().min(0).max(10);
  const asListed = (word: unknown): unknown =>
    choices.find((choice) => choice.toLowerCase() === String(word).toLowerCase()) ?? word;
  const result = check(
    z.object({
      choice: choices.length > 0 ? z.preprocess(asListed, z.enum(choices)) : ignored,
      scores:
        criteria.length > 0 ? z.object(Object.fromEntries(criteria.map((name) => [name, score]))) : ignored,
      tasks: step.returns === "tasks" ? tasksSchema : ignored,
    }),
    data,
  );
  if (result.errors)
    return {
      fault: result.errors
        .slice(0, 5)
        .map(({ message, fix }) => `${message} ${fix}`)
        .join(" "),
    };
  const { choice, scores, tasks } = result.value;
  const fault = tasks && checkTasks(tasks);
  if (fault) return { fault };

  const answer: Answer = { text: prose, choice, scores, tasks, vetoes: [] };
  if (choice === undefined || step.returns === "pattern" || !step.passing.includes(choice)) return { answer };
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
