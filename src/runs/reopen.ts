import { statSync } from "node:fs";
import { ChangeTracker } from "../engine/changes.ts";
import { backUpIgnored } from "../git/backup.ts";
import { Checkout } from "../git/checkout.ts";
import { snapshotWorkTree } from "../git/in-place.ts";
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
  const last = {
    branch: files.committed?.branch,
    commit: files.committed?.commit ?? start.parent?.work?.commit,
    tree: files.tree,
  };
  const wasRestored = restoreWorktree(start, folder, last);
  const checkout = new Checkout(start, folder, files.byproducts);
  // First, since a role that was killed may have left HEAD on another branch.
  const report = checkout.roles.end();
  requireSamePlace(start, last);
  if (!start.workspace.baseline) return [];

  const edits = new ChangeTracker(journal, checkout).sincePause(report, diedAt);
  // A worktree holds nothing of the person's, but a role there can reach their checkout.
  const persons = start.workspace.branch
    ? snapshotWorkTree(start.origin, folder, start.record)
    : checkout.snapshot();
  const theirs = new Set(edits.flatMap((event) => (event.type === "edited" ? event.theirs : [])));
  const needsBackup = persons && (start.workspace.branch || theirs.size > 0);
  // The only copy of a file that a role has overwritten must not be renewed.
  const lost = lostIgnoredFiles(start, journal, diedAt);
  if (persons && !needsBackup)
    backUpIgnored(start.origin, ignoredBackupFolder(folder), persons.ignored.keys(), lost);
  const backups = needsBackup
    ? backUpWorkTree(start.origin, folder, runRef("resumed", start.id, String(Date.now())), persons, lost)
    : [];
  const ofPerson = (event: NewEvent): NewEvent =>
    event.type === "backed-up" && event.root === start.workspace.root
      ? { ...event, paths: event.paths.filter((path) => theirs.has(path)) }
      : event;
  return [
    ...(wasRestored ? [{ type: "set-up" as const, commands: [] }] : []),
    ...edits,
    ...backups.map(ofPerson),
  ];
}

/** A command that was under way may have written until the run died, when the watchdog touched the journal. */
function lastSignOfLife({ folder, state }: Journal): number {
  const actions = [...state.turns.values()].flatMap((turn) => [...turn.actions.values()]);
  const wasBusy =
    actions.some(({ output }) => output === undefined) ||
    [...state.effects.values()].some(({ result }) => !result);
  return wasBusy ? statSync(journalPath(folder)).mtimeMs : state.lastAt;
}
