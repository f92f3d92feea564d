import { statSync } from "node:fs";
import { ChangeTracker } from "../engine/changes.ts";
import { backUp, backUpIgnored } from "../git/backup.ts";
import { newerBase } from "../git/base.ts";
import { Checkout } from "../git/checkout.ts";
import { snapshotWorkTree, useWorkTree } from "../git/in-place.ts";
import { requireSamePlace, restoreWorktree } from "../git/reopen.ts";
import { runRef } from "../git/workspace.ts";
import type { RunStart } from "../journal/events.ts";
import { journalPath } from "../journal/folders.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { backUpWorkTree, ignoredBackupFolder, lostIgnoredFiles } from "./backups.ts";

/** Takes a run's files up again after a pause, and gives the events for what has become of them. */
export function reopenFiles(start: RunStart, journal: Journal): NewEvent[] {
  const { folder, state } = journal;
  const { files } = state;
  const diedAt = lastSignOfLife(journal);
  const { committed, undone } = files;
  const last = {
    branch: committed?.branch ?? start.workspace.branch ?? start.parent?.work?.branch,
    commit:
      (undone && !undone.keptCommit ? committed?.parent : committed?.commit) ?? start.parent?.work?.commit,
    tree: files.tree,
  };
  const wasRestored = restoreWorktree(start, folder, last);
  const checkout = new Checkout(start, folder, files.byproducts);
  // First, since a role that was killed may have left HEAD on another branch.
  const report = checkout.roles.end();
  requireSamePlace(start, last);
  if (!start.workspace.baseline) return [];

  const edits = new ChangeTracker(journal, checkout).sincePause(report, diedAt);
  return [
    ...(wasRestored ? [{ type: "set-up" as const, commands: [] }] : []),
    ...edits,
    ...backUpPause(start, journal, checkout, edits, diedAt),
  ];
}

/** Backs up what the person has changed in the pause. */
function backUpPause(
  start: RunStart,
  journal: Journal,
  checkout: Checkout,
  edits: NewEvent[],
  diedAt: number,
): NewEvent[] {
  const { origin, workspace } = start;
  const { folder } = journal;
  const ref = runRef("resumed", start.id, String(Date.now()));
  const whose = workspace.branch ? "outside" : "theirs";
  const paths = new Set(edits.flatMap((event) => (event.type === "edited" ? (event[whose] ?? []) : [])));
  const ofPerson = (event: NewEvent): NewEvent =>
    event.type === "backed-up" && event.root === workspace.root
      ? { ...event, paths: event.paths.filter((path) => paths.has(path)) }
      : event;
  // The only copy of a file that a role has overwritten must not be renewed.
  const lost = lostIgnoredFiles(start, journal, diedAt);
  const now = checkout.snapshot();
  if (!now) return [];
  if (!workspace.branch) {
    if (paths.size > 0) return backUpWorkTree(origin, folder, ref, now, lost).map(ofPerson);
    backUpIgnored(origin, ignoredBackupFolder(folder), now.ignored.keys(), lost);
    return [];
  }
  const inWorktree = paths.size > 0 ? backUp(workspace.root, `${ref}-worktree`, now) : [];
  return [
    ...inWorktree.map((backup) => ofPerson({ type: "backed-up", ...backup })),
    // A role in a worktree can reach the person's checkout too.
    ...backUpWorkTree(origin, folder, ref, snapshotWorkTree(origin, folder, start.record), lost),
  ];
}

/** What a pull, a rebase or a merge has brought in a pause is not the team's work. Call once the pause is journaled. */
export function followHead(start: RunStart, journal: Journal): void {
  const { root, branch, head, baseline } = start.workspace;
  const { files } = journal.state;
  if (!baseline || !files.tree) return;
  const checkout = new Checkout(start, journal.folder, files.byproducts);
  const now = checkout.commitOf("HEAD");
  const hasCommit = Boolean(files.committed ?? start.parent?.work);
  if (now === head) return;
  if (!branch) {
    // With work in the files, the draft stays on the old HEAD, without the person's commits.
    const persons = files.ours.size === 0 && !hasCommit && checkout.snapshot();
    if (persons) journal.record({ type: "rebased", workspace: useWorkTree(root, persons), paths: [] });
    return;
  }
  const base = head && newerBase(root, head, start.base);
  // A base that holds the run's own commit has merged it.
  if (!base || (hasCommit && base === now)) return;
  const workspace = { ...start.workspace, head: base, baseline: checkout.treeOf(base) };
  const paths = checkout.changes(workspace.baseline, files.tree).map(({ path }) => path);
  journal.record({ type: "rebased", workspace, paths });
}

/** A command that was under way may have written until the run died, when the watchdog touched the journal. */
function lastSignOfLife({ folder, state }: Journal): number {
  const actions = [...state.turns.values()].flatMap((turn) => [...turn.actions.values()]);
  const wasBusy =
    actions.some(({ output }) => output === undefined) ||
    [...state.effects.values()].some(({ result }) => !result);
  return wasBusy ? statSync(journalPath(folder)).mtimeMs : state.lastAt;
}
