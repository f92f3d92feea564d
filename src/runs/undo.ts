// What a person can do with a stopped run's work: apply it, undo it, or discard the run.

import { existsSync } from "node:fs";
import type { Work } from "../engine/journal/events.ts";
import type { NewEvent } from "../engine/journal/journal.ts";
import { MERGED_CHECK } from "../engine/journal/state.ts";
import type { StoredRun } from "../engine/run.ts";
import { resolveCommit } from "../git/git.ts";
import { changedPaths, treeChanges } from "../git/trees.ts";
import { requirePerson } from "../guard/variables.ts";
import { unique } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { formatList } from "../platform/text.ts";
import { isInEffect, openQueue } from "../review/queue.ts";
import { moveBranch, requireFreeBranch } from "../workspace/commit.ts";
import { changesToEdits, type Edit, loadEdits, planEdits, reversedEdits } from "../workspace/edits.ts";
import type { Store } from "../workspace/store.ts";
import { removeCopy } from "../workspace/workspace.ts";
import { applyWork, backupFolder, lockFiles, sameLines, writeFiles } from "./deliver.ts";
import { queueWork, runDrafts } from "./drafts.ts";
import { stopRun } from "./drive.ts";
import { recordStop } from "./finish.ts";
import * as runs from "./store.ts";

/** Gives the person's files a run's work, whether or not it passed. `reason` is why that is now no pass. */
export function applyRun(run: StoredRun): Promise<{ files: string[]; reason?: string }> {
  const { start, state } = run;
  requirePerson();
  return runs.withClaim(run, async (defer) => {
    requireLatest(run, "apply");
    const store = runs.runStore(run);
    const tree = runs.workSpan(run, store)?.[1];
    if (!tree) return { files: [] };
    defer(await lockFiles(run.repo));
    const { files, conflicts } = applyWork(run, store, tree);
    const hint = `Take your edits out of the way and try again, or have the author merge the two: agent-patterns say ${start.id} "Merge my edits"`;
    if (conflicts.length > 0)
      throw new UserError("conflict", `Nothing was written. ${sameLines(conflicts)}`, hint);
    const { stop } = state;
    if (stop?.question?.kind !== "conflict") return { files };
    const isChecked = start.verify.length === 0 || runs.finalTree(store, start) === tree;
    const unchecked =
      "The work is in your files, and was not checked together with your own changes. To do that: agent-patterns check";
    const failed =
      stop.subject === MERGED_CHECK && "The work is in your files, where the checks did not pass.";
    const reason = failed || (isChecked ? undefined : unchecked);
    const status = reason ? "unresolved" : "passed";
    const { hint: _, subject, question, ...settled } = stop;
    recordStop(run, { ...settled, status, reason, tree });
    queueWork({ ...run, status });
    return { files, reason };
  });
}

/** A follow-up has taken the run's work over, until it is undone. */
function requireLatest(run: StoredRun, verb: "apply" | "undo" | "discard"): void {
  const id = runs.findFollowUps(run).find(({ state }) => !state.files.undone)?.start.id;
  const advice = { undo: "Undo that first", discard: "Discard that first", apply: "Apply that one" }[verb];
  const fault = "Nothing was changed, since a follow-up has built on this run.";
  if (id) throw new UserError("later-edits", fault, `${advice}: agent-patterns runs ${verb} ${id}`);
}

/** Takes a run's work back, all of it or none: out of the person's files, off its branch and out of the queue. */
export function undoRun(run: StoredRun): Promise<{ files: string[]; published?: string }> {
  const { start, state } = run;
  const diff = `\`agent-patterns runs diff ${start.id}\``;
  requirePerson();
  return runs.withClaim(run, async (defer) => {
    if (!start.workspace || state.files.undone) return { files: [] };
    const inPlace = "That team worked in your own files, so its changes cannot be told from yours.";
    const byHand = `Read them with ${diff}. To take all of them back, pipe that to \`git apply -R\`.`;
    if (start.isSession) throw new UserError("later-edits", `Nothing was undone. ${inPlace}`, byHand);
    requireLatest(run, "undo");
    const store = runs.runStore(run);
    const work = state.stop?.work;
    const { published, droppable } = applyState(run);
    if (droppable) requireFreeBranch(start.origin, droppable.branch);
    defer(await lockFiles(run.repo));
    const edits = reversedEdits(appliedEdits(run, store));
    // The work may be in a stash for now, and has to be undone once it is back.
    const plan = planEdits(start.origin, edits);
    if (edits.length > 0 && !work && plan.edits.length + plan.conflicts.length === 0) return { files: [] };
    const { files, conflicts } = writeFiles(run, edits, { type: "undone", keptCommit: work && !droppable });
    const fault = `Nothing was undone. You have since edited the run's lines in: ${formatList(conflicts, 20)}`;
    if (conflicts.length > 0)
      throw new UserError("later-edits", fault, `See its changes with ${diff}, and undo them by hand.`);

    if (droppable) moveBranch(store, droppable.branch, droppable.commit, start.parent?.work?.commit);
    dismissDrafts(run, "Its run was undone.");
    const [, parent] = runs.runLineage(run);
    if (parent && runDrafts(parent).at(-1)?.state === "replaced") queueWork(parent);
    const span = droppable && start.workspace.ending === "branch" && runs.workSpan(run, store);
    return { files: unique([...files, ...(span ? changedPaths(store, ...span) : [])]), published };
  });
}

/** The pull request that holds the run's work. Without one its commit can go, unless another has been made on it. */
function applyState(run: StoredRun): { published?: string; droppable?: Work } {
  const published = runDrafts(run).find(isInEffect)?.note;
  const work = run.state.stop?.work;
  const isAtTip = work && resolveCommit(run.start.origin, `refs/heads/${work.branch}`) === work.commit;
  return { published, droppable: isAtTip && !published ? work : undefined };
}

/** All that the run wrote in the person's files, oldest first. */
function appliedEdits(run: StoredRun, store: Store): Edit[] {
  return run.state.files.applied.flatMap(({ backup = "", tree, inPlace }) => {
    if (!inPlace) return loadEdits(backupFolder(run, backup));
    const own = treeChanges(store, inPlace.from, tree).filter(({ path }) => inPlace.paths.includes(path));
    return changesToEdits(store, inPlace.from, tree, own);
  });
}

function dismissDrafts(run: StoredRun, note: string): void {
  const queue = openQueue(run.repo);
  for (const item of runDrafts(run, queue))
    if (item.state === "pending") queue.settle(item, "dismissed", note);
}

/** What a discard takes away, and what it leaves. */
export interface Losses {
  stops: boolean;
  files: string[];
  copies: string[];
  /** It loses the run's commit, and goes if it has no other. */
  branch?: string;
  drafts: string[];
  /** The work stays in the person's files. */
  applied: boolean;
  published?: string;
}

export function findLosses(run: StoredRun): Losses {
  requireLatest(run, "discard");
  const store = runs.runStore(run);
  const span = runs.workSpan(run, store);
  const { published, droppable } = applyState(run);
  const applied = run.state.files.applied.length > 0;
  const files = span ? changedPaths(store, span[0], runs.treeInCopy(run, store) ?? span[1]) : [];
  const drafts = runDrafts(run).flatMap(({ id, state }) => (state === "pending" ? id : []));
  const branch = applied ? undefined : droppable?.branch;
  const [stops, copies] = [runs.isInProgress(run.status), runCopies(run)];
  return { stops, files, copies, branch, drafts, applied, published };
}

/** Abandons a run. It never writes the person's files, and the journal keeps the changes for `runs diff`. */
export async function discardRun(given: StoredRun): Promise<void> {
  const run = await stopRun(given);
  if (run.state.files.applied.length === 0 && !run.start.isSession) await undoRun(run);
  return runs.withClaim(run, async () => {
    dismissDrafts(run, "Its run was discarded.");
    // The person may have worked in the copy since the run stopped.
    const tree = runs.treeInCopy(run, runs.runStore(run));
    const edited: NewEvent[] = tree ? [{ type: "edited", tree, past: true }] : [];
    run.journal.record({ type: "discarded" }, ...edited);
    for (const root of runCopies(run)) removeCopy(run.repo, root);
  });
}

function runCopies({ journal }: StoredRun): string[] {
  const starts = [journal, ...runs.attemptJournals(journal)].map(({ state }) => state.start);
  return unique(starts.flatMap((start) => start?.workspace?.root ?? [])).filter((root) => existsSync(root));
}
