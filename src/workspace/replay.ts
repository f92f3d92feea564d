import { join } from "node:path";
import { git, NO_REPOSITORY, runGit } from "../git/git.ts";
import { inScratchFolder, treeOf } from "../git/trees.ts";
import { Repositories } from "./repository.ts";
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
  return inScratchFolder((root) => {
    new Repositories(store).create(root, treeOf(store, tip), { commit: tip }, [
      store.objects,
      ...store.borrowed,
    ]);
    const scratch = { cwd: root, env: NO_REPOSITORY, config: PLAIN_REBASE };
    if (!runGit(scratch, ["rebase", "--quiet", "--merge", "--onto", onto, from]).ok) return undefined;
    linkObjects(join(root, ".git/objects"), store.objects);
    return git(scratch, ["rev-parse", "HEAD"]);
  });
}
