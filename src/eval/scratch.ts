import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { git } from "../git/git.ts";
import { openRepo } from "../git/repo.ts";
import { copySubmodules } from "../git/submodules.ts";
import { copyTree } from "../platform/folders.ts";

/**
 * Checks `tree` out in a repository of its own that borrows the objects of `source`. Unlike a worktree it
 * leaves no trace in the person's repo, and nothing that runs in it can move their refs.
 */
export function createScratchCheckout(source: string, root: string, tree: string, head?: string): void {
  const common = openRepo(source).commonDir;
  mkdirSync(root, { recursive: true });
  git(root, ["init", "--quiet", "--template=", `--object-format=${tree.length > 40 ? "sha256" : "sha1"}`]);
  writeFileSync(join(root, ".git/objects/info/alternates"), `${join(common, "objects")}\n`);
  if (existsSync(join(common, "shallow"))) copyTree(join(common, "shallow"), join(root, ".git/shallow"));
  if (head) git(root, ["update-ref", "HEAD", head]);
  git(root, ["-c", `lfs.storage=${join(common, "lfs")}`, "read-tree", "-u", "--reset", tree]);
  copySubmodules(source, root);
}
