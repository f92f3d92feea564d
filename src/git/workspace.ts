import * as z from "zod";

/** Where a run works, and what it found there. It is stored in the run's journal. */
export const workspaceSchema = z.object({
  root: z.string(),
  /** Set for a worktree of the run's own. */
  branch: z.string().optional(),
  head: z.string().optional(),
  /** A git tree of the files as they stood. Absent when the team cannot change them. */
  baseline: z.string().optional(),
  /** What git ignored then, which stays the user's whatever becomes of .gitignore. A folder ends in `/`. */
  ignored: z.array(z.string()).optional(),
});

export type Workspace = z.infer<typeof workspaceSchema>;

/** Where the user's uncommitted work is kept as it was when the run began. */
export function backupRef(id: string): string {
  return `refs/agent-patterns/before/${id}`;
}

export function branchFor(id: string, topic: string): string {
  return `agent/${[topic, id.slice(-6)].filter(Boolean).join("-")}`;
}
