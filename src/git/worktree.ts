import { basename, dirname, join } from "node:path";
import { UserError } from "../platform/errors.ts";
import { takeLock } from "../platform/lock.ts";
import { commitOf, git } from "./git.ts";
import type { Repo } from "./repo.ts";
import { ignoredIn, snapshot } from "./snapshot.ts";
import { backupRef, type Workspace } from "./workspace.ts";

/** The user's own work tree, with a way back to every uncommitted file. */
export function useWorkTree({ root }: Repo, id: string, folder: string): Workspace {
  const [head, baseline] = [commitOf(root, "HEAD"), snapshot({ root }, folder)];
  const isClean = head !== undefined && git(root, ["rev-parse", `${head}^{tree}`]) === baseline;
  if (!isClean) git(root, ["update-ref", backupRef(id), baseline]);
  return { root, head, baseline, ignored: ignoredIn(root) };
}

/** A fresh branch from HEAD, checked out beside the repo: test runners skip whatever lies under `.git`. */
export function createWorktree(repo: Repo, branch: string): Workspace {
  const head = commitOf(repo.root, "HEAD");
  if (head === undefined) {
    throw new UserError({
      code: "no-commit",
      message: "--worktree needs a commit to start from.",
      hint: "Make a first commit.",
    });
  }
  const root = join(dirname(repo.root), `${basename(repo.root)}.worktrees`, basename(branch));
  // Git reads its other worktrees while it adds one, and trips over one that is half made.
  const release = takeLock(join(repo.stateDir, "adding-worktree"), 600_000);
  try {
    git(repo.root, ["worktree", "add", "--quiet", "-b", branch, root, head]);
  } finally {
    release?.();
  }
  return { root, branch, head, baseline: git(root, ["rev-parse", "HEAD^{tree}"]) };
}
