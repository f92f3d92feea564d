// What a new private copy starts from.

import { newerBase } from "../git/base.ts";
import { headOf } from "../git/branches.ts";
import { askGit, commitOf } from "../git/git.ts";
import { mergeTrees } from "../git/merge.ts";
import type { TreeChange } from "../git/trees.ts";
import { changedPaths, hasObject, reversed, treeChanges, treeOf, withEntries } from "../git/trees.ts";
import type { RunStart } from "../journal/events.ts";
import { isRecord } from "../journal/folders.ts";
import type { StoredRun } from "../journal/store.ts";
import { isFinished } from "../journal/store.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import type { Store } from "../workspace/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { treeInCopy } from "./files.ts";

export interface StartingPoint {
  workspace: Workspace;
  /** The files that the team starts with. */
  tree: string;
  /** Those that hold earlier work of the team's, and that somebody else has changed since. */
  outside?: string[];
  conflicts?: string[];
  /** The person's files, if they hold some of this very run's work. */
  delivered?: string;
}

/** For a plain run: the person's files as they are. `leftOut` is what no tree can hold. */
export function fromWorkTree(
  store: Store,
  root: string,
  record: string,
): StartingPoint & { leftOut: string[] } {
  const { ref, commit } = headOf(store.repo.root);
  const { tree, nested, unreadable } = snapshotWorkTree(store, (path) => isRecord(path, record));
  return {
    workspace: { root, ending: "files", head: commit, headRef: ref, baseline: tree },
    tree,
    leftOut: [...nested, ...unreadable],
  };
}

/** For a run that ends on a branch. */
export function fromCommit(
  store: Store,
  root: string,
  head: string,
  branch: string,
  headRef?: string,
): StartingPoint {
  const baseline = treeOf(store, head);
  return { workspace: { root, ending: "branch", head, headRef, branch, baseline }, tree: baseline };
}

/**
 * The person's files as they are, with a plain run's work. What they have been given of it, and have not
 * committed, still counts as the team's. The rest is merged in. `isSameRun` is for a resume, not a follow-up.
 */
export function fromEarlierWork(
  store: Store,
  root: string,
  run: Pick<StoredRun, "start" | "journal">,
  earlier: Workspace,
  isSameRun: boolean,
): StartingPoint {
  const { files, stop } = run.journal.state;
  const now = fromWorkTree(store, root, run.start.record);
  const { found = earlier.baseline } = earlier;
  const { delivered = found, inPlace } = files;
  const isDiscarded = files.undone && isFinished(stop?.status);
  const latest = isDiscarded || inPlace ? delivered : (treeInCopy(run, store) ?? delivered);
  if (![earlier.head, earlier.baseline, latest].every((id) => !id || hasObject(store, id))) return now;

  const head = treeOf(store, now.workspace.head);
  const committed = new Set(changedPaths(store, treeOf(store, earlier.head), head));
  const uncommitted = new Set(changedPaths(store, head, now.tree));
  const stands = ({ path }: TreeChange): boolean =>
    uncommitted.has(path) && !committed.has(path) && (inPlace?.has(path) ?? true);
  /** The person's files less the work since `from`. Where they have edited its very lines, the whole file is the team's. */
  const without = (from: string): { tree: string; conflicts: string[] } => {
    const undoing = reversed(treeChanges(store, from, delivered).filter(stands));
    const { tree, conflicts } = mergeTrees(
      store,
      now.tree,
      delivered,
      withEntries(store, delivered, undoing),
    );
    return {
      tree: withEntries(
        store,
        tree,
        undoing.filter(({ path }) => conflicts.includes(path)),
      ),
      conflicts,
    };
  };
  const baseline = without(earlier.baseline);
  const isPartlyApplied = isSameRun && files.delivered !== undefined;
  return {
    workspace: {
      ...now.workspace,
      // Work that was made for one branch is not applied to another unasked.
      headRef: latest === delivered ? now.workspace.headRef : earlier.headRef,
      baseline: baseline.tree,
      found: isPartlyApplied ? without(found).tree : now.tree,
    },
    delivered: isPartlyApplied ? now.tree : undefined,
    outside: [
      ...baseline.conflicts,
      ...[...files.outside].filter((path) => stands({ path }) || latest !== delivered),
    ],
    ...mergeTrees(store, now.tree, delivered, latest),
  };
}

/** The run's branch as the person has left it, with whatever its copy holds beyond that. */
export function fromEarlierBranch(
  store: Store,
  root: string,
  run: Pick<StoredRun, "start" | "journal">,
  { head = "", branch = "", baseline, ending }: Workspace,
  work: NonNullable<RunStart["parent"]>["work"],
): StartingPoint & { work: typeof work } {
  const { origin, base } = run.start;
  const { stop, files } = run.journal.state;
  const committed = work ? treeOf(store, work.commit) : baseline;
  const latest = files.undone || ending === "files" ? committed : (treeInCopy(run, store) ?? committed);
  const tip = work && (commitOf(origin, `refs/heads/${work.branch}`) ?? work.commit);
  // The person may have rebased the branch, or merged its base into it.
  const moved = tip && tip !== work.commit && newerBase(origin, tip, head, base);
  // With a rebase undone, the branch is on its old base again.
  const unrebased = tip && files.undone && run.start.rebased && askGit(origin, ["merge-base", tip, head]);
  const newHead = moved || unrebased || head;
  return {
    ...fromCommit(store, root, newHead, work?.branch ?? branch),
    ...mergeTrees(store, tip ? treeOf(store, tip) : committed, committed, latest),
    outside: [
      ...(files.undone ? [] : files.outside),
      ...(files.undone || ending === "files" ? [] : changedPaths(store, stop?.tree ?? latest, latest)),
    ],
    work: work && tip ? { branch: work.branch, commit: tip } : undefined,
  };
}
