import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { askGit, git } from "./git.ts";
import { openRepo } from "./repo.ts";
import { treeChanges, treeOf } from "./trees.ts";

/** Our refs of these kinds, with the object that each holds. */
export function refsUnder(root: string, prefixes: readonly string[]): { ref: string; object: string }[] {
  const lines = git(root, ["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes]).split("\n");
  return lines.filter(Boolean).map((line) => {
    const [ref = "", object = ""] = line.split(" ");
    return { ref, object };
  });
}

/** Whether a branch other than `these`, here or on a remote, holds the commit. */
export function isOnOtherBranch(root: string, commit: string, these: readonly string[] = []): boolean {
  const refs =
    askGit(root, [
      "for-each-ref",
      "--format=%(refname)",
      `--contains=${commit}`,
      "refs/heads",
      "refs/remotes",
    ]) ?? "";
  return refs.split("\n").some((ref) => ref && !these.includes(ref.replace("refs/heads/", "")));
}

/**
 * Deletes refs, and the files in them that nothing else needs. `git prune` would also destroy what the
 * person may want back, such as a dropped stash, so it is only asked which objects it would remove.
 */
export function freeRefs(root: string, refs: readonly { ref: string; object: string }[]): void {
  if (refs.length === 0) return;
  const head = treeOf(root, askGit(root, ["rev-parse", "--verify", "--quiet", "HEAD"]));
  const blobs = new Set(
    refs.flatMap(({ object }) => treeChanges(root, head, object).map(({ after }) => after?.split(" ")[1])),
  );
  git(root, ["update-ref", "--stdin"], { input: refs.map(({ ref }) => `delete ${ref}\n`).join("") });
  const objects = join(dirname(openRepo(root).stateDir), "objects");
  for (const [, id = ""] of git(root, ["prune", "--dry-run", "--expire=now"]).matchAll(/^(\w+) blob$/gm))
    if (blobs.has(id)) rmSync(join(objects, id.slice(0, 2), id.slice(2)), { force: true });
}

/** The branches that some work tree has checked out, with its path. */
export function checkedOutBranches(root: string): Map<string, string> {
  const listed = git(root, ["worktree", "list", "--porcelain"]).matchAll(
    /^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/(.*)$/gm,
  );
  return new Map([...listed].map(([, path = "", branch = ""]) => [branch, path]));
}
