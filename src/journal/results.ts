import * as z from "zod";
import { evidenceSchema } from "../checks/results.ts";

// What turns, checks and runs come to, as the journal stores it.

export const taskSchema = z.object({ id: z.string(), task: z.string(), after: z.array(z.string()) });

export const vetoSchema = z.union([
  z.object({ criterion: z.string(), score: z.number(), floor: z.number() }),
  z.object({ command: z.string() }),
  z.object({ reason: z.string() }),
]);

export const answerSchema = z.object({
  text: z.string(),
  /** The choice that counts, after any veto. */
  choice: z.string().optional(),
  /** The role's own choice, when it was vetoed. */
  said: z.string().optional(),
  vetoes: z.array(vetoSchema),
  /** Whether the choice moves the work forward. */
  passes: z.boolean().optional(),
  scores: z.record(z.string(), z.number()).optional(),
  tasks: z.array(taskSchema).optional(),
  /** What the role calls the change. */
  title: z.string().optional(),
});

export const stopSchema = z.object({
  status: z.enum(["passed", "unresolved", "budget", "waiting", "failed", "interrupted"]),
  reason: z.string().optional(),
  hint: z.string().optional(),
  /** The flag of the budget that is spent, the key of the step that failed, or the id of the question. */
  subject: z.string().optional(),
  question: z
    .object({ kind: z.enum(["plan", "blocked", "route", "in-doubt", "conflict"]), text: z.string() })
    .optional(),
  answer: z.string().optional(),
  files: z.array(z.object({ path: z.string(), added: z.number(), removed: z.number() })),
  /** A git tree of the files as the run left them. */
  tree: z.string().optional(),
  evidence: evidenceSchema.optional(),
  /** The run's changes as a commit, under --worktree or --pr. */
  work: z.object({ branch: z.string(), commit: z.string() }).optional(),
  /** For the person alone: what was left out, and why. */
  notices: z.array(z.string()).optional(),
});
