import { existsSync } from "node:fs";
import { join } from "node:path";
import { isSamePath } from "../platform/paths.ts";
import { branchesWith } from "./branches.ts";
import { git } from "./git.ts";
import { openRepo, type Repo } from "./repo.ts";

/** Why removing a linked worktree would lose something, if it would. */
export function whyKeepWorktree(repo: Repo, root: string): string | undefined {
  if (isSamePath(repo.root, root)) return "you are in it";
  if (existsSync(join(openRepo(root).gitDir, "locked"))) return "it is locked";
  if (git(root, ["status", "--porcelain", "--ignore-submodules=none"]) !== "")
    return "it has uncommitted changes";
  return branchesWith(root, "HEAD").length > 0 ? undefined : "its HEAD is on no branch";
}

export function removeWorktree(repo: Repo, root: string): void {
  git(repo.root, ["worktree", "remove", "--force", root]);
}
