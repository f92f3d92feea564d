import * as z from "zod";

/** Where a run works, and what it found there. It is stored in the run's journal. */
export const workspaceSchema = z.object({
  root: z.string(),
  /** Set for a worktree of the run's own. */
  branch: z.string().optional(),
  head: z.string().optional(),
  /** The ref that the person's own work tree had checked out. */
  headRef: z.string().optional(),
  /** A git tree of the files as they stood. Absent when the team cannot change them. */
  baseline: z.string().optional(),
  /** What git ignored then, which stays the user's whatever becomes of .gitignore. A folder ends in `/`. */
  ignored: z.array(z.string()).optional(),
  /** The files of each nested repo, and of each submodule that had changes, as a tree of that repo. */
  nested: z.record(z.string(), z.string()).optional(),
  /** What git could not read then. */
  unreadable: z.array(z.string()).optional(),
  /** The worktree was given a mark, by which one that has been made again is known. */
  marked: z.boolean().optional(),
});

export type Workspace = z.infer<typeof workspaceSchema>;

/**
 * Our refs for a run. `before` holds the person's uncommitted files, `kept` what a role committed or stashed,
 * and `held` what git must not prune while the run needs it.
 */
export function runRef(
  kind: "before" | "resumed" | "kept" | "held" | "undone",
  id: string,
  part?: string,
): string {
  return `refs/agent-patterns/${kind}/${id}${part ? `/${part}` : ""}`;
}

export function branchFor(id: string, topic: string): string {
  return `agent/${[topic, id.slice(-6)].filter(Boolean).join("-")}`;
}
