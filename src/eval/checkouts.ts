import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CommandShell } from "../checks/shell.ts";
import { git } from "../git/git.ts";
import { openRepo } from "../git/repo.ts";
import { untrackedMatching } from "../git/status.ts";
import { copySubmodules } from "../git/submodules.ts";
import type { Guard } from "../guard/guard.ts";
import { copyTree, removeTree } from "../platform/folders.ts";
import { copyRelocated } from "../workspace/relocate.ts";
import type { EvalSetup } from "./setup.ts";

/** A repository that holds the one commit `base`, and nothing that leads to a later one. */
export function createSealedCheckout(setup: EvalSetup, root: string, base: string): void {
  createScratchCheckout(setup.repo.root, root, base, base);
  writeFileSync(join(root, ".git/shallow"), `${base}\n`);
  // Copies what that commit needs out of the borrowed store.
  git(root, ["-c", "pack.window=0", "repack", "-a", "-d", "-n", "--quiet"]);
  removeTree(join(root, ".git/objects/info/alternates"));
  dropSubmoduleHistories(root);
  copyIgnored(setup, root);
}

function dropSubmoduleHistories(root: string): void {
  const listed = git(root, ["ls-files", "--stage", "-z"]);
  for (const [, path = ""] of listed.matchAll(/(?:^|\0)160000 \w+ \d\t([^\0]+)/g)) {
    if (!existsSync(join(root, path, ".git"))) continue;
    dropSubmoduleHistories(join(root, path));
    const [folder, old] = [join(root, path), join(root, ".git/submodule")];
    renameSync(join(folder, ".git"), old);
    git(folder, ["init", "--quiet", "--template="]);
    git(folder, ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", old, "HEAD"]);
    git(folder, ["reset", "--quiet", "FETCH_HEAD"]);
    removeTree(old);
  }
}

/** The config's `copy`. */
export function copyIgnored({ repo, checks }: EvalSetup, root: string): void {
  const paths = untrackedMatching(repo.root, checks.copy).filter((path) => !existsSync(join(root, path)));
  for (const path of paths) copyRelocated(join(repo.root, path), join(root, path), [repo.root, root]);
}

/** Runs command lines exactly as a run does. */
export function shellIn({ settings, ui }: EvalSetup, guard: Guard, root: string): CommandShell {
  return new CommandShell({ root, env: guard.env }, { timeoutMs: settings.turnTimeoutMs, signal: ui.signal });
}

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
