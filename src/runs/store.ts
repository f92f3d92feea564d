// Finds the runs of a repository, and opens what each has stored.

import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, posix } from "node:path";
import type { RunStart } from "../engine/journal/events.ts";
import { isRecord, Journal, journalPath, runFolder } from "../engine/journal/journal.ts";
import type { Status, StoredRun } from "../engine/run.ts";
import { hasWorkTree, openRepo, ownRecordsFolder, type Repo } from "../git/git.ts";
import { untrackedMatching } from "../git/status.ts";
import { hasObject, treeChanges, withEntries } from "../git/trees.ts";
import { type Defer, withCleanup } from "../platform/async.ts";
import { toArray } from "../platform/collections.ts";
import { orUserError, UserError, type Warn } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { lockHolder, type Release, requireLock } from "../platform/lock.ts";
import { PrivateCopy } from "../workspace/private-copy.ts";
import { type Skips, snapshotWorkTree } from "../workspace/snapshot.ts";
import { openStore, type Store } from "../workspace/store.ts";
import { pinnedObjects } from "../workspace/workspace.ts";

/** Newest first. */
export function runIds(repo: Repo): string[] {
  const ids = namesIn(runFolder(repo, "")).reverse();
  return ids.filter((id) => existsSync(journalPath(runFolder(repo, id))));
}

/** Undefined for a run that was killed before it had recorded anything. */
export function readRun(repo: Repo, id: string): StoredRun | undefined {
  const folder = runFolder(repo, id);
  // Before the journal, or a run that ends between the two looks would seem to have died.
  const isLive = isDriven(folder);
  const journal = new Journal(folder);
  const { state } = journal;
  const { start, stop, queued, isDiscarded } = state;
  if (!start) return undefined;
  // A run acts on the repository that holds its journal, also once that has been moved or copied.
  if (!hasWorkTree(repo, start.origin)) start.origin = repo.root;
  if (isAbsolute(start.record)) start.record = posix.join(ownRecordsFolder(repo), basename(start.record));
  const status = stop?.status ?? (isLive ? (queued ? "queued" : "running") : "interrupted");
  return { repo, journal, state, start, status: isDiscarded ? "discarded" : status };
}

/** One unreadable journal must not hide the other runs. */
export function readableRuns(repo: Repo, ids = runIds(repo), warn?: Warn): StoredRun[] {
  return ids.flatMap((id) => {
    const run = orUserError(() => readRun(repo, id));
    if (run instanceof UserError) warn?.(run.message);
    return run && !(run instanceof UserError) ? run : [];
  });
}

/** By its id, or by a start or an end of the id that no other run shares. With none given, the last run. */
export function findRun(repo: Repo, given?: string): StoredRun {
  if (given === undefined) {
    for (const run of newestFirst(repo)) return run;
    throw new UserError("no-run", "There is no run yet.", 'Start one with `agent-patterns run "<request>"`.');
  }
  const [id, ...others] = runIds(repo).filter((each) => each.startsWith(given) || each.endsWith(given));
  const run = id && others.length === 0 && readRun(repo, id);
  if (run) return run;
  const message =
    others.length > 0 ? `"${given}" matches ${others.length + 1} runs.` : `There is no run "${given}".`;
  throw new UserError("no-run", message, "See the ids with `agent-patterns runs`.");
}

/** An id tells only the second in which its run began, and several can begin in one. */
function* newestFirst(repo: Repo): Generator<StoredRun> {
  const ids = runIds(repo);
  for (const second of new Set(ids.map((id) => id.slice(0, 15)))) {
    const runs = ids.flatMap((id) => (id.startsWith(second) && readRun(repo, id)) || []);
    yield* runs.sort((a, b) => (b.state.start?.at ?? 0) - (a.state.start?.at ?? 0));
  }
}

export function latestUnfinished(repo: Repo, canGoOn: (run: StoredRun) => boolean): StoredRun {
  let live: StoredRun | undefined;
  for (const run of newestFirst(repo)) {
    if (run.start.isSession || run.status === "discarded") continue;
    if (isInProgress(run.status)) live ??= run;
    else if (!isFinished(run.status) || canGoOn(run)) return run;
  }
  // Claiming one in progress fails, and says which process has it.
  if (live) return live;
  throw new UserError("no-run", "There is no unfinished run.", "See `agent-patterns runs`.");
}

/** The run, then the one that it continues, and so on. */
export function runLineage(run: StoredRun): StoredRun[] {
  const [parent] = readableRuns(run.repo, toArray(run.start.parent?.id));
  return [run, ...(parent ? runLineage(parent) : [])];
}

/** The latest first. A run's files and its branch have passed to that one. */
export function findFollowUps(run: StoredRun): StoredRun[] {
  // Two ids of one second can be in either order.
  const ids = runIds(run.repo).filter((id) => id >= run.start.id.slice(0, -7));
  const later = readableRuns(run.repo, ids).filter(({ status }) => status !== "discarded");
  const after = ({ start: { id } }: StoredRun): StoredRun[] => {
    const next = later.find(({ start }) => start.parent?.id === id);
    return next ? [...after(next), next] : [];
  };
  return after(run);
}

export function isFinished(status: Status | undefined): boolean {
  return status === "passed" || status === "unresolved";
}

/** The team is done, although its work may wait for the person's own edits to make way. */
export function hasEnded({ status, state }: StoredRun): boolean {
  return isFinished(status) || state.stop?.question?.kind === "conflict";
}

export function isInProgress(status: Status): boolean {
  return status === "running" || status === "queued";
}

export function refuseDiscarded({ state, start }: StoredRun): void {
  const hint = `Start a new one. Its changes can still be had with \`agent-patterns runs apply ${start.id}\`.`;
  if (state.isDiscarded) throw new UserError("discarded", "That run has been discarded.", hint);
}

export function driverLock(folder: string): string {
  return join(folder, "driver");
}

export function isDriven(folder: string): boolean {
  return lockHolder(driverLock(folder)) !== undefined;
}

/** Makes this process the run's only driver. */
export function claimRun(folder: string, timeoutMs = 200): Release {
  const hint = `Let it finish, or stop it with \`agent-patterns runs stop ${basename(folder)}\`.`;
  const busy = (pid?: number): UserError =>
    new UserError("run-busy", `That run is still running, in process ${pid}.`, hint);
  return requireLock(driverLock(folder), timeoutMs, busy);
}

/** Gives `work` the run to itself, with its journal up to date. */
export function withClaim<Value>(run: StoredRun, work: (defer: Defer) => Promise<Value>): Promise<Value> {
  return withCleanup((defer) => {
    defer(claimRun(run.journal.folder));
    run.journal.refresh();
    return work(defer);
  });
}

/** Where the run's trees are. Its attempts share one, so that their trees can be compared. */
export function runStore({ repo, start, journal }: StoredRun): Store {
  const folder = start.attempt ? dirname(dirname(journal.folder)) : journal.folder;
  const origin = start.origin === repo.root ? repo : openRepo(start.origin);
  return openStore(origin, folder, start.workspace && pinnedObjects(start.workspace.root));
}

/** `copied` are the files that the config's `copy` put there. */
export function openCopy(run: StoredRun, store: Store, copied?: string[]): PrivateCopy | undefined {
  const { start, state } = run;
  const given = copied ?? untrackedMatching(start.origin, start.copy ?? []);
  const skips: Skips = (path) =>
    isRecord(path, start) || given.includes(path) || state.files.isByproduct(path);
  return start.workspace && new PrivateCopy(store, start.workspace, skips);
}

/** The person's files as they are, less the records of runs. */
export function finalTree(store: Store, start: RunStart): string {
  return snapshotWorkTree(store, (path) => isRecord(path, start)).tree;
}

/** The run's files as they are in its copy, or as last seen if that is gone. */
export function treeInCopy(run: StoredRun, store: Store): string | undefined {
  const copy = openCopy(run, store);
  return copy?.exists ? (copy.editsOnStart() ?? copy.snapshot()).tree : run.state.files.tree;
}

/** The files that the run stopped with. One that was killed has not journaled its last changes, and a discard keeps later ones. */
export function lastTree(run: StoredRun, store: Store): string | undefined {
  return (!run.state.isDiscarded && run.state.stop?.tree) || treeInCopy(run, store);
}

/** The two trees between which the run made its own changes. */
export function workSpan(run: StoredRun, store: Store): [from: string, to: string] | undefined {
  const { workspace, parent, record } = run.start;
  const to = workspace && lastTree(run, store);
  if (!workspace || !to) return undefined;
  const from = (workspace.ending === "files" ? workspace.found : parent?.tree) ?? workspace.baseline;
  const isKept = hasObject(store, from) && hasObject(store, to);
  const hint = `Its record lists them: ${record}`;
  if (!isKept) throw new UserError("no-files", "Git no longer has this run's files.", hint);
  const { inPlace } = run.state.files;
  const own = inPlace && treeChanges(store, from, to).filter(({ path }) => inPlace.has(path));
  return [from, own ? withEntries(store, from, own) : to];
}

/** A run that this process is about to drive. */
export function storedRun(repo: Repo, journal: Journal, start: RunStart): StoredRun {
  return { repo, journal, state: journal.state, start, status: "running" };
}

export function attemptJournals({ folder, state }: Journal): Journal[] {
  const length = state.start?.attempts?.count ?? 0;
  return Array.from({ length }, (_, index) => new Journal(join(folder, "attempts", String(index + 1))));
}
