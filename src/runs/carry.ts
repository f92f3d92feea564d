// What a private copy starts from, and how earlier work is carried there: for a resume, `say` and a rebase.

import { existsSync } from "node:fs";
import type { Work } from "../engine/journal/events.ts";
import { isRecord, type RecordPlace } from "../engine/journal/journal.ts";
import type { StoredRun } from "../engine/run.ts";
import * as branches from "../git/branches.ts";
import { resolveCommit } from "../git/git.ts";
import * as trees from "../git/trees.ts";
import { requireFreeBranch } from "../workspace/commit.ts";
import { replayCommits } from "../workspace/repository.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { linkObjects, type Store } from "../workspace/store.ts";
import { copyPath, isCopyOf, pinnedObjects, type Workspace } from "../workspace/workspace.ts";
import { isFinished, lastTree, runLineage, runStore, treeInCopy } from "./store.ts";

export interface StartingPoint {
  workspace: Workspace;
  /** The files that the team starts with. */
  tree: string;
  /** Those that hold earlier work of the team's, and that somebody else has changed since. */
  outside?: string[];
  conflicts?: string[];
  /** The person's files, if they hold some of this very run's work. */
  delivered?: string;
  /** The commit that the run builds on, and its branch. */
  work?: Work;
  /** Its commits on a newer base, if git could replay them. */
  commit?: string;
  /** What no tree can hold. */
  leftOut?: string[];
}

/** Work is the change from `base` to `tree`. This gives `onto` with that change, and marks what conflicts. */
function carry(store: Store, work: { base: string; tree: string }, onto: string): trees.MergedTree {
  return trees.mergeTrees(store, onto, work.base, work.tree);
}

/** For a plain run: the person's files as they are. */
export function fromWorkTree(store: Store, root: string, place: RecordPlace): StartingPoint {
  const { head, headRef } = branches.readHead(store.repo.root);
  const { tree, nested, unreadable } = snapshotWorkTree(store, (path) => isRecord(path, place));
  const workspace = { root, ending: "files", head, headRef, baseline: tree } as const;
  return { workspace, tree, leftOut: [...nested, ...unreadable] };
}

/** For a run that ends on a branch. */
export function fromCommit(store: Store, place: Omit<Workspace, "ending" | "baseline">): StartingPoint {
  const baseline = trees.resolveTree(store, place.head);
  return { workspace: { ...place, ending: "branch", baseline }, tree: baseline };
}

/**
 * The person's files as they are, with a plain run's work. `earlier.root` is the place for the new copy.
 *
 * Say that the run changed a.js and b.js, that only a.js has been applied, and that the person has edited c.js:
 *
 *   baseline   their files less a.js's change, which still counts as the team's unless they have committed it
 *   found      their files as they are
 *   tree       their files with b.js's change
 */
function ontoWorkTree(store: Store, run: StoredRun, earlier: Workspace, isResume: boolean): StartingPoint {
  const { files, stop } = run.state;
  const now = fromWorkTree(store, earlier.root, run.start);
  const { found = earlier.baseline } = earlier;
  const { delivered = found, inPlace } = files;
  const isDiscarded = files.undone && isFinished(stop?.status);
  const latest = isDiscarded || inPlace ? delivered : (treeInCopy(run, store) ?? delivered);
  if (![earlier.head, earlier.baseline, latest].every((id) => !id || trees.hasObject(store, id))) return now;

  const head = trees.resolveTree(store, now.workspace.head);
  const committed = new Set(trees.changedPaths(store, trees.resolveTree(store, earlier.head), head));
  const uncommitted = new Set(trees.changedPaths(store, head, now.tree));
  const isTheTeams = (path: string): boolean =>
    uncommitted.has(path) && !committed.has(path) && (inPlace?.has(path) ?? true);
  /** The person's files less the work since `from`. Where they have edited its very lines, the whole file is the team's. */
  const without = (from: string): trees.MergedTree => {
    const changes = trees.treeChanges(store, from, delivered);
    const undoing = trees.reversed(changes.filter(({ path }) => isTheTeams(path)));
    const undo = { base: delivered, tree: trees.withEntries(store, delivered, undoing) };
    const { tree, conflicts } = carry(store, undo, now.tree);
    const whole = undoing.filter(({ path }) => conflicts.includes(path));
    return { tree: trees.withEntries(store, tree, whole), conflicts };
  };
  const baseline = without(earlier.baseline);
  const isPartlyApplied = isResume && files.delivered !== undefined;
  const isAllApplied = latest === delivered;
  // Work that was made for one branch is not applied to another unasked.
  const { headRef } = isAllApplied ? now.workspace : earlier;
  const outside = [...files.outside].filter((path) => isTheTeams(path) || !isAllApplied);
  const theirs = isPartlyApplied ? without(found) : now;
  return {
    workspace: { ...now.workspace, headRef, baseline: baseline.tree, found: theirs.tree },
    delivered: isPartlyApplied ? now.tree : undefined,
    outside: [...baseline.conflicts, ...outside],
    ...carry(store, { base: delivered, tree: latest }, now.tree),
  };
}

/** The run's branch as the person has left it, with whatever its copy holds beyond that. */
function ontoBranch(store: Store, run: StoredRun, earlier: Workspace, work?: Work): StartingPoint {
  const { root, head = "", branch = "", baseline, ending } = earlier;
  const { origin, base, rebased } = run.start;
  const { stop, files } = run.state;
  const committed = work ? trees.resolveTree(store, work.commit) : baseline;
  const usesCopy = !files.undone && ending === "branch";
  const latest = (usesCopy && treeInCopy(run, store)) || committed;
  const tip = work && (resolveCommit(origin, `refs/heads/${work.branch}`) ?? work.commit);
  // The person may have rebased the branch, or merged its base into it.
  const moved = tip && tip !== work.commit && branches.newerBase(origin, tip, head, base);
  // With a rebase undone, the branch is on its old base again.
  const unrebased = tip && files.undone && rebased && branches.findMergeBase(origin, tip, head);
  const editedSince = usesCopy ? trees.changedPaths(store, stop?.tree ?? latest, latest) : [];
  return {
    ...fromCommit(store, { root, head: moved || unrebased || head, branch: work?.branch ?? branch }),
    ...carry(store, { base: committed, tree: latest }, tip ? trees.resolveTree(store, tip) : committed),
    outside: files.undone ? [] : [...files.outside, ...editedSince],
    work: work && tip ? { branch: work.branch, commit: tip } : undefined,
  };
}

/** Merges changes made to the person's repo while the run was stopped. Undefined if it goes on as it was. */
export function resumePoint(run: StoredRun, copies: string): StartingPoint | undefined {
  const { repo, state, start } = run;
  const { workspace } = start;
  if (!workspace) return undefined;
  const store = runStore(run);
  // One that has only waited in the queue starts from what it was given.
  if (isCopyOf(repo, workspace.root)) return state.hasBeenDriven ? catchUp(store, run, workspace) : undefined;
  // The repository has been moved or copied, or the run has no copy yet.
  const pinned = pinnedObjects(workspace.root);
  const moved = { ...workspace, root: copyPath(copies, store.repo, start.id) };
  linkObjects(pinned, pinnedObjects(moved.root));
  if (workspace.ending === "files" && !existsSync(pinned)) return ontoWorkTree(store, run, moved, true);
  // The original may have gone on in the old copy since.
  const tree = existsSync(pinned) ? lastTree(run, store) : treeInCopy(run, store);
  return { workspace: moved, tree: tree ?? workspace.baseline, delivered: state.files.delivered };
}

/** The person's changes reach the copy if that costs nothing: no conflict, and no verdict to give again. */
function catchUp(store: Store, run: StoredRun, workspace: Workspace): StartingPoint | undefined {
  const { root, ending, head, headRef, branch = "", baseline, found = baseline } = workspace;
  const { origin, attempt, parent } = run.start;
  const { files } = run.state;
  const isJudged = run.state.lastTurn(({ answer, tree }) => answer?.passes && tree === files.tree);
  if (isJudged || files.committed || attempt || headRef !== branches.currentRef(origin)) return undefined;
  if (ending === "files") {
    const point = ontoWorkTree(store, run, workspace, true);
    const isSame = (point.delivered ?? point.workspace.found) === (files.delivered ?? found);
    return isSame || point.conflicts?.length ? undefined : point;
  }
  const now = resolveCommit(origin, "HEAD");
  const hasPulled = now && head && now !== head && !parent && branches.isAncestor(origin, head, now);
  if (hasPulled && treeInCopy(run, store) === baseline)
    return fromCommit(store, { root, head: now, branch, headRef });
}

/** Where a finished run's work stands, after whatever the person has done with it. */
export function followUpPoint(parent: StoredRun, root: string, branch: string): StartingPoint | undefined {
  const { workspace, origin, pull } = parent.start;
  if (!workspace) return undefined;
  const store = runStore(parent);
  const work = standingWork(runLineage(parent));
  const head =
    work && !pull && branches.currentBranch(origin) !== work.branch && resolveCommit(origin, "HEAD");
  if (head && branches.isAncestor(origin, work.commit, head))
    return fromCommit(store, { root, head, branch });
  if (work) requireFreeBranch(origin, work.branch);
  if (work || workspace.ending === "branch") return ontoBranch(store, parent, { ...workspace, root }, work);
  return ontoWorkTree(store, parent, { ...workspace, root }, false);
}

/** The latest commit that has not been taken back. A published one stays even if its run is undone. */
function standingWork([run, ...earlier]: StoredRun[]): Work | undefined {
  const { stop, files } = run?.state ?? {};
  if (stop?.work && (!files?.undone || files.undone.keptCommit)) return stop.work;
  const inherited = run?.start.parent?.work;
  return inherited && earlier.length > 0 ? standingWork(earlier) : inherited;
}

/** The work on a newer base. */
export function ontoBase(store: Store, point: StartingPoint, onto: string): StartingPoint {
  const { work, tree, conflicts = [] } = point;
  const { root, head = "", branch = "", baseline } = point.workspace;
  const isOnHead = work && branches.isAncestor(store.repo.root, head, work.commit);
  const commit = isOnHead ? replayCommits(store, head, work.commit, onto) : undefined;
  const base = commit && work ? trees.resolveTree(store, work.commit) : baseline;
  const merged = carry(store, { base, tree }, trees.resolveTree(store, commit ?? onto));
  const { workspace } = fromCommit(store, { root, head: onto, branch });
  return { ...point, workspace, commit, tree: merged.tree, conflicts: [...conflicts, ...merged.conflicts] };
}
