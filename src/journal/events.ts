import * as z from "zod";
import { checkSchema, evidenceSchema } from "../checks/results.ts";
import type { LogFormat } from "../platform/append-log.ts";
import { workspaceSchema } from "../workspace/workspace.ts";
import { migration } from "./migrate.ts";
import { answerSchema, stopSchema, type taskSchema, type vetoSchema } from "./results.ts";
import { settingsSchema, startSchema } from "./start.ts";

// The journal's format. Journals of every released version must keep opening: test/fixtures holds one of each.

const [key, name, text, tree] = [z.string(), z.string(), z.string(), z.string()];
const paths = z.array(z.string());
const usage = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number().optional(),
  /** Copilot's AI credits, where it reports them. */
  credits: z.number().optional(),
});
/** A failure of the provider's that passes with time. */
const outage = z.enum(["rate-limit", "server", "network"]);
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
  /** The message that a hook took, after it had refused ours. */
  reworded: z.string().optional(),
});

/** The person's files have been given the work up to `tree`. */
const applied = z.object({
  tree,
  /** The folder, in the run's own, that has those files as they were and as they became. */
  backup: z.string().optional(),
  /** For a team that wrote there itself: the tree before its work, and the files that it changed. */
  inPlace: z.object({ from: tree, paths }).optional(),
});

const requestedDraft = z.object({
  branch: z.string().optional(),
  title: z.string().optional(),
  body: z.string().optional(),
  base: z.string().optional(),
  into: z.string().optional(),
  flags: z.array(z.string()),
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
  // The run waits for one of `jobs` places, and will then be driven with these settings.
  kind("queued", { ...settingsSchema.shape, jobs: z.number() }),
  kind("discarded", {}),
  // The person has corrected the finished work, so no draft of it may be published unseen.
  kind("rejected", {}),
  kind("stopped", stopSchema.shape),
  kind("attempted", { results: z.array(attemptResult), adopted: workspaceSchema.optional() }),
  kind("noted", { text }),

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
  // The turn waits for the provider. With no `until` it is the host that waits.
  kind("delayed", { key, fault: outage, until: z.number().optional(), message: text.optional() }),
  kind("answered", { key, ...answerSchema.shape }),
  // The answers of this entry no longer stand, and its roles are asked again.
  kind("voided", { key, because: z.enum(["files", "person"]) }),

  kind("blocked", { key, question: z.string() }),
  kind("told", { key, text }),
  kind("approved", { key }),
  kind("corrected", { key, text }),
  // With a `key`, that turn has been given the words at once.
  kind("said", { ...message.shape, key: key.optional() }),

  // `wrote` are the new files that it left in the copy, which are no part of the work.
  kind("set-up", { commands: z.array(z.string()), wrote: paths.optional() }),
  // A `probe` is a run on a tree that is neither the base nor the team's.
  kind("verified", {
    key,
    checks: z.array(checkSchema),
    tree: tree.optional(),
    probe: z.boolean().optional(),
    reused: z.boolean().optional(),
    /** Further runs have changed what stands for this key. */
    isRevised: z.boolean().optional(),
    wrote: paths.optional(),
  }),
  kind("weighed", { key, ...evidenceSchema.shape }),

  // The copy's files have become `tree`. `outside` are those that changed while no role was at work, and
  // `conflicts` those that a merge has left to the author. `movedBack` is for a rebase or a switch taken back.
  kind("edited", {
    tree,
    movedBack: z.boolean().optional(),
    outside: paths.optional(),
    conflicts: paths.optional(),
  }),
  // The run goes on from another starting point, or in another copy.
  kind("moved", { workspace: workspaceSchema, delivered: tree.optional() }),
  kind("applied", applied.shape),
  kind("undone", { keptCommit: z.boolean().optional(), backup: z.string().optional() }),
  // A role has run `gh pr create --draft`.
  kind("draft-requested", requestedDraft.shape),
  kind("committed", committed.shape),

  kind("intended", { name, command, cwd: z.string(), idempotent: z.boolean(), variables }),
  kind("completed", { name, ...result.shape }),
  kind("settled", { name, happened: z.boolean() }),
]);

export { usage as usageSchema };
export type JournalEvent = z.infer<typeof event>;
export type Usage = z.infer<typeof usage>;
export type Outage = z.infer<typeof outage>;
export type RunStart = z.infer<typeof startSchema>;
export type Settings = z.infer<typeof settingsSchema>;
export type Place = z.infer<typeof place>;
export type Answer = z.infer<typeof answerSchema>;
export type Task = z.infer<typeof taskSchema>;
export type Veto = z.infer<typeof vetoSchema>;
export type RequestedDraft = z.infer<typeof requestedDraft>;
export type CommandResult = z.infer<typeof result>;
export type AttemptResult = z.infer<typeof attemptResult>;
export type Applied = z.infer<typeof applied>;
export type Committed = z.infer<typeof committed>;
export type Message = z.infer<typeof message>;
export type Stop = z.infer<typeof stopSchema>;

export const JOURNAL_FORMAT: LogFormat<JournalEvent> = {
  name: "journal",
  version: 3,
  entry: event,
  migration,
};
