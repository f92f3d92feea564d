// The journal's format. Journals of every released version must keep opening: test/fixtures holds one of each.

import * as z from "zod";
import { checkConfigSchema } from "../../checks/resolve.ts";
import { checkSchema, evidenceSchema } from "../../checks/results.ts";
import { pullTargetSchema } from "../../git/pulls.ts";
import { LANGUAGES } from "../../platform/templates.ts";
import { patternSchema } from "../../teams/patterns/schema.ts";
import { workspaceSchema } from "../../workspace/workspace.ts";
import { migration } from "./migrate.ts";

const [key, name, text, tree, number] = [z.string(), z.string(), z.string(), z.string(), z.number()];
const [optional, flag, texts] = [z.string().optional(), z.boolean().optional(), z.array(z.string())];
const work = z.object({ branch: name, commit: name });

const taskSchema = z.object({ id: text, task: text, after: texts });

const vetoSchema = z.union([
  z.object({ criterion: text, score: number, floor: number }),
  z.object({ command: text }),
  z.object({ reason: text }),
]);

const answerSchema = z.object({
  text: text,
  /** The choice that counts, after any veto. */
  choice: optional,
  /** The role's own choice, when it was vetoed. */
  said: optional,
  vetoes: z.array(vetoSchema),
  /** Whether the choice moves the work forward. */
  passes: flag,
  scores: z.record(text, number).optional(),
  tasks: z.array(taskSchema).optional(),
  /** What the maintainer should know, though it does not block. */
  notes: texts.optional(),
  /** What the role calls the change. */
  title: optional,
});

export const stopSchema = z.object({
  status: z.enum(["passed", "unresolved", "budget", "waiting", "failed", "interrupted"]),
  reason: optional,
  hint: optional,
  /** The flag of the budget that is spent, the key of the step that failed, or the id of the question. */
  subject: optional,
  question: z.object({ kind: z.enum(["plan", "blocked", "route", "in-doubt", "conflict"]), text }).optional(),
  answer: optional,
  files: z.array(z.object({ path: text, added: number, removed: number })),
  /** A git tree of the files as the run left them. */
  tree: optional,
  evidence: evidenceSchema.optional(),
  /** The run's changes as a commit, under --worktree or --pr. */
  work: work.optional(),
  /** For the person alone: what was left out, and why. */
  notices: texts.optional(),
});

/** The run that a follow-up continues. */
const parentSchema = z.object({
  id: name,
  passed: z.boolean(),
  /** The files when the follow-up began, and the commit that it builds on. */
  tree: optional,
  work: work.optional(),
  /** The person has thrown its changes away. */
  isDiscarded: flag,
  /** Turns whose answers still stand, by key. */
  answers: z.record(key, answerSchema),
});

const material = z.object({ from: name, text, veto: optional, kind: z.literal("findings").optional() });

/** All that a run depends on, as it was when the run began. */
export const startSchema = z.object({
  id: text,
  pattern: text,
  request: text,
  language: z.enum(LANGUAGES),
  specs: z.array(patternSchema),
  agents: z.record(text, z.object({ file: text, model: optional })),
  servers: z.record(text, z.looseObject({})),
  ...checkConfigSchema.shape,
  /** The person named a command for this very run, so it counts even if no role changes anything. */
  alwaysVerify: z.boolean(),
  prove: flag,
  strict: flag,
  plan: flag,
  ghAllow: texts.optional(),
  /** For a run of several attempts: how many, where their copies start, and what their branches are called. */
  attempts: z.object({ count: number, commit: text, topic: text }).optional(),
  /** For one of them: its number, from 1. */
  attempt: number.optional(),
  publish: z.enum(["ask", "draft"]),
  /** The work tree in which the run was started, and the record's path from there. */
  origin: text,
  record: text,
  /** The config's folder for records. Only a team with a Scribe writes there. */
  records: optional,
  /** The person's HEAD when the run began. */
  head: optional,
  /** Absent for a team that can neither change nor run anything, and so reads the person's own files. */
  workspace: workspaceSchema.optional(),
  /** The team worked in Copilot's own interface, in the person's files. */
  isSession: flag,
  /** `--worktree`: even work that did not pass ends on a branch. */
  commitsUnresolved: flag,
  /** The branch that a draft targets. Absent for the default one. */
  base: optional,
  /** The commit that `each: diff` compares with. Absent for a review of uncommitted work. */
  reviewBase: optional,
  /** What every role is shown: an issue, a review, a log, an earlier run. Only `findings` are to be acted on. */
  material: z.array(material).optional(),
  /** The title of the issue, the pull request or the draft that the run is about. */
  subject: optional,
  closes: optional,
  /** Why a draft of this run always waits for a person. */
  needsPerson: optional,
  pull: pullTargetSchema.optional(),
  /** The work is on a base that its branch lacks: as a replayed `commit`, or for a pushed branch by a merge. */
  rebased: z.object({ commit: optional, merges: flag }).optional(),
  /** A rebase with no conflict: the checks run, and no role speaks. */
  onlyChecks: flag,
  parent: parentSchema.optional(),
});

/** What `resume` may change. */
export const settingsSchema = z.object({
  maxTurns: number,
  maxTokens: number.optional(),
  timeoutMs: number.optional(),
  turnTimeoutMs: number,
  /** False where the caller deals with the provider's outages itself. */
  waitsForProvider: flag,
  yolo: z.boolean(),
  /** `--sandbox` or `--no-sandbox`. */
  sandbox: flag,
  /** The person has allowed edits and commands for the whole run. */
  allowTools: flag,
  model: optional,
  passed: texts,
  pr: z.boolean(),
  hold: flag,
  title: optional,
  allowFailing: flag,
  allowTestChanges: flag,
  /** A pattern for the branch's name. */
  branch: optional,
  signoff: flag,
  /** From `--setup`. */
  setup: texts.optional(),
});

const usage = z.object({
  inputTokens: number,
  outputTokens: number,
  cachedTokens: number.optional(),
  /** Copilot's AI credits, where it reports them. */
  credits: number.optional(),
});
/** A failure of the provider's that passes with time. */
const outage = z.enum(["rate-limit", "server", "network"]);
const command = z.union([text, texts]);
const variables = z.record(text, text).optional();

const speaker = { role: name, agent: name };
/** `entry` is the key of the step's entry, which turns taken side by side share. */
const place = z.object({ key, ...speaker, step: name, entry: key, round: number, task: optional });
const output = z.object({ stdout: text, stderr: text });
/** `bytes` is in base64, where the output was not text. */
const result = output.extend({ exitCode: number, bytes: output.optional() });
const committed = z.object({
  branch: text,
  commit: text,
  parent: text,
  /** The tree that git was given, and the one that the hooks made of it. */
  from: tree,
  tree,
  /** The message that a hook took, after it had refused ours. */
  reworded: optional,
});

/** The person's files have been given the work up to `tree`. */
const applied = z.object({
  tree,
  /** The folder, in the run's own, that has those files as they were and as they became. */
  backup: optional,
  /** For a team that wrote there itself: the tree before its work, and the files that it changed. */
  inPlace: z.object({ from: tree, paths: texts }).optional(),
});

const words = z.object({ branch: name, title: text, body: text, base: name, into: name }).partial();
export const requestedDraftSchema = words.extend({ flags: texts });
const attemptResult = z.object({
  status: stopSchema.shape.status,
  /** Its turns have become the run's own. */
  taken: z.boolean(),
  usage,
  turns: number,
  ...evidenceSchema.pick({ tree: true, proven: true, concerns: true }).shape,
});

/** What the person says to the whole team. `about` is the question that it answers. */
const message = z.object({ text, about: optional });

/** Those of the environment's that stand in the event. A later process may not have them to know them by. */
const secrets = texts.optional();
/** It was copied from an attempt's journal, with the time that it had there. */
const past = flag;
const wrote = texts.optional();
const trial = { tree: optional, probe: flag, reused: flag, isCached: flag, isRevised: flag, wrote };
const kind = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), at: number, secrets, past, ...shape });

const event = z.discriminatedUnion("type", [
  kind("started", startSchema.shape),
  kind("driven", { ...settingsSchema.shape, sandboxed: flag }),
  // The run waits for one of `jobs` places, and will then be driven with these settings.
  kind("queued", { ...settingsSchema.shape, jobs: number }),
  kind("discarded", {}),
  // The person has corrected the finished work, so no draft of it may be published unseen.
  kind("rejected", {}),
  kind("stopped", stopSchema.shape),
  kind("attempted", { results: z.array(attemptResult), adopted: workspaceSchema.optional() }),
  kind("noted", { text }),

  // `tree` is the files that the role is shown, and `heard` how many of the person's messages.
  kind("asked", { ...place.shape, tree: optional, heard: number.optional(), acts: flag }),
  kind("opened", { key, conversation: text }),
  kind("tool-started", { key, id: text, action: text, paths: texts.optional() }),
  kind("tool-finished", { key, id: text, output: text }),
  kind("spent", { key, usage }),
  // The turn waits for the provider. With no `until` it is the host that waits.
  kind("delayed", { key, fault: outage, until: number.optional(), message: text.optional() }),
  kind("answered", { key, ...answerSchema.shape }),
  // The answers of this entry no longer stand, and its roles are asked again.
  kind("voided", { key, because: z.enum(["files", "person"]) }),
  // The pre-commit hook would not take this tree. The next evidence says so.
  kind("refused", { tree: text, text }),

  kind("blocked", { key, question: text }),
  kind("told", { key, text }),
  kind("approved", { key }),
  kind("corrected", { key, text }),
  // With a `key`, that turn has been given the words at once.
  kind("said", { ...message.shape, key: key.optional() }),

  // `wrote` are the new files that it left in the copy, which are no part of the work.
  kind("set-up", { commands: texts, wrote }),
  // A `probe` is a run on a tree that is neither the base nor the team's. `isRevised` follows further runs.
  kind("verified", { key, checks: z.array(checkSchema), ...trial }),
  kind("weighed", { key, ...evidenceSchema.shape }),

  // The copy's files have become `tree`. `outside` are those that changed while no role was at work, and
  // `conflicts` those that a merge has left to the author. `movedBack` is for a rebase or a switch taken back.
  kind("edited", { tree, movedBack: flag, outside: texts.optional(), conflicts: texts.optional() }),
  // The run goes on from another starting point, or in another copy.
  kind("moved", { workspace: workspaceSchema, delivered: tree.optional() }),
  kind("applied", applied.shape),
  kind("undone", { keptCommit: flag, backup: optional }),
  // A role has run `gh pr create --draft`.
  kind("draft-requested", requestedDraftSchema.shape),
  kind("committed", committed.shape),

  kind("intended", { name, command, cwd: text, idempotent: z.boolean(), variables }),
  kind("completed", { name, ...result.shape }),
  kind("settled", { name, happened: z.boolean() }),
]);

export type JournalEvent = z.infer<typeof event>;
export type Usage = z.infer<typeof usage>;
export type Outage = z.infer<typeof outage>;
export type RunStart = z.infer<typeof startSchema>;
export type Settings = z.infer<typeof settingsSchema>;
export type Place = z.infer<typeof place>;
export type Answer = z.infer<typeof answerSchema>;
export type Task = z.infer<typeof taskSchema>;
export type Veto = z.infer<typeof vetoSchema>;
export type RequestedDraft = z.infer<typeof requestedDraftSchema>;
export type CommandResult = z.infer<typeof result>;
export type AttemptResult = z.infer<typeof attemptResult>;
export type EventOf<Type extends JournalEvent["type"]> = Extract<JournalEvent, { type: Type }>;
export type Committed = z.infer<typeof committed>;
export type Message = z.infer<typeof message>;
export type Stop = z.infer<typeof stopSchema>;
export type Work = z.infer<typeof work>;
export type Material = z.infer<typeof material>;

export const JOURNAL_FORMAT = { name: "journal", version: 3, entry: event, migration };
