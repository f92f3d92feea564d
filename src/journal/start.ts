import * as z from "zod";
import { checkConfigSchema } from "../checks/resolve.ts";
import { pullTargetSchema } from "../git/pull-target.ts";
import { patternSchema } from "../patterns/schema.ts";
import { LANGUAGES } from "../platform/templates.ts";
import { workspaceSchema } from "../workspace/workspace.ts";
import { answerSchema } from "./results.ts";

const texts = z.array(z.string()).optional();

/** All that a run depends on, as it was when the run began. */
export const startSchema = z.object({
  id: z.string(),
  pattern: z.string(),
  request: z.string(),
  language: z.enum(LANGUAGES),
  specs: z.array(patternSchema),
  agents: z.record(z.string(), z.object({ file: z.string(), model: z.string().optional() })),
  servers: z.record(z.string(), z.looseObject({})),
  ...checkConfigSchema.shape,
  /** The person named a command for this very run, so it counts even if no role changes anything. */
  alwaysVerify: z.boolean(),

  prove: z.boolean().optional(),
  plan: z.boolean().optional(),
  ghAllow: texts,
  /** For a run of several attempts: how many, where their copies start, and what their branches are called. */
  attempts: z.object({ count: z.number(), commit: z.string(), topic: z.string() }).optional(),
  /** For one of them: its number, from 1. */
  attempt: z.number().optional(),
  publish: z.enum(["ask", "draft"]),
  /** The work tree in which the run was started, and the record's path from there. */
  origin: z.string(),
  record: z.string(),
  /** The person's HEAD when the run began. */
  head: z.string().optional(),
  /** Absent for a team that can neither change nor run anything, and so reads the person's own files. */
  workspace: workspaceSchema.optional(),
  /** The team worked in Copilot's own interface, in the person's files. */
  isSession: z.boolean().optional(),
  /** `--worktree`: even work that did not pass ends on a branch. */
  commitsUnresolved: z.boolean().optional(),
  /** The branch that a draft targets. Absent for the default one. */
  base: z.string().optional(),
  /** The commit that `each: diff` compares with. Absent for a review of uncommitted work. */
  reviewBase: z.string().optional(),
  /** What every role is shown: an issue, a review, a log, an earlier run. Only `findings` are to be acted on. */
  material: z
    .array(
      z.object({
        from: z.string(),
        text: z.string(),
        veto: z.string().optional(),
        kind: z.literal("findings").optional(),
      }),
    )
    .optional(),
  /** The title of the issue, the pull request or the draft that the run is about. */
  subject: z.string().optional(),
  closes: z.string().optional(),
  /** Why a draft of this run always waits for a person. */
  needsPerson: z.string().optional(),
  pull: pullTargetSchema.optional(),
  /** The work has been moved onto a base that its branch does not have yet. */
  rebased: z
    .object({
      /** The branch's commits on that base, where git could replay them. */
      commit: z.string().optional(),
      /** The branch has been pushed, so the base is merged into it. */
      merges: z.boolean().optional(),
    })
    .optional(),
  /** A rebase with no conflict: the checks run, and no role speaks. */
  onlyChecks: z.boolean().optional(),
  /** The run that this one continues. */
  parent: z
    .object({
      id: z.string(),
      passed: z.boolean(),
      /** The files when this run began, and the commit that it builds on. */
      tree: z.string().optional(),
      work: z.object({ branch: z.string(), commit: z.string() }).optional(),
      /** The person has thrown its changes away. */
      isDiscarded: z.boolean().optional(),
      /** Turns whose answers still stand, by key. */
      answers: z.record(z.string(), answerSchema),
    })
    .optional(),
});

/** What `resume` may change. */
export const settingsSchema = z.object({
  maxTurns: z.number(),
  maxTokens: z.number().optional(),
  timeoutMs: z.number().optional(),
  turnTimeoutMs: z.number(),
  /** False where the caller deals with the provider's outages itself. */
  waitsForProvider: z.boolean().optional(),
  yolo: z.boolean(),
  /** The person has allowed edits and commands for the whole run. */
  allowTools: z.boolean().optional(),
  model: z.string().optional(),
  passed: z.array(z.string()),
  pr: z.boolean(),
  hold: z.boolean().optional(),
  title: z.string().optional(),
  allowFailing: z.boolean().optional(),
  allowTestChanges: z.boolean().optional(),
  /** A pattern for the branch's name. */
  branch: z.string().optional(),
  signoff: z.boolean().optional(),
  /** From `--setup`. */
  setup: texts,
});
