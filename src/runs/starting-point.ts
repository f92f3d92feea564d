// What a new private copy starts from.

import { newerBase } from "../git/base.ts";
import { headOf } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { mergeTrees } from "../git/merge.ts";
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
 * committed, still counts as the team's. The rest is merged in.
 */
export function fromEarlierWork(
  store: Store,
  root: string,
  { start, journal }: Pick<StoredRun, "start" | "journal">,
  earlier: Workspace,
): StartingPoint {
  const { files } = journal.state;
  const now = fromWorkTree(store, root, start.record);
  const delivered = files.delivered ?? earlier.found ?? earlier.baseline;
  const isDiscarded = files.undone && isFinished(journal.state.stop?.status);
  const own = files.applied.at(-1)?.paths;
  const latest = isDiscarded || own ? delivered : (treeInCopy({ start, journal }, store) ?? delivered);
  if (![earlier.head, earlier.baseline, latest].every((id) => !id || hasObject(store, id))) return now;

  const [then, head] = [treeOf(store, earlier.head), treeOf(store, now.workspace.head)];
  const [committed, uncommitted] = [changedPaths(store, then, head), changedPaths(store, head, now.tree)];
  const standing = treeChanges(store, earlier.baseline, delivered).filter(
    ({ path }) => uncommitted.includes(path) && !committed.includes(path) && (own?.includes(path) ?? true),
  );
  const baseline = withEntries(store, now.tree, reversed(standing));
  const edited = new Set(changedPaths(store, delivered, now.tree));
  return {
    workspace: { ...now.workspace, baseline, found: now.tree },
    outside: standing.map(({ path }) => path).filter((path) => edited.has(path)),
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
  const newHead = (tip && tip !== work.commit && newerBase(origin, tip, head, base)) || head;
  return {
    ...fromCommit(store, root, newHead, work?.branch ?? branch),
    ...mergeTrees(store, tip ? treeOf(store, tip) : committed, committed, latest),
    outside: files.undone || ending === "files" ? [] : changedPaths(store, stop?.tree ?? latest, latest),
    work: work && tip ? { branch: work.branch, commit: tip } : undefined,
  };
}
