import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { type Backup, backUp, backUpIgnored, isInIgnoredFolder, lostIgnored } from "../git/backup.ts";
import { isRecord } from "../git/checkout.ts";
import { snapshotWorkTree } from "../git/in-place.ts";
import type { Snapshot } from "../git/snapshot.ts";
import { hasObject, treeChanges } from "../git/trees.ts";
import type { RunStart } from "../journal/events.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { commandLine } from "../platform/shell.ts";
import { count, someOf } from "../platform/text.ts";

const MOST_NAMED = 200;

export function ignoredBackupFolder(runFolder: string): string {
  return join(runFolder, "ignored");
}

/** Leaves a way back to every uncommitted file of the person's work tree. */
export function backUpWorkTree(
  root: string,
  runFolder: string,
  ref: string,
  snapshot: Snapshot,
  kept: readonly string[] = [],
): NewEvent[] {
  backUpIgnored(root, ignoredBackupFolder(runFolder), snapshot.ignored.keys(), kept);
  const { unreadable } = snapshot;
  const warning: NewEvent = {
    type: "noted",
    text: `Git cannot read these, so they have no backup: ${someOf(unreadable)}`,
  };
  return [
    ...backUp(root, ref, snapshot).map((backup): NewEvent => ({ type: "backed-up", ...backup })),
    ...(unreadable.length > 0 ? [warning] : []),
  ];
}

/** The person's uncommitted files that differ from a backup, each under the latest backup that was made before its change. */
export function overwrittenFiles(
  start: RunStart,
  { state, folder }: Journal,
  tree?: string,
): { backup: Backup; paths: string[]; others: string[] }[] {
  const { backups, ours, outside } = state.files;
  return [...new Set(backups.map(({ root }) => root))].flatMap((root) => {
    const isRuns = root === start.workspace.root;
    const isThere = existsSync(join(root, ".git"));
    // The backup of a worktree outlives it.
    const known = isRuns && (isThere ? tree : state.files.tree);
    const now = known || (isThere && snapshotWorkTree(root, folder, start.record).tree);
    const repo = isRuns ? start.origin : root;
    if (!now || !hasObject(repo, now)) return [];
    const own = backups.filter((backup) => backup.root === root && hasObject(repo, backup.tree));
    // Elsewhere, what changed before the latest backup did so in a pause, or has been reported.
    return (isRuns ? own : own.slice(-1)).map((backup) => {
      const changed = treeChanges(repo, backup.tree, now)
        .map(({ path }) => path)
        .filter((path) => !isRuns || ours.has(path) || outside.has(path));
      const saved = new Set(backup.paths);
      return {
        backup,
        paths: changed.filter((path) => saved.has(path)),
        others: changed.filter((path) => !saved.has(path)),
      };
    });
  });
}

/** For each of the person's files that the run may have overwritten, the one command that brings it back. */
export function recoveryNotices(start: RunStart, journal: Journal, tree: string): string[] {
  const notices = overwrittenFiles(start, journal, tree).flatMap(
    ({ backup: { root, ref }, paths, others }) => {
      const isElsewhere = start.workspace.branch && root === start.origin && paths.length + others.length > 0;
      const where = root === start.origin ? [] : ["-C", root];
      const named =
        paths.length > MOST_NAMED
          ? ["."]
          : paths.map((path) => (/[*?[]|^:/.test(path) ? `:(literal)${path}` : path));
      const restore = commandLine(["git", ...where, "restore", "--source", ref, "--", ...named]);
      return [
        ...(isElsewhere
          ? [
              `These changed in your own checkout during the run, by your hand or a role's: ${someOf([...paths, ...others])}`,
            ]
          : []),
        ...(paths.length > 0
          ? [
              `${count(paths.length, "uncommitted file")} of yours changed. To get back what was there: ${restore}`,
            ]
          : []),
      ];
    },
  );
  const lost = lostIgnoredFiles(start, journal);
  const copy = commandLine(["cp", "-R", `${ignoredBackupFolder(journal.folder)}/.`, start.origin]);
  return [
    ...notices,
    ...(lost.length > 0
      ? [`Ignored files of yours were changed or removed (${someOf(lost)}). To get them back: ${copy}`]
      : []),
  ];
}

/** The person's ignored files that the run, which was at work up to `until`, may have overwritten or removed. */
export function lostIgnoredFiles(
  { origin, workspace, record }: RunStart,
  { folder, state }: Journal,
  until = state.stop ? state.lastAt : Date.now(),
): string[] {
  const { ignored, ignoredByproducts, byproducts } = state.files;
  const under = (entries: Iterable<string>, path: string): boolean =>
    [...entries].some((entry) => entry === path || (entry.endsWith("/") && path.startsWith(entry)));
  return lostIgnored(origin, ignoredBackupFolder(folder)).filter((path) => {
    const isByproduct = !workspace.branch && (under(ignoredByproducts, path) || byproducts.has(path));
    if (isByproduct || isRecord(path, record)) return false;
    const stats = lstatSync(join(origin, path), { throwIfNoEntry: false });
    if (!stats || (!workspace.branch && under(ignored, path))) return true;
    return Math.floor(stats.ctimeMs) <= until && !isInIgnoredFolder(origin, path);
  });
}
