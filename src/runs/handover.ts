// What a follow-up takes over from its parent, after whatever the person has done with the files in between.
import { existsSync } from "node:fs";
import { isAncestor } from "../git/branches.ts";
import { snapshotWorkTree, useWorkTree } from "../git/in-place.ts";
import { requireFreeBranch } from "../git/reopen.ts";
import { openRepo } from "../git/repo.ts";
import { headOf } from "../git/roles/state.ts";
import type { Snapshot } from "../git/snapshot.ts";
import { hasFiles, hasObject, treeChanges, treeOf } from "../git/trees.ts";
import { runRef, type Workspace } from "../git/workspace.ts";
import { createWorktree } from "../git/worktree.ts";
import { BASELINE } from "../journal/checks-state.ts";
import type { JournalEvent, RunStart, Stop } from "../journal/events.ts";
import { applyToFiles } from "../journal/files-state.ts";
import type { NewEvent } from "../journal/journal.ts";
import type { StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { backUpWorkTree } from "./backups.ts";
import { reopenFiles } from "./reopen.ts";

type Work = NonNullable<Stop["work"]>;

/** The new run: its id, its folder and its record. */
type Heir = Pick<RunStart, "id" | "record"> & { folder: string };

export interface Handover {
  workspace: Workspace;
  /** The parent's files, and the commit to build on. */
  tree?: string;
  work?: Work;
  /** The person has thrown the parent's changes away. */
  isDiscarded: boolean;
  /** The checks that passed in the person's work tree, if the work has moved out of it. */
  passedElsewhere?: string[];
  events: NewEvent[];
}

export interface HandoverPlan {
  /** The follow-up works in the person's own work tree. */
  isInPlace: boolean;
  takeOver(): Handover;
}

/** `lineage` is the parent, then the runs that it continued. Nothing is changed before `takeOver`. */
export function planHandover(lineage: [StoredRun, ...StoredRun[]], heir: Heir): HandoverPlan {
  const [parent] = lineage;
  const { root, branch, baseline, head, headRef } = parent.start.workspace;
  const { work, isUndone } = standingWork(lineage);
  const same = { isInPlace: !branch, takeOver: () => sameFiles(parent, heir, work) };
  const { ours, undone, committed } = parent.journal.state.files;
  if (branch && head && undone && !undone.keptCommit && !existsSync(root)) {
    // Its last files may hold an earlier run's work, which has been undone as well.
    const tip = work ?? { branch: committed?.branch ?? branch, commit: head };
    return { isInPlace: false, takeOver: () => ({ ...inNewWorktree(parent, heir, tip), work }) };
  }
  if (branch || !baseline) return same;

  const persons = snapshotWorkTree(root, heir.folder, heir.record);
  const now = headOf(root);
  const isSameRef = headRef === undefined || (now.ref ?? "HEAD") === headRef;
  const fresh = (isDiscarded: boolean): HandoverPlan => ({
    isInPlace: true,
    takeOver: () => freshStart(root, persons, heir, isDiscarded),
  });
  const differing = (from: string | undefined, to: string): Set<string> =>
    new Set(changedPaths(root, from, to));
  const uncommitted = differing(now.commit, persons.tree);

  if (work) {
    const changes = treeChanges(root, treeOf(root, head), work.commit);
    const unmerged = differing(now.commit, work.commit);
    // `git restore .` takes the edits away, and leaves the new files.
    const edits = changes.filter(({ before }) => before);
    if (isUndone || (edits.length > 0 ? edits : changes).some(({ path }) => uncommitted.has(path)))
      return same;
    if (isSameRef && !changes.some(({ path }) => unmerged.has(path))) return fresh(false);
    const text = `Your work tree no longer has the earlier work, so this run went on in a worktree on ${work.branch}.`;
    const passedElsewhere = parent.journal.state.stop?.evidence?.checks.flatMap(({ command, after }) =>
      after === 0 ? command : [],
    );
    return {
      isInPlace: false,
      takeOver: () => ({ ...inNewWorktree(parent, heir, work, { type: "noted", text }), passedElsewhere }),
    };
  }

  const changed = hasObject(root, baseline) ? differing(baseline, persons.tree) : uncommitted;
  if ([...ours].some((path) => uncommitted.has(path) && changed.has(path))) return same;
  const hasCommitted = now.commit !== head && (!head || isAncestor(root, head, "HEAD"));
  if (ours.size > 0 && !isSameRef && !hasCommitted) return same;
  return fresh(undone !== undefined || (ours.size > 0 && ![...ours].some((path) => changed.has(path))));
}

/** The latest commit that has not been taken back. A published one stays even if its run is undone. */
function standingWork([run, ...earlier]: StoredRun[]): { work?: Work; isUndone?: boolean } {
  if (!run) return {};
  const { stop, files } = run.journal.state;
  if (stop?.work && (!files.undone || files.undone.keptCommit))
    return { work: stop.work, isUndone: files.undone !== undefined };
  const work = run.start.parent?.work;
  return work && earlier.length > 0 ? standingWork(earlier) : { work };
}

/** None of the team's work is left uncommitted, so the files as they are now are the start. */
function freshStart(root: string, persons: Snapshot, { id, folder }: Heir, isDiscarded: boolean): Handover {
  const events = backUpWorkTree(root, folder, runRef("before", id), persons);
  return { workspace: useWorkTree(root, persons), tree: persons.tree, isDiscarded, events };
}

/** The work is on its branch alone. */
function inNewWorktree(
  { start, journal }: StoredRun,
  heir: Heir,
  work: Work,
  ...notes: NewEvent[]
): Handover {
  const { origin, copy = [] } = start;
  const { head } = start.workspace;
  const baseline = treeOf(origin, head);
  requireFreeBranch(origin, work.branch);
  const workspace = { ...createWorktree(openRepo(origin), work.branch, work.commit, copy), head, baseline };
  const [teams, tree] = [treeOf(origin, work.commit), treeOf(workspace.root, "HEAD")];
  const persons = snapshotWorkTree(origin, heir.folder, heir.record);
  const events: NewEvent[] = [
    {
      type: "edited",
      inherited: true,
      tree,
      ours: changedPaths(origin, baseline, teams),
      theirs: [],
      outside: changedPaths(origin, teams, tree),
    },
    ...(start.workspace.baseline === baseline ? baselineOf(journal) : []),
    ...backUpWorkTree(origin, heir.folder, runRef("before", heir.id), persons),
    ...notes,
  ];
  return { workspace, tree: teams, work, isDiscarded: journal.state.files.undone !== undefined, events };
}

function sameFiles(parent: StoredRun, { id, folder }: Heir, work: Work | undefined): Handover {
  const { start, journal } = parent;
  const { state } = journal;
  const { origin } = start;
  const { branch, baseline, head } = start.workspace;
  const handover = {
    workspace: { ...start.workspace, branch: branch && (state.files.committed?.branch ?? branch) },
    tree: state.files.tree,
    work,
    isDiscarded: state.files.undone !== undefined,
  };
  requireFiles(parent);
  const seen = reopenFiles({ ...start, id }, { ...journal, folder });
  const files = structuredClone(state.files);
  const pause = seen.filter(({ type }) => type === "edited");
  for (const event of pause) applyToFiles(files, { ...event, at: 0 } as JournalEvent);
  const { tree, ours, theirs, outside } = files;
  if (!tree || !baseline) return { ...handover, events: seen };

  const inWork = work ? changedPaths(origin, head, work.commit) : [];
  const current = new Set([...changedPaths(origin, baseline, tree), ...inWork]);
  // Whoever edits a file of the team's, and then says more, means to change the team's work.
  const isTouchUp = (path: string): boolean => ours.has(path) && !state.files.theirs.has(path);
  const inherited: NewEvent = {
    type: "edited",
    inherited: true,
    tree,
    ours: [...ours],
    theirs: [...theirs].filter((path) => current.has(path) && !isTouchUp(path)),
    outside: [...outside, ...[...theirs].filter(isTouchUp)].filter((path) => current.has(path)),
    ignored: [...files.ignored],
  };
  const events: NewEvent[] = [
    inherited,
    { type: "byproducts", files: [...files.byproducts.values()], ignored: [...files.ignoredByproducts] },
    { type: "set-up", commands: [...state.checks.setUp] },
    ...baselineOf(journal),
    ...files.backups.map((backup): NewEvent => ({ ...backup, type: "backed-up" })),
    ...seen.filter((event) => !pause.includes(event)),
  ];
  return { ...handover, events };
}

/** Between two commits or trees. Undefined is the start of a repo with no commit. */
function changedPaths(root: string, from: string | undefined, to: string): string[] {
  return treeChanges(root, from ?? treeOf(root, from), to).map(({ path }) => path);
}

function baselineOf({ state }: StoredRun["journal"]): NewEvent[] {
  const checks = state.checks.byKey.get(BASELINE);
  return checks ? [{ type: "verified", key: BASELINE, checks, reused: true }] : [];
}

/** What `runs clean` has freed has come back with the latest snapshot, as far as it is still on disk. */
function requireFiles({ start, journal }: StoredRun): void {
  const trees = [start.workspace.baseline, journal.state.files.tree].filter((tree) => tree !== undefined);
  if (trees.length === 0 || hasFiles(start.origin, trees)) return;
  throw new UserError({
    code: "no-files",
    message: "Git no longer has this run's files.",
    hint: "Start a new run.",
  });
}
