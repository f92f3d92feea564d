// The review queue as it is stored.

import { randomBytes } from "node:crypto";
import * as z from "zod";
import { branchNameSchema, commitIdSchema, pullTargetSchema, repoNameSchema } from "../git/pulls.ts";
import type { LogFormat } from "../platform/append-log.ts";

export const QUEUE_FILE = "review.jsonl";

export const ISSUE_ACTIONS = ["add_label", "set_type", "add_field", "add_assignee", "close_issue"] as const;
export const ACTIONS = [...ISSUE_ACTIONS, "open_draft_pr"] as const;

/** The workflow hands an issue labelled `agent:<pattern>` to that team. */
export const TEAM_LABEL = "agent:";

/** From least to most sure. */
export const CONFIDENCES = ["low", "medium", "high"] as const;

export const STATES = [
  "pending",
  /** Carried out by policy. No person has judged it. */
  "applied",
  /** A person had it carried out, or confirmed it afterwards. */
  "approved",
  "dismissed",
  /** A later proposal for the same branch or issue took its place. */
  "replaced",
  /** Its branch or issue changed before it was carried out. */
  "invalidated",
  "undone",
  /** Somebody took it back on GitHub. */
  "reverted",
] as const;

export type IssueAction = (typeof ISSUE_ACTIONS)[number];
export type Action = (typeof ACTIONS)[number];
export type Confidence = (typeof CONFIDENCES)[number];
export type State = (typeof STATES)[number];

// A queue can arrive from another machine, so whatever reaches a command line or a URL has a strict shape.
const id = z.string().regex(/^[0-9a-f]{10}$/);
const at = z.iso.datetime();
const tokens = z.number().nonnegative();

const issueReference = z.string().regex(/^([\w-]+\/[\w.-]+)?#\d+$/);

/** A request to publish one commit as a draft pull request. */
const draft = z.object({
  type: z.literal("drafted"),
  id,
  at,
  branch: branchNameSchema,
  commit: commitIdSchema,
  /** Absent for the repository's default branch. */
  base: branchNameSchema.optional(),
  title: z.string(),
  body: z.string(),
  /** Further flags for `gh pr create`. */
  flags: z.array(z.string().regex(/^--(label|assignee|reviewer|milestone|project)=|^--no-maintainer-edit$/)),
  /** The repository that `--repo` named. */
  into: z.string().optional(),
  /** The id of the run or launch that asked. */
  launch: z.string().optional(),
  /** It came in a bundle, so there is no local branch to compare it with. */
  imported: z.boolean().optional(),
  /** What the run's evidence leaves in doubt. */
  concerns: z.array(z.object({ code: z.string(), message: z.string() })).optional(),
  /** The commit that its run has passed. Absent if the run did not pass, or never checked it. */
  passed: commitIdSchema.optional(),
  /** Why it waits for a person under every policy. */
  needsPerson: z.string().optional(),
  /** The commit at which the run began. */
  startedFrom: commitIdSchema.optional(),
  /** Those of its commits that were the person's, and not on the remote, when it was queued. */
  ownCommits: z.array(commitIdSchema).optional(),
  /** The issue that the last line of its body closes. */
  closes: issueReference.optional(),
  /** Its base is not the default branch, so that line only refers to the issue. */
  staysOpen: z.boolean().optional(),
  /** The commit that its body was written about, when it has been queued again for another. */
  describes: commitIdSchema.optional(),
  /** The pull request that it adds to, in place of opening one. */
  pull: pullTargetSchema.optional(),
});

const proposal = z.object({
  id,
  action: z.enum(ISSUE_ACTIONS),
  /** The label, type, field value, login or reason for closing. */
  value: z.union([z.string(), z.number()]),
  field: z.object({ id: z.int(), name: z.string() }).optional(),
  /** The issue that a duplicate repeats. */
  duplicateOf: z.int().positive().optional(),
  rationale: z.string(),
  confidence: z.enum(CONFIDENCES).optional(),
  /** The role itself asks for a person. */
  suggest: z.boolean().optional(),
});

/** One look at one issue, with all that came of it. It is one line, so a kill cannot leave half of it. */
const reading = z.object({
  type: z.literal("read"),
  id,
  at,
  repo: repoNameSchema,
  issue: z.int().positive(),
  title: z.string(),
  /** The issue as it was: see issues/facts.ts. */
  seen: z.record(z.string(), z.union([z.string(), z.number()])),
  tokens,
  proposals: z.array(proposal),
  /** Comments by people without write access were read too. */
  anyAuthor: z.boolean().optional(),
  /** From a dry run: remembered so that it is paid for once, but not queued. */
  preview: z.boolean().optional(),
});

const amendment = draft
  .pick({ title: true, body: true, concerns: true, passed: true, needsPerson: true })
  .partial();
const event = z.discriminatedUnion("type", [
  draft,
  reading,
  // What has become known of a draft since it was queued.
  amendment.extend({ type: z.literal("amended"), id, at }),
  // Written before GitHub is changed. After a kill, it tells our own change from somebody else's.
  z.object({ type: z.literal("started"), id, at }),
  z.object({ type: z.literal("settled"), id, at, state: z.enum(STATES), note: z.string().optional() }),
  // Tokens that bought no usable reply.
  z.object({ type: z.literal("wasted"), id, at, tokens }),
  // Everything carried out in `repo` before `at` has been compared with GitHub.
  z.object({ type: z.literal("checked"), at, repo: repoNameSchema }),
]);

export type Draft = z.infer<typeof draft>;
export type Proposal = z.infer<typeof proposal>;
export type Reading = z.infer<typeof reading>;
export type QueueEvent = z.infer<typeof event>;

export const QUEUE_FORMAT: LogFormat<QueueEvent> = { name: "review queue", version: 1, entry: event };

/** Random, not counted, so that queues from several machines can be merged. */
export function newId(): string {
  return randomBytes(5).toString("hex");
}

export function now(): string {
  return new Date().toISOString();
}
