import * as z from "zod";
import { workspaceSchema } from "../git/workspace.ts";
import { patternSchema } from "../patterns/schema.ts";
import type { LogFormat } from "../platform/append-log.ts";
import { LANGUAGES } from "../platform/templates.ts";

// The journal's format. Journals of every released version must keep opening: test/fixtures holds one.

const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
});
const task = z.object({ id: z.string(), task: z.string(), after: z.array(z.string()) });
const command = z.union([z.string(), z.array(z.string())]);
const check = z.object({ command: z.string(), exitCode: z.number(), output: z.string() });
const veto = z.union([
  z.object({ criterion: z.string(), score: z.number(), floor: z.number() }),
  z.object({ command: z.string() }),
]);

/** All that a run depends on, as it was when the run began. */
const start = z.object({
  id: z.string(),
  pattern: z.string(),
  request: z.string(),
  language: z.enum(LANGUAGES),
  specs: z.array(patternSchema),
  agents: z.record(z.string(), z.object({ file: z.string(), model: z.string().optional() })),
  servers: z.record(z.string(), z.looseObject({})),
  verify: z.array(z.string()),
  /** The person named a command for this very run, so it counts even if no role changes anything. */
  alwaysVerify: z.boolean(),
  publish: z.enum(["ask", "draft"]),
  /** The work tree in which the run was started, and the record's path from there. */
  origin: z.string(),
  record: z.string(),
  workspace: workspaceSchema,
});

/** What `resume` may change. */
const settings = z.object({
  maxTurns: z.number(),
  maxTokens: z.number().optional(),
  timeoutMs: z.number().optional(),
  turnTimeoutMs: z.number(),
  yolo: z.boolean(),
  model: z.string().optional(),
  passed: z.array(z.string()),
  pr: z.boolean(),
});

const place = z.object({
  key: z.string(),
  role: z.string(),
  agent: z.string(),
  step: z.string(),
  /** The key of the step's entry, which turns taken side by side share. */
  entry: z.string(),
  round: z.number(),
  task: z.string().optional(),
});

const answer = z.object({
  text: z.string(),
  /** The choice that counts, after any veto. */
  choice: z.string().optional(),
  /** The role's own choice, when it was vetoed. */
  said: z.string().optional(),
  vetoes: z.array(veto),
  scores: z.record(z.string(), z.number()).optional(),
  tasks: z.array(task).optional(),
});

const result = z.object({ exitCode: z.number(), stdout: z.string(), stderr: z.string() });

const stop = z.object({
  status: z.enum(["passed", "unresolved", "budget", "waiting", "failed", "interrupted"]),
  reason: z.string().optional(),
  hint: z.string().optional(),
  /** The flag of the budget that is spent, or the key of the step that failed. */
  subject: z.string().optional(),
  answer: z.string().optional(),
  files: z.array(z.object({ path: z.string(), added: z.number(), removed: z.number() })),
  /** A git tree of the files as the run left them. */
  tree: z.string().optional(),
  /** The run's changes as a commit, under --worktree or --pr. */
  work: z.object({ branch: z.string(), commit: z.string() }).optional(),
});

/** At a resume: the files as they stand, those that the person has changed in any pause, and the run's own. */
const edited = z.object({ tree: z.string(), theirs: z.array(z.string()), ours: z.array(z.string()) });

/** Those of the environment's that stand in the event. A later process may not have them to know them by. */
const secrets = z.array(z.string()).optional();
const variables = z.record(z.string(), z.string()).optional();
const key = z.string();
const name = z.string();
const kind = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: z.number(), secrets, ...shape });

const event = z.discriminatedUnion("type", [
  kind("started", start.shape),
  kind("driven", settings.shape),
  kind("edited", edited.shape),
  kind("asked", place.shape),
  kind("opened", { key, conversation: z.string() }),
  kind("tool-started", { key, id: z.string(), action: z.string() }),
  kind("tool-finished", { key, id: z.string(), output: z.string() }),
  kind("spent", { key, usage }),
  kind("answered", { key, ...answer.shape }),
  kind("blocked", { key, question: z.string() }),
  kind("told", { key, text: z.string() }),
  kind("verified", { key, checks: z.array(check) }),
  kind("intended", { name, command, cwd: z.string(), idempotent: z.boolean(), variables }),
  kind("completed", { name, ...result.shape }),
  kind("settled", { name, happened: z.boolean() }),
  kind("stopped", stop.shape),
]);

export type JournalEvent = z.infer<typeof event>;
export type Usage = z.infer<typeof usage>;
export type RunStart = z.infer<typeof start>;
export type Settings = z.infer<typeof settings>;
export type Place = z.infer<typeof place>;
export type Answer = z.infer<typeof answer>;
export type Task = z.infer<typeof task>;
export type Veto = z.infer<typeof veto>;
export type CheckResult = z.infer<typeof check>;
export type Command = z.infer<typeof command>;
export type CommandResult = z.infer<typeof result>;
export type Edited = z.infer<typeof edited>;
export type Stop = z.infer<typeof stop>;

export const JOURNAL_FORMAT: LogFormat<JournalEvent> = { name: "journal", version: 1, entry: event };
