import * as z from "zod";
import type { Answer } from "../journal/events.ts";
import { type AskStep, type Role, UNSURE } from "../patterns/pattern.ts";
import { check } from "../platform/shape.ts";
import { splitReply } from "./reply.ts";
import { checkTasks, tasksSchema } from "./tasks.ts";

export type ParsedReply = { answer: Answer } | { blocked: string } | { fault: string };

const blocked = z.object({ blocked: z.string().trim().min(1) });

/** What a role says at this step, as it said it: no veto is applied. */
export function parseReply(text: string, step: AskStep, role: Role): ParsedReply {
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
  return { answer: { text: prose, choice, scores, tasks, vetoes: [] } };
}
