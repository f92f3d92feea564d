import { join } from "node:path";
import { type GitContext, git, NO_REPOSITORY, runGit } from "../git/git.ts";
import { inScratchFolder, treeOf } from "../git/trees.ts";
import { IDENTITY, Repositories } from "./repository.ts";
import { linkObjects, type Store } from "./store.ts";

// What git would otherwise do to other branches, or take from an earlier resolution.
const PLAIN_REBASE = [
  "core.hooksPath=/dev/null",
  "rerere.enabled=false",
  "rebase.updateRefs=false",
  "rebase.autoSquash=false",
];

/**
 * The commits from `from` to `tip`, replayed on `onto` by `git rebase` in a repository of its own, so that they
 * keep their authors and messages, and follow a file that has been renamed. Undefined unless that is clean.
 */
export function replayCommits(store: Store, from: string, tip: string, onto: string): string | undefined {
  // A rebase drops a merge, and with it whatever was changed there.
  if (git(store, ["rev-list", "--merges", `${from}..${tip}`, "--"])) return undefined;
  return inCheckoutOf(store, tip, (scratch) =>
    runGit(scratch, ["rebase", "--quiet", "--merge", "--onto", onto, from]).ok
      ? git(scratch, ["rev-parse", "HEAD"])
      : undefined,
  );
}

/** The tree that merging `tip` into `base` gives, as GitHub would test it. `git merge-tree` can do this only since 2.38. */
export function mergeCommits(
  store: Store,
  base: string,
  tip: string,
): { tree?: string; conflicts: string[] } {
  return inCheckoutOf(store, base, (scratch) => {
    const flags = ["--quiet", "--no-commit", "--no-ff", "--no-verify-signatures"];
    git(scratch, ["merge", ...flags, tip], { env: IDENTITY, tolerate: 1 });
    const conflicts = git(scratch, ["diff", "--name-only", "--diff-filter=U", "-z"])
      .split("\0")
      .filter(Boolean);
    return { conflicts, tree: conflicts.length === 0 ? git(scratch, ["write-tree"]) : undefined };
  });
}

/** The objects that `work` makes end up in the store. */
function inCheckoutOf<Value>(store: Store, commit: string, work: (scratch: GitContext) => Value): Value {
  return inScratchFolder((root) => {
    new Repositories(store).create(root, treeOf(store, commit), { commit }, [
      store.objects,
      ...store.borrowed,
    ]);
    const value = work({ cwd: root, env: NO_REPOSITORY, config: PLAIN_REBASE });
    linkObjects(join(root, ".git/objects"), store.objects);
    return value;
  });
}
