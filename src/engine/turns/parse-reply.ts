import * as z from "zod";
import type { Answer } from "../../journal/events.ts";
import { type AskStep, type Role, UNSURE } from "../../patterns/pattern.ts";
import { check } from "../../platform/shape.ts";
import { asListed } from "../../platform/text.ts";
import { blockedOn, splitReply } from "./reply.ts";
import { checkTasks, tasksSchema } from "./tasks.ts";

export type ParsedReply = { answer: Answer } | { blocked: string; prose: string } | { fault: string };

const OUT_OF_TEN = /^\s*(\d+(?:\.\d+)?)\s*(?:(?:\/|out of)\s*10)?\s*$/i;
// Found in the text, since a block may be broken, have lost its fence, or give the key twice.
const STATED_CHOICE = /\bchoice["'”]?\s*:\s*["'“]([^"'”\n]+)/gi;

const score = z.preprocess(
  (value) => (typeof value === "string" && OUT_OF_TEN.test(value) ? Number.parseFloat(value) : value),
  z.number().min(0).max(10),
);
const ignored = z
  .unknown()
  .optional()
  .transform(() => undefined);

/** What a role says at this step, as it said it: no veto is applied. */
export function parseReply(text: string, step: AskStep, role: Role): ParsedReply {
  if (text.trim() === "") return { fault: "The reply is empty." };
  const { prose, data, earlier } = splitReply(text);
  const blocked = blockedOn(data, prose);
  if (blocked) return { blocked, prose };

  const choices = [...step.choices.keys(), ...(step.returns === "pattern" ? [UNSURE] : [])];
  const criteria = Object.keys(role.rubric);
  if (choices.length === 0 && criteria.length === 0 && !step.returns)
    return { answer: { text: text.trim(), vetoes: [] } };
  if (data === undefined) return { fault: "There is no fenced json block that holds valid JSON." };

  const schema = objectInAnyCase({
    choice: choices.length > 0 ? z.preprocess((word) => asChoice(word, choices), z.enum(choices)) : ignored,
    scores:
      criteria.length > 0
        ? objectInAnyCase(Object.fromEntries(criteria.map((name) => [name, score])))
        : ignored,
    tasks: step.returns === "tasks" ? tasksSchema : ignored,
  });
  const result = check(schema, data);
  if (result.errors) {
    const faults = result.errors.slice(0, 5).map(({ message, fix }) => `${message} ${fix}`);
    return { fault: faults.join(" ") };
  }
  const { choice, scores, tasks } = result.value;
  const fault = tasks && checkTasks(tasks);
  if (fault) return { fault };

  // A role may think again and hold work back. It may not let work through by an example or a quotation.
  if (choice !== undefined && step.passing.includes(choice)) {
    const stated = [...text.matchAll(STATED_CHOICE)].map(([, word]) => asChoice(word, choices));
    const others = earlier.flatMap((block) => schema.safeParse(block).data ?? []);
    const disagrees =
      choices.some((other) => other !== choice && stated.includes(other)) ||
      others.some(
        (other) =>
          other.choice !== choice || criteria.some((name) => other.scores?.[name] !== scores?.[name]),
      ) ||
      earlier.some((block) => blockedOn(block));
    if (disagrees) return { fault: "It holds verdicts that disagree. Give the one that you mean." };
  }
  return { answer: { text: prose, choice, scores, tasks, vetoes: [] } };
}

function asChoice(word: unknown, list: readonly string[]): unknown {
  return typeof word === "string" || typeof word === "number" ? asListed(String(word).trim(), list) : word;
}

function objectInAnyCase<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  return z.preprocess((value) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
    const entries = Object.entries(value).map(([key, each]) => [asChoice(key, Object.keys(shape)), each]);
    const renamed = Object.fromEntries(entries);
    return Object.keys(renamed).length === entries.length ? renamed : value;
  }, z.object(shape));
}
