// Brings finished work to the person. Their files are changed all or none: a note in git's folder lets the next
// command finish after a kill.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import * as z from "zod";
import { assessTrees } from "../engine/evidence.ts";
import type { Committed, Work } from "../engine/journal/events.ts";
import type { NewEvent } from "../engine/journal/journal.ts";
import { MERGED_CHECK } from "../engine/journal/state.ts";
import type { Outcome, Run, StoredRun } from "../engine/run.ts";
import { freeBranchName } from "../git/branch-names.ts";
import { readHead } from "../git/branches.ts";
import { openRepo, type Repo, resolveCommit } from "../git/git.ts";
import type { TreeChange } from "../git/trees.ts";
import { changedPaths, ignoredIn, isSubmodule, resolveTree, treeChanges } from "../git/trees.ts";
import { withCleanup } from "../platform/async.ts";
import { compact, unique } from "../platform/collections.ts";
import type { Warn } from "../platform/errors.ts";
import { namesIn, readText, removeTree, writeText } from "../platform/files.ts";
import { type Release, takeLock, waitForLock } from "../platform/lock.ts";
import { count, formatList, parseJson } from "../platform/text.ts";
import { moveBranch } from "../workspace/commit.ts";
import type { Edit } from "../workspace/edits.ts";
import * as editing from "../workspace/edits.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Store } from "../workspace/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Ending } from "./finish.ts";
import { finalTree, readableRuns } from "./store.ts";

const MAX_MERGES = 3;

type Obstacle = { text: string; subject?: string };

/** Brings finished work to the person: onto a branch, into their files, or both. */
export async function deliver(run: Run, outcome: Outcome): Promise<Ending> {
  const { start, journal, copy } = run;
  const { tree, committed } = journal.state.files;
  if (!copy || !tree) return outcome;
  const hasPassed = outcome.status === "passed";
  const { ending } = copy.workspace;
  // Ignore the commit if the files changed after it.
  const isCurrent =
    committed && (ending === "files" ? tree !== copy.workspace.baseline : committed.tree === tree);
  const work =
    isCurrent && (hasPassed || start.commitsUnresolved) ? addWorkBranch(run, committed) : undefined;

  const obstacle = hasPassed && ending === "files" ? await applyUnlessInTheWay(run, copy, tree) : undefined;
  if (!obstacle) return { ...outcome, work };
  const { subject } = obstacle;
  const hint = [
    `Once that is out of the way: agent-patterns ${subject ? "resume" : "runs apply"} ${start.id}`,
    `To have the author merge the two: agent-patterns say ${start.id} "Merge my edits"`,
    `To read the change: agent-patterns runs diff ${start.id}`,
  ].join("\n");
  const text = `The work passed, and nothing was written to your files. ${obstacle.text}`;
  const question = { kind: "conflict", text } as const;
  return { ...outcome, work, status: "waiting", reason: text, subject, hint, question };
}

/** Safe to repeat. */
function addWorkBranch(run: Run, committed: Committed): Work {
  const { start, journal, store, copy } = run;
  const { branch, commit, parent } = committed;
  const tip = resolveCommit(start.origin, `refs/heads/${branch}`);
  const isOwnStart = tip === parent && branch === start.workspace?.branch;
  if (tip && tip !== commit && tip !== start.parent?.work?.commit && !isOwnStart) {
    // The person has committed there meanwhile, and that stays.
    const other = { ...committed, branch: freeBranchName(start.origin, branch) };
    const text = `${branch} has commits that are not the run's, so the work is on ${other.branch}.`;
    journal.record({ ...other, type: "committed" }, { type: "noted", text });
    return addWorkBranch(run, other);
  }
  if (tip !== commit) moveBranch(store, branch, tip, commit);
  if (copy?.exists && copy.workspace.ending === "branch") copy.standOn(commit, branch);
  return { branch, commit };
}

/** Says what is in the way, if anything is. Where the person's files have changed, the merged ones are checked first. */
function applyUnlessInTheWay(run: Run, copy: PrivateCopy, tree: string): Promise<Obstacle | undefined> {
  const { start, store, journal } = run;
  const { baseline, found = baseline } = copy.workspace;
  const expected = journal.state.files.delivered ?? found;
  return withCleanup(async (defer) => {
    if (tree === expected) return undefined;
    defer(await lockFiles(store.repo, run.signal));
    for (let tries = 0, checked = tree; ; tries++) {
      const text = movedAway(start.origin, copy.workspace) ?? discardedWork(run, copy.workspace, tree);
      if (text) return { text };
      const edits = editsOfWork(run, store, tree);
      const theirs = start.verify.length > 0 ? finalTree(store, start) : expected;
      const plan = theirs === expected ? undefined : editing.planEdits(start.origin, edits);
      const merged = plan?.conflicts.length === 0 ? editing.withEdits(store, theirs, plan.edits) : tree;
      if (merged === checked || merged === tree) {
        const { conflicts } = applyWork(run, store, tree, edits);
        return conflicts.length > 0 ? { text: sameLines(conflicts) } : undefined;
      }
      if (tries === MAX_MERGES) return { text: "Your files kept changing while they were checked with it." };
      const { blockers } = await assessTrees(run, MERGED_CHECK, theirs, merged);
      const reasons = blockers.map(({ message }) => message).join(" ");
      const fault = `They have changed since the run began, and together the two do not pass. ${reasons}`;
      if (reasons) return { text: fault, subject: MERGED_CHECK };
      checked = merged;
    }
  });
}

function movedAway(root: string, { headRef, head }: Workspace): string | undefined {
  const { headRef: ref, head: now } = readHead(root);
  const nameOf = (full: string): string => (full === "HEAD" ? "no branch" : full.replace("refs/heads/", ""));
  if (headRef && ref !== headRef)
    return `The run began on ${nameOf(headRef)}, and you are now on ${nameOf(ref)}.`;
  if (headRef !== "HEAD" || now === head) return undefined;
  return `The run began at ${head?.slice(0, 12)}, and you are now at ${now?.slice(0, 12)}.`;
}

/** In the copy the person's uncommitted work is a commit, which a role may take for one that it can revert. */
function discardedWork({ state, store }: Run, workspace: Workspace, tree: string): string | undefined {
  if (!state.files.usedHistory) return undefined;
  const headTree = resolveTree(store, workspace.head);
  const kept = new Set(changedPaths(store, headTree, tree));
  const discarded = changedPaths(store, headTree, workspace.baseline).filter((path) => !kept.has(path));
  if (discarded.length === 0) return undefined;
  return `The change would discard your uncommitted work in: ${formatList(discarded, 20)}`;
}

type Done = Extract<NewEvent, { type: "applied" | "undone" }>;

const backup = z.string().regex(/^\w+$/);
const pending = z.object({
  id: z.string(),
  /** The branch on which it began, or the commit where there was none. */
  place: z.string().optional(),
  done: z.discriminatedUnion("type", [
    z.object({ type: z.literal("applied"), tree: z.string(), backup }),
    z.object({ type: z.literal("undone"), keptCommit: z.boolean().optional(), backup }),
  ]),
});

/** If there are `conflicts`, nothing was written. */
export type Written = { files: string[]; conflicts: string[] };

/** The edits that give the person's files the run's work up to `tree`. */
function editsOfWork({ journal, start }: StoredRun, store: Store, tree: string): Edit[] {
  const { ending, baseline = tree, found = baseline } = start.workspace ?? {};
  const { delivered } = journal.state.files;
  const isIgnored = ignoredIn(store, tree);
  // After `git rm --cached .env`, the file leaves the commit and stays on disk.
  const isUntracked = ({ path, after }: TreeChange): boolean => !after && isIgnored(path);
  const changesFrom = (from: string): TreeChange[] =>
    treeChanges(store, from, tree).filter((each) => !isUntracked(each));
  // The person's files may hold what was applied before, or the work of the run that this one continues.
  const bases = unique(compact([delivered, ending === "branch" && start.parent?.tree, found]));
  const options = new Map(bases.map((from) => [from, changesFrom(from)]));
  const due = new Set(options.get(delivered ?? found)?.map(({ path }) => path));
  const edits = [...options].flatMap(([from, changes]) => editing.changesToEdits(store, from, tree, changes));
  return editing.chooseEdits(start.origin, edits, due);
}

/** Writes those edits, merged with what the person has done meanwhile. */
export function applyWork(run: StoredRun, store: Store, tree: string, edits?: Edit[]): Written {
  const { journal, start } = run;
  const { baseline = tree, found = baseline } = start.workspace ?? {};
  const changes = treeChanges(store, journal.state.files.delivered ?? found, tree);
  const written = writeFiles(run, edits ?? editsOfWork(run, store, tree), { type: "applied", tree });
  if (written.conflicts.length > 0) return written;
  const isIgnored = ignoredIn(store, tree);
  const ignored = changes.filter(({ path, before, after }) => !(before && after) && isIgnored(path));
  const tell = (text: string, files: TreeChange[]): void => {
    if (files.length > 0)
      journal.record({ type: "noted", text: `${text}: ${formatList(files.map(({ path }) => path))}` });
  };
  const [added, removed] = [ignored.filter(({ after }) => after), ignored.filter(({ after }) => !after)];
  tell("The change also moves these submodules, which stay as you have them", changes.filter(isSubmodule));
  tell("These ignored files are no longer tracked, and stay on disk. Run `git rm --cached` on", removed);
  tell("The change adds these although git ignores them. Run `git add -f` on", added);
  return written;
}

/** Only its holder may write the person's files. */
export function lockFiles(repo: Repo, signal?: AbortSignal): Promise<Release> {
  return waitForLock(join(repo.stateDir, "writing"), signal);
}

/** Journals `event` once all of the edits are written. */
export function writeFiles(run: StoredRun, wanted: readonly Edit[], event: Done): Written {
  const { id, origin } = run.start;
  finishPending(run.repo);
  const { edits, conflicts } = editing.planEdits(origin, wanted);
  if (conflicts.length > 0) return { files: [], conflicts };
  const done = { ...event, backup: randomBytes(4).toString("hex") };
  // One note for each run, since a write that was cut off on another branch has to wait.
  const note = join(run.repo.stateDir, `writing-${id}.json`);
  editing.saveEdits(backupFolder(run, done.backup), edits);
  writeText(note, JSON.stringify({ id, place: headState(origin), done }), { isVital: true });
  return { files: edits.map(({ path }) => path), conflicts: complete(note, run, edits, done) };
}

/** The repository, for a command about its runs. A write that a kill has cut off is finished first. */
export function openRepoOfRuns(dir: string, warn: Warn): Repo {
  const repo = openRepo(dir);
  // If the lock is taken, its holder is still at it.
  const release = pendingNotes(repo).length > 0 && takeLock(join(repo.stateDir, "writing"), 0);
  if (!release) return repo;
  try {
    for (const text of finishPending(repo)) warn(text);
    return repo;
  } finally {
    release();
  }
}

export function backupFolder({ journal }: StoredRun, name: string): string {
  return join(journal.folder, "backups", name);
}

/** Gives what the person has to be told. */
function finishPending(repo: Repo): string[] {
  return pendingNotes(repo).flatMap((note) => {
    const { id, place, done } = pending.parse(parseJson(readText(note) ?? ""));
    const [run] = readableRuns(repo, [id]);
    if (!run || run.state.files.backups.has(done.backup)) {
      removeTree(note);
      return [];
    }
    const command = `agent-patterns runs ${done.type === "applied" ? "apply" : "undo"} ${id}`;
    const cutOff = `Run ${id} was cut off while it wrote your files`;
    if (place !== headState(run.start.origin))
      return `${cutOff} on ${place?.replace("refs/heads/", "") ?? "some branch"}. Nothing is written here unless you run: ${command}`;
    const edits = editing.loadEdits(backupFolder(run, done.backup));
    const conflicts = complete(note, run, edits, done);
    if (conflicts.length === 0) return `${cutOff}. That is now finished, for ${count(edits.length, "file")}.`;
    return `${cutOff}. That was taken back, since you have edited ${formatList(conflicts)}. To try again: ${command}`;
  });
}

function headState(root: string): string {
  const { head, headRef } = readHead(root);
  return (headRef === "HEAD" && head) || headRef;
}

function complete(note: string, { start, journal }: StoredRun, edits: readonly Edit[], done: Done): string[] {
  try {
    const conflicts = editing.writeEdits(start.origin, edits);
    if (conflicts.length === 0) journal.record(done);
    return conflicts;
  } finally {
    removeTree(note);
  }
}

function pendingNotes({ stateDir }: Repo): string[] {
  return namesIn(stateDir).flatMap((name) => (/^writing.*\.json$/.test(name) ? join(stateDir, name) : []));
}

export function sameLines(conflicts: string[]): string {
  return `You and the team changed the same lines in: ${formatList(conflicts, 20)}`;
}
