import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { leftOutFiles } from "../engine/evidence.ts";
import type { Stop } from "../engine/journal/events.ts";
import { journalPath, runFolder, startedAt } from "../engine/journal/journal.ts";
import type { StoredRun } from "../engine/run.ts";
import { branchesWith, checkedOutBranches } from "../git/branches.ts";
import { type Repo, resolveCommit, tryGit } from "../git/git.ts";
import { changedPaths } from "../git/trees.ts";
import { requirePerson } from "../guard/variables.ts";
import { compact, intersection, uniqueBy } from "../platform/collections.ts";
import { orUndefined } from "../platform/errors.ts";
import { freeableBytes, namesIn, removeTree } from "../platform/files.ts";
import { formatList } from "../platform/text.ts";
import { type DraftItem, isInEffect, openQueue } from "../review/queue.ts";
import { moveBranch } from "../workspace/commit.ts";
import { largeObjects } from "../workspace/store.ts";
import { copiesFolder, isCopyOf, isOrphanedCopy, ownerMark } from "../workspace/workspace.ts";
import type { OpenRun } from "./open.ts";
import * as stored from "./store.ts";

/** Something that a run left behind. With a `reason` it is kept. */
export type Leftover = { run: string; kind: LeftoverKind; name: string; reason?: string };
type LeftoverKind = "worktree" | "branch" | "snapshot";

type Planned = Leftover & { paths: string[]; free?(): void };

const EXPIRY_MS = 7 * 24 * 3_600_000;

/** What a run does as it finishes: it drops its packages, and frees old copies whose work is safe elsewhere. */
export function tidyUp({ repo, state, copy }: OpenRun): void {
  // The run's own result stands, whatever goes wrong here.
  orUndefined(() => {
    copy?.dropPackages([...state.files.written]);
    const isOld = (time: number): boolean => Date.now() - time > EXPIRY_MS;
    const ids = [...listCopies(repo).values()].filter((id) => isOld(startedAt(id)));
    const old = stored.readableRuns(repo, ids).filter((run) => isOld(run.state.lastAt));
    const safe = old.flatMap((run) => ofFiles(run)).filter(({ reason }) => !reason);
    safe.flatMap(({ paths }) => paths).forEach(removeTree);
  });
}

/** Frees the copies and branches whose work is safe elsewhere or has been discarded, and keeps the rest. */
export function cleanRuns(repo: Repo, dryRun: boolean): { leftovers: Leftover[]; bytes: number } {
  if (!dryRun) requirePerson();
  const runs = stored.readableRuns(repo);
  const drafts = openQueue(repo).drafts;
  const standing = runs.filter(({ state }) => !state.files.undone && !state.isDiscarded);
  const continued = new Map(standing.map(({ start }) => [start.parent?.id, start.parent]));
  // A follow-up has taken over its parent's work.
  const latest = runs.filter(({ start }) => !continued.has(start.id));
  const branches = latest.flatMap((run) => runWork(run)?.branch ?? []);
  const all = [
    ...runs.flatMap((run) => ofFiles(run, continued.get(run.start.id))),
    ...latest.flatMap((run) => (stored.isFinished(run.status) ? ofBranch(run, drafts, branches) : [])),
    ...strayCopies(repo),
  ];
  const planned = uniqueBy(all, ({ name }) => name);
  const going = planned.filter(({ reason }) => !reason);
  const bytes = freeableBytes(going.flatMap(({ paths }) => paths));
  for (const { paths, free } of dryRun ? [] : going) {
    paths.forEach(removeTree);
    free?.();
  }
  return { leftovers: planned.map(({ paths, free, ...leftover }) => leftover), bytes };
}

function runWork({ start, journal }: StoredRun): Stop["work"] {
  return journal.state.stop?.work ?? start.parent?.work;
}

/** `taken` is what a follow-up has taken over. */
function ofFiles(run: StoredRun, taken?: { tree?: string }): Planned[] {
  const { repo, start, status } = run;
  const [id, name] = [start.id, start.workspace?.root];
  const hasCopy = name && existsSync(name) && (isCopyOf(repo, name) || isOrphanedCopy(name));
  const reason = hasCopy ? unsavedIn(run, taken) : undefined;
  const paths =
    !reason && (stored.isFinished(status) || status === "discarded") ? unchangedLargeFiles(run) : [];
  return compact<Planned>([
    hasCopy && { run: id, kind: "worktree", name, reason, paths: [dirname(name)] },
    paths.length > 0 && { run: id, kind: "snapshot", name: `of large files, in run ${id}`, paths },
  ]);
}

/** Those that the run stored and left alone. No diff, undo or follow-up reads them. */
function unchangedLargeFiles(run: StoredRun): string[] {
  const [store, { workspace, parent }, { tree }] = [stored.runStore(run), run.start, run.state.files];
  const large = largeObjects(store);
  const ends = compact([workspace?.baseline, workspace?.found, parent?.tree, tree, run.state.stop?.tree]);
  const listings = large.length > 0 ? ends.map((end) => tryGit(store, ["ls-tree", "-r", end]) ?? "") : [];
  return large.flatMap(([id, path]) => {
    const entries = listings.map((text) => String(text.match(RegExp(`.* blob ${id}\t.*`, "g")) ?? ""));
    return new Set(entries).size === 1 && entries[0] !== "" ? path : [];
  });
}

function unsavedIn(run: StoredRun, taken?: { tree?: string }): string | undefined {
  const { start, journal, status } = run;
  const { files, stop } = journal.state;
  if (stored.isInProgress(status) || (!stored.isFinished(status) && !files.undone))
    return "its run has not finished";
  const store = stored.runStore(run);
  const copy = stored.openCopy(run, store);
  if (!copy?.exists || !files.tree) return undefined;
  const { tree } = copy.snapshot();
  const edited = stop ? changedPaths(store, files.tree, tree) : [];
  const carried = edited.length > 0 && taken?.tree;
  const untaken = carried ? intersection(edited, changedPaths(store, carried, tree)) : edited;
  const leftOut = files.undone ? [] : Object.values(leftOutFiles(run, copy)).flat();
  const unsaved = [...untaken, ...leftOut];
  if (unsaved.length > 0) return `only it has the changes to: ${formatList(unsaved)}`;
  const span = stored.workSpan(run, store);
  const isDelivered = span?.[0] === span?.[1] || files.delivered === files.tree || files.undone || stop?.work;
  if (taken || isDelivered) return undefined;
  return `only it has the run's work. See: agent-patterns runs diff ${start.id}`;
}

/** `branches` may all go in this clean, so none of them makes another's commits safe. */
function ofBranch(run: StoredRun, drafts: DraftItem[], branches: string[]): Planned[] {
  const { repo, start } = run;
  const branch = runWork(run)?.branch;
  const tip = branch && resolveCommit(repo.root, `refs/heads/${branch}`);
  if (!branch || !tip) return [];
  const own = drafts.filter(({ draft }) => draft.branch === branch);
  const isSafe =
    branchesWith(repo.root, tip).some((other) => !branches.includes(other)) ||
    own.some((item) => isInEffect(item) && item.draft.commit === tip);
  const usedAt = checkedOutBranches(repo.root).get(branch);
  const reason =
    (own.some(({ state }) => state === "pending") ? "its draft waits in the queue" : undefined) ??
    (isSafe ? undefined : "its commits are on no other branch") ??
    (usedAt && `it is checked out in ${usedAt}`);
  const free = (): void => moveBranch(stored.runStore(run), branch, tip, undefined);
  return [{ run: start.id, kind: "branch", name: branch, reason, paths: [], free }];
}

/** Copies that no journal names: the run was killed before it had one, or its folder has been deleted. */
function strayCopies(repo: Repo): Planned[] {
  const hasRun = (folder: string): boolean => existsSync(journalPath(folder)) || stored.isDriven(folder);
  const strays = [...listCopies(repo)].filter(([, id]) => !hasRun(runFolder(repo, id)));
  return strays.map(([name, id]) => ({ run: id, kind: "worktree", name, paths: [name] }));
}

/** The id of each copy's run, by the copy's folder. */
function listCopies(repo: Repo): Map<string, string> {
  const names = namesIn(copiesFolder(repo)).filter((name) => name.endsWith(ownerMark(repo)));
  return new Map(names.map((name) => [join(copiesFolder(repo), name), /^\d+-\d+-\w+/.exec(name)?.[0] ?? ""]));
}
