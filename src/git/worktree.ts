import { existsSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, UserError } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { takeLock } from "../platform/lock.ts";
import { commitOf, git, runGit } from "./git.ts";
import { copyPaths, untrackedMatching } from "./ignored.ts";
import { openRepo, type Repo } from "./repo.ts";
import { copySubmodules } from "./submodules.ts";
import { treeOf } from "./trees.ts";
import type { Workspace } from "./workspace.ts";

const MARK = "agent-patterns-worktree";

/** A fresh branch from `from`, checked out beside the repo: test runners skip whatever lies under `.git`. */
export function createWorktree(repo: Repo, branch: string, from: string, copy: readonly string[]): Workspace {
  const head = commitOf(repo.root, from);
  if (head === undefined)
    throw new UserError({
      code: "no-commit",
      message: "--worktree needs a commit to start from.",
      hint: "Make a first commit.",
    });
  const root = join(dirname(repo.root), `${basename(repo.root)}.worktrees`, basename(branch));
  // Its name is the run's own, so only a kill in the middle of this can have left one.
  if (existsSync(root)) removeWorktree(repo, root);
  const ignored = addWorktree(repo, { root, branch }, head, copy);
  return { root, branch, head, baseline: treeOf(root, head), ignored, marked: true };
}

/** Checks the branch out, making it at `commit` if it is gone. Gives the files that it copied. A failure leaves nothing. */
export function addWorktree(
  repo: Repo,
  { root, branch }: { root: string; branch: string },
  commit: string,
  copy: readonly string[],
): string[] {
  const isNew = commitOf(repo.root, `refs/heads/${branch}`) === undefined;
  try {
    const place = isNew ? ["-b", branch, root, commit] : [root, branch];
    inTurn(repo, () => git(repo.root, ["worktree", "add", "--quiet", "--force", ...place]));
    return furnishWorktree(repo.root, root, copy);
  } catch (cause) {
    removeWorktree(repo, root);
    if (isNew) runGit(repo.root, ["branch", "-D", branch]);
    throw new UserError({
      code: "no-worktree",
      message: `The worktree could not be made, and nothing of it is left. ${messageOf(cause)}`,
      hint: "Fix that, or run without --worktree. A post-checkout hook, such as git-lfs's, runs for every worktree.",
      cause,
    });
  }
}

/** Adds what git does not check out. */
export function furnishWorktree(origin: string, root: string, copy: readonly string[]): string[] {
  const copied = untrackedMatching(origin, copy).filter((path) => !existsSync(join(root, path)));
  copySubmodules(origin, root);
  copyPaths(origin, root, copied);
  writeFileSync(join(openRepo(root).gitDir, MARK), "");
  return copied;
}

export function isMarked(root: string): boolean {
  return existsSync(join(openRepo(root).gitDir, MARK));
}

export function removeWorktree(repo: Repo, root: string): void {
  rmSync(root, { recursive: true, force: true });
  inTurn(repo, () => runGit(repo.root, ["worktree", "remove", "--force", "--force", root]));
  if (existsSync(dirname(root)) && namesIn(dirname(root)).length === 0) rmdirSync(dirname(root));
}

/** Git reads its other worktrees while it changes one, and trips over one that is half made. */
function inTurn(repo: Repo, change: () => unknown): void {
  const release = takeLock(join(repo.stateDir, "adding-worktree"), 600_000);
  try {
    change();
  } finally {
    release?.();
  }
}
