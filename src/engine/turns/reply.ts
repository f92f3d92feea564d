// Turns a role's reply into the answer that counts.

import { jsonrepair } from "jsonrepair";
import * as z from "zod";
import { toArray } from "../../platform/collections.ts";
import { orUndefined } from "../../platform/errors.ts";
import { type CodeBlock, codeBlocks } from "../../platform/markdown.ts";
import { check } from "../../platform/schema.ts";
import { asListed } from "../../platform/spelling.ts";
import { joinParts, normalize, parseJson } from "../../platform/text.ts";
import { findCycle } from "../../teams/patterns/flow.ts";
import { type AskStep, canEdit, type Role, UNSURE } from "../../teams/patterns/pattern.ts";
import { LIMITS } from "../../teams/patterns/schema.ts";
import type { Answer, Task, Veto } from "../journal/events.ts";

export interface ReplyParts {
  /** The text without its last json block. */
  prose: string;
  /** Undefined when there is no block, or it is not JSON. */
  data?: unknown;
  /** What the json blocks before that one hold. */
  earlier: unknown[];
}

const REPLY_KEY = /[{,\n]\s*["'“]?(choice|scores|tasks|blocked|proposals)["'”]?\s*:/i;
const NOTHING =
  /^(none|no|nothing|null|nil|false|n\/?a|not blocked|no blockers?|없음|없습니다|해당 없음|아니[오요])?$/iu;

/** Takes a reply apart. The last json block is its data, and one shown inside another block is none. */
export function splitReply(text: string): ReplyParts {
  const lines = normalize(text).split("\n");
  const blocks = jsonBlocks(normalize(text));
  // A block that was cut off is still the last word. An earlier one must not stand in for it.
  const last = blocks.at(-1);
  if (!last) return { prose: text.trim(), earlier: [] };

  const parsed = blocks.map(
    ({ body, isClosed }) => parseJson(body) ?? (isClosed ? repairJson(body) : undefined),
  );
  const prose = lines.toSpliced(last.from, last.to - last.from + 1).join("\n");
  return { prose: prose.trim(), data: parsed.at(-1), earlier: parsed.slice(0, -1) };
}

/** The same text, in which no block counts as a reply's data any more. */
export function disarmBlocks(text: string): string {
  const lines = normalize(text).split("\n");
  for (const { from, body } of jsonBlocks(normalize(text)))
    if (REPLY_KEY.test(body)) lines[from] = (lines[from] ?? "").replace(/([`~]+).*/, "$1text");

  return lines.join("\n");
}

/** What a block's `blocked` asks of a person. Models also fill the key in to say that they are not blocked. */
export function blockedOn(data: unknown, prose = ""): string | undefined {
  const value = typeof data === "object" && data !== null && "blocked" in data ? data.blocked : undefined;
  if (value === true || /^(true|yes)$/i.test(String(value))) return prose || "It gave no reason.";
  const isNothing = (text: string): boolean =>
    NOTHING.test(text.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, ""));
  const needs = [value]
    .flat()
    .map((need) => (typeof need === "object" && need !== null ? Object.values(need).join(": ") : need))
    .flatMap((need) => (typeof need === "string" && !isNothing(need) ? [need.trim()] : []));
  return needs.length > 0 ? needs.join("\n") : undefined;
}

function jsonBlocks(text: string): CodeBlock[] {
  return codeBlocks(text).filter(({ language, body, isClosed }) => {
    if (language !== "") return /^json[c5]?$/i.test(language);
    // A bare fence holds a log or some code as often as a reply.
    return body.trimStart().startsWith("{") && (REPLY_KEY.test(body) || !isClosed);
  });
}

// jsonrepair also completes a text that was cut off, fills gaps with null and drops an ellipsis. Those are guesses.
const MARKS_OF_A_GUESS = ["}", "]", "null", "..."];

/** Forgives slips of syntax, such as a trailing comma or single quotes. Undefined if that would take a guess. */
function repairJson(text: string): unknown {
  const withScores = text.replace(/(:\s*)(\d+(?:\.\d+)?\s*\/\s*\d+)(?=\s*[,}\n])/g, '$1"$2"');
  const repaired = orUndefined(() => jsonrepair(withScores)) ?? "";
  const isGuess = MARKS_OF_A_GUESS.some((mark) => repaired.split(mark).length !== text.split(mark).length);
  return isGuess ? undefined : parseJson(repaired);
}

/** A question mark that ends a sentence, unlike those in a URL or in code. */
export const QUESTION = /[?？][*_"'”)]*(\s|$)/;

export type ParsedReply = { answer: Answer } | { blocked: string; prose: string } | { fault: string };

const OUT_OF_TEN = /^\s*(\d+(?:\.\d+)?)\s*(?:(?:\/|out of)\s*10)?\s*$/i;
// Found in the text, since a block may be broken, have lost its fence, or give the key twice.
const STATED_CHOICE = /\bchoice["'”]?\s*:\s*["'“]([^"'”\n]+)/gi;

const score = z.preprocess(
  (value) => (typeof value === "string" && OUT_OF_TEN.test(value) ? Number.parseFloat(value) : value),
  z.number().min(0).max(10),
);
// Notes of another shape are not worth a repair.
const notesSchema = z
  .preprocess(toArray, z.array(z.string().trim().min(1)).min(1))
  .optional()
  .catch(undefined);
const ignored = z.undefined().optional().catch(undefined);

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

  const rubric = objectInAnyCase(Object.fromEntries(criteria.map((name) => [name, score])));
  const schema = objectInAnyCase({
    choice: choices.length > 0 ? z.preprocess((word) => asChoice(word, choices), z.enum(choices)) : ignored,
    scores: criteria.length > 0 ? rubric : ignored,
    tasks: step.returns === "tasks" ? tasksSchema : ignored,
    notes: notesSchema,
  });
  const result = check(schema, data);
  const faults = result.errors?.slice(0, 5).map(({ message, fix }) => `${message} ${fix}`);
  if (result.errors) return { fault: joinParts(faults ?? [], " ") };
  const { choice, scores, tasks, notes } = result.value;
  const fault = tasks && checkTasks(tasks);
  if (fault) return { fault };

  // A role may think again and hold work back. It may not let work through by an example or a quotation.
  if (choice !== undefined && step.passing.includes(choice)) {
    const stated = [...text.matchAll(STATED_CHOICE)].map(([, word]) => asChoice(word, choices));
    const others = earlier.flatMap((block) => schema.safeParse(block).data ?? []);
    const differs = (other: typeof result.value): boolean =>
      other.choice !== choice || criteria.some((name) => other.scores?.[name] !== scores?.[name]);
    const statesOther = choices.some((other) => other !== choice && stated.includes(other));
    const disagrees = statesOther || others.some(differs) || earlier.some((block) => blockedOn(block));
    if (disagrees) return { fault: "It holds verdicts that disagree. Give the one that you mean." };
  }
  return { answer: { text: prose, choice, scores, tasks, notes, vetoes: [] } };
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

// An id becomes part of a turn's key.
const idText = z.string().regex(/^[^/#\p{Cc}]{1,80}$/u, "Use up to 80 characters, without / or #");
const id = z.union([z.string().trim(), z.number().transform(String)]).pipe(idText);
// Models write null for no task, and a bare id for one.
const after = z.preprocess((value) => (value === "" ? [] : [value ?? []].flat()), z.array(id)).default([]);
const task = z.object({ id, task: z.string().trim().min(1), after });
const tasksSchema: z.ZodType<Task[]> = z.array(task).min(1).max(LIMITS.tasks);

/** What keeps the tasks from having an order, if anything. */
function checkTasks(tasks: readonly Task[]): string | undefined {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const twin = tasks.find((task) => byId.get(task.id) !== task);
  if (twin) return `Two tasks have the id "${twin.id}".`;
  for (const { id, after } of tasks) {
    const stray = after.find((other) => !byId.has(other));
    if (stray !== undefined) return `Task "${id}" comes after "${stray}", which is no task's id.`;
  }
  const cycle = findCycle([...byId.keys()], (each) => byId.get(each)?.after ?? []);
  return cycle && `The tasks wait for each other in a cycle: ${cycle.join(" → ")}.`;
}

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
  if (vetoes.length === 0) return { ...answer, passes: true };
  return { ...answer, vetoes, passes: false, said: choice, choice: step.vetoTo };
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
export function findVeto({ said, vetoes }: Answer): string | undefined {
  return said === undefined ? undefined : vetoText(vetoes);
}

/** In symbols, so that it reads the same in a prompt, a record and a terminal of any language. */
export function vetoText(vetoes: readonly Veto[]): string {
  const texts = vetoes.map((veto) => {
    if ("reason" in veto) return veto.reason;
    return "command" in veto ? `✗ ${veto.command}` : `${veto.criterion} ${veto.score} < ${veto.floor}`;
  });
  return texts.join("; ");
}
