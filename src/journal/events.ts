import * as z from "zod";
import { backupSchema } from "../git/backup.ts";
import { workspaceSchema } from "../git/workspace.ts";
import type { LogFormat } from "../platform/append-log.ts";
import {
  answerSchema,
  checkSchema,
  type concernSchema,
  evidenceSchema,
  stopSchema,
  type taskSchema,
  type vetoSchema,
} from "./results.ts";
import { settingsSchema, startSchema } from "./start.ts";

// The journal's format. Journals of every released version must keep opening: test/fixtures holds one of each.

const [key, name, text, tree] = [z.string(), z.string(), z.string(), z.string()];
const paths = z.array(z.string());
const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
});
const command = z.union([z.string(), z.array(z.string())]);
const variables = z.record(z.string(), z.string()).optional();

const place = z.object({
  key,
  role: z.string(),
  agent: z.string(),
  step: z.string(),
  /** The key of the step's entry, which turns taken side by side share. */
  entry: z.string(),
  round: z.number(),
  task: z.string().optional(),
});

const result = z.object({
  exitCode: z.number(),
  stdout: z.string(),
  stderr: z.string(),
  /** In base64, where the output was not text. */
  bytes: z.object({ stdout: z.string(), stderr: z.string() }).optional(),
});

const committed = z.object({
  branch: z.string(),
  commit: z.string(),
  parent: z.string(),
  /** The tree that git was given, and the one that the hooks made of it. */
  from: tree,
  tree,
});

const attemptResult = z.object({
  status: stopSchema.shape.status,
  /** Its turns have become the run's own. */
  taken: z.boolean(),
  usage,
  turns: z.number(),
  ...evidenceSchema.pick({ tree: true, proven: true, concerns: true }).shape,
});

/** What the person says to the whole team. `about` is the question that it answers. */
const message = z.object({ text, about: z.string().optional() });

/** Those of the environment's that stand in the event. A later process may not have them to know them by. */
const secrets = z.array(z.string()).optional();
/** It was copied from an attempt's journal, with the time that it had there. */
const past = z.boolean().optional();
const kind = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: z.number(), secrets, past, ...shape });

const event = z.discriminatedUnion("type", [
  kind("started", startSchema.shape),
  kind("driven", settingsSchema.shape),
  kind("stopped", stopSchema.shape),
  kind("attempted", { results: z.array(attemptResult), adopted: workspaceSchema.optional() }),
  kind("noted", { text, putBack: z.array(z.string()).optional() }),

  // `tree` is the files that the role is shown, and `heard` how many of the person's messages.
  kind("asked", {
    ...place.shape,
    tree: tree.optional(),
    heard: z.number().optional(),
    acts: z.boolean().optional(),
  }),
  kind("opened", { key, conversation: z.string() }),
  kind("tool-started", { key, id: z.string(), action: z.string(), paths: paths.optional() }),
  kind("tool-finished", { key, id: z.string(), output: z.string() }),
  kind("spent", { key, usage }),
  kind("answered", { key, ...answerSchema.shape }),
  // The answers of this entry no longer stand, and its roles are asked again.
  kind("voided", { key, because: z.enum(["files", "person"]) }),

  kind("blocked", { key, question: z.string() }),
  kind("told", { key, text }),
  kind("approved", { key }),
  kind("corrected", { key, text }),
  // With a `key`, that turn has been given the words at once.
  kind("said", { ...message.shape, key: key.optional() }),

  kind("set-up", { commands: z.array(z.string()) }),
  // `fresh` names the scratch checkout, if they ran in one. There, no checks means that the set-up failed.
  kind("verified", {
    key,
    checks: z.array(checkSchema),
    tree: tree.optional(),
    fresh: z.string().optional(),
    reused: z.boolean().optional(),
  }),
  kind("weighed", { key, ...evidenceSchema.shape }),

  kind("backed-up", backupSchema.shape),
  // Whose the changes up to `tree` are. `outside` ones were made while the run went on, and no role is known to
  // have made them. `imported` are those of the person's that a role's git brought in. `inherited` ones are
  // from before a follow-up began.
  kind("edited", {
    tree,
    inherited: z.boolean().optional(),
    theirs: paths,
    ours: paths,
    outside: paths.optional(),
    imported: paths.optional(),
    ignored: paths.optional(),
  }),
  // Of the byproducts that a role changed, those that the checks then left alone, and those that they wrote again.
  kind("claimed", { work: paths, rewritten: paths }),
  // The person has moved HEAD in a pause, and the run now starts from there. `paths` still differ from that start.
  kind("rebased", { workspace: workspaceSchema, paths }),
  kind("undone", { keptCommit: z.boolean().optional() }),
  kind("byproducts", {
    files: z.array(
      z.object({ path: z.string(), before: z.string().optional(), after: z.string().optional() }),
    ),
    ignored: paths,
  }),
  kind("committed", committed.shape),

  kind("intended", { name, command, cwd: z.string(), idempotent: z.boolean(), variables }),
  kind("completed", { name, ...result.shape }),
  kind("settled", { name, happened: z.boolean() }),
]);

export type JournalEvent = z.infer<typeof event>;
export type Usage = z.infer<typeof usage>;
export type RunStart = z.infer<typeof startSchema>;
export type Settings = z.infer<typeof settingsSchema>;
export type Place = z.infer<typeof place>;
export type Answer = z.infer<typeof answerSchema>;
export type Task = z.infer<typeof taskSchema>;
export type Veto = z.infer<typeof vetoSchema>;
export type CheckResult = z.infer<typeof checkSchema>;
export type Concern = z.infer<typeof concernSchema>;
export type Evidence = z.infer<typeof evidenceSchema>;
export type CommandResult = z.infer<typeof result>;
export type AttemptResult = z.infer<typeof attemptResult>;
export type Committed = z.infer<typeof committed>;
export type Message = z.infer<typeof message>;
export type Stop = z.infer<typeof stopSchema>;

export const JOURNAL_FORMAT: LogFormat<JournalEvent> = { name: "journal", version: 2, entry: event };
