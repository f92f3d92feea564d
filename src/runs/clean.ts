import { existsSync } from "node:fs";
import { join } from "node:path";
import { leftOutFiles } from "../engine/evidence.ts";
import type { Stop } from "../engine/journal/events.ts";
import { journalPath, runFolder } from "../engine/journal/journal.ts";
import type { StoredRun } from "../engine/run.ts";
import { branchesWith, checkedOutBranches } from "../git/branches.ts";
import { type Repo, resolveCommit } from "../git/git.ts";
import { changedPaths } from "../git/trees.ts";
import { requirePerson } from "../guard/variables.ts";
import { uniqueBy } from "../platform/collections.ts";
import { namesIn, removeTree } from "../platform/files.ts";
import { formatList } from "../platform/text.ts";
import { type DraftItem, isInEffect, openQueue } from "../review/queue.ts";
import { moveBranch } from "../workspace/commit.ts";
import { copiesFolder, isCopyOf, isOrphanedCopy, ownerMark, removeCopy } from "../workspace/workspace.ts";
import { isDriven, isFinished, isInProgress, openCopy, readableRuns, runStore, workSpan } from "./store.ts";

/** Something that a run left behind. With a `reason` it is kept. */
export type Leftover = { run: string; kind: "worktree" | "branch"; name: string; reason?: string };

type Planned = Leftover & { free(): void };

/** Frees the copies and branches whose work is safe elsewhere or has been discarded, and keeps the rest. */
export function cleanRuns(repo: Repo, dryRun: boolean): Leftover[] {
  if (!dryRun) requirePerson();
  const runs = readableRuns(repo);
  const drafts = openQueue(repo).drafts;
  const standing = runs.filter(({ state }) => !state.files.undone && !state.isDiscarded);
  const continued = new Set(standing.map(({ start }) => start.parent?.id));
  // A follow-up has taken over its parent's work.
  const latest = runs.filter(({ start }) => !continued.has(start.id));
  const branches = latest.flatMap((run) => runWork(run)?.branch ?? []);
  const all = [
    ...runs.flatMap((run) => ofCopy(run, continued.has(run.start.id))),
    ...latest.flatMap((run) => (isFinished(run.status) ? ofBranch(run, drafts, branches) : [])),
    ...strayCopies(repo),
  ];
  return uniqueBy(all, ({ name }) => name).map(({ free, ...leftover }) => {
    if (!leftover.reason && !dryRun) free();
    return leftover;
  });
}

function runWork({ start, journal }: StoredRun): Stop["work"] {
  return journal.state.stop?.work ?? start.parent?.work;
}

function ofCopy(run: StoredRun, isContinued: boolean): Planned[] {
  const { repo, start } = run;
  const name = start.workspace?.root;
  if (!name || !existsSync(name) || !(isCopyOf(repo, name) || isOrphanedCopy(name))) return [];
  const reason = unsavedIn(run, isContinued);
  return [{ run: start.id, kind: "worktree", name, reason, free: () => removeCopy(repo, name) }];
}

function unsavedIn(run: StoredRun, isContinued: boolean): string | undefined {
  const { start, journal, status } = run;
  const { files, stop } = journal.state;
  if (isInProgress(status) || (!isFinished(status) && !files.undone)) return "its run has not finished";
  const store = runStore(run);
  const copy = openCopy(run, store);
  if (!copy?.exists || !files.tree || isContinued) return undefined;
  const now = copy.snapshot();
  const leftOut = files.undone ? [] : Object.values(leftOutFiles(run, copy)).flat();
  const unsaved = [...(stop ? changedPaths(store, files.tree, now.tree) : []), ...leftOut];
  if (unsaved.length > 0) return `only it has the changes to: ${formatList(unsaved)}`;
  const span = workSpan(run, store);
  const isDelivered = span?.[0] === span?.[1] || files.delivered === files.tree || files.undone || stop?.work;
  return isDelivered ? undefined : `only it has the run's work. See: agent-patterns runs diff ${start.id}`;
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
  const free = (): void => moveBranch(runStore(run), branch, tip, undefined);
  return [{ run: start.id, kind: "branch", name: branch, reason, free }];
}

/** Copies that no journal names: the run was killed before it had one, or its folder has been deleted. */
function strayCopies(repo: Repo): Planned[] {
  const [copies, mark] = [copiesFolder(repo), ownerMark(repo)];
  return namesIn(copies).flatMap((name) => {
    const id = /^\d+-\d+-\w+/.exec(name)?.[0] ?? "";
    const folder = runFolder(repo, id);
    if (!name.endsWith(mark) || existsSync(journalPath(folder)) || isDriven(folder)) return [];
    const path = join(copies, name);
    return [{ run: id, kind: "worktree", name: path, free: () => removeTree(path) }];
  });
}
