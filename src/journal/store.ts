import { existsSync } from "node:fs";
import { basename, isAbsolute, join, posix } from "node:path";
import { hasWorkTree, ownRecordsFolder, type Repo } from "../git/repo.ts";
import { UserError } from "../platform/errors.ts";
import { namesIn } from "../platform/files.ts";
import { holderOf, type Release, takeLock } from "../platform/lock.ts";
import type { RunStart, Stop } from "./events.ts";
import { journalPath, runFolder } from "./folders.ts";
import { type Journal, openJournal } from "./journal.ts";
import type { RunState } from "./state.ts";

export type Status = Stop["status"] | "running" | "queued" | "discarded";

export interface StoredRun {
  journal: Journal;
  start: RunStart;
  status: Status;
}

/** Newest first. */
export function runIds(repo: Repo): string[] {
  return namesIn(runFolder(repo, ""))
    .filter((id) => existsSync(journalPath(runFolder(repo, id))))
    .reverse();
}

/** Undefined for a run that was killed before it had recorded anything. */
export function readRun(repo: Repo, id: string, env: NodeJS.ProcessEnv): StoredRun | undefined {
  const folder = runFolder(repo, id);
  // Before the journal, or a run that ends between the two looks would seem to have died.
  const isLive = isDriven(folder);
  const journal = openJournal(folder, env);
  const { start } = journal.state;
  if (start) bindTo(repo, start);
  return start && { journal, start, status: statusOf(journal.state, isLive) };
}

export function statusOf({ stop, queued, isDiscarded }: RunState, hasDriver: boolean): Status {
  if (isDiscarded) return "discarded";
  return stop?.status ?? (hasDriver ? (queued ? "queued" : "running") : "interrupted");
}

/** A run acts on the repository that holds its journal, also once that has been moved or copied. */
function bindTo(repo: Repo, start: RunStart): void {
  if (!hasWorkTree(repo, start.origin)) start.origin = repo.root;
  if (isAbsolute(start.record)) start.record = posix.join(ownRecordsFolder(repo), basename(start.record));
}

/** Newest first. One unreadable journal must not hide the other runs. */
export function readableRuns(
  repo: Repo,
  env: NodeJS.ProcessEnv,
  wanted: (id: string) => boolean = () => true,
  warn?: (text: string) => void,
): StoredRun[] {
  return runIds(repo)
    .filter(wanted)
    .flatMap((id) => {
      try {
        return readRun(repo, id, env) ?? [];
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        warn?.(error.message);
        return [];
      }
    });
}

/** By its id, or by a start or an end of the id that no other run shares. With none given, the last run. */
export function findRun(repo: Repo, given: string | undefined, env: NodeJS.ProcessEnv): StoredRun {
  if (given === undefined) return lastRun(repo, env);
  const [id, ...others] = runIds(repo).filter((each) => each.startsWith(given) || each.endsWith(given));
  const run = id !== undefined && others.length === 0 ? readRun(repo, id, env) : undefined;
  if (run) return run;
  const message =
    others.length > 0 ? `"${given}" matches ${others.length + 1} runs.` : `There is no run "${given}".`;
  throw new UserError({ code: "no-run", message, hint: "See the ids with `agent-patterns runs`." });
}

function lastRun(repo: Repo, env: NodeJS.ProcessEnv): StoredRun {
  for (const run of newestFirst(repo, env)) return run;
  throw new UserError({
    code: "no-run",
    message: "There is no run yet.",
    hint: 'Start one with `agent-patterns run "<request>"`.',
  });
}

/** An id tells only the second in which its run began, and several can begin in one. */
function* newestFirst(repo: Repo, env: NodeJS.ProcessEnv): Generator<StoredRun> {
  const ids = runIds(repo);
  const startOf = ({ journal }: StoredRun): number => journal.state.start?.at ?? 0;
  for (const second of new Set(ids.map((id) => id.slice(0, 15))))
    yield* ids
      .filter((id) => id.startsWith(second))
      .flatMap((id) => readRun(repo, id, env) ?? [])
      .sort((a, b) => startOf(b) - startOf(a));
}

/** The run, then the one that it continues, and so on. */
export function lineageOf(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): [StoredRun, ...StoredRun[]] {
  const [parent] = readableRuns(repo, env, (id) => id === run.start.parent?.id);
  return [run, ...(parent ? lineageOf(repo, parent, env) : [])];
}

/** The latest first. A run's files and its branch have passed to that one. */
export function followUpsOf(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): StoredRun[] {
  // Two ids of one second can be in either order.
  const later = readableRuns(repo, env, (id) => id >= run.start.id.slice(0, -7));
  const after = ({ start: { id } }: StoredRun): StoredRun[] => {
    const next = later.find(({ start, status }) => start.parent?.id === id && status !== "discarded");
    return next ? [...after(next), next] : [];
  };
  return after(run);
}

export function latestUnfinished(
  repo: Repo,
  env: NodeJS.ProcessEnv,
  canGoOn: (run: StoredRun) => boolean = () => false,
): StoredRun {
  let live: StoredRun | undefined;
  for (const run of newestFirst(repo, env)) {
    if (run.start.isSession) continue;
    if (isInProgress(run.status)) live ??= run;
    else if (run.status !== "discarded" && (!isFinished(run.status) || canGoOn(run))) return run;
  }
  if (live) throw alreadyDriven(live.journal.folder);
  throw new UserError({
    code: "no-run",
    message: "There is no unfinished run.",
    hint: "See `agent-patterns runs`.",
  });
}

export function isFinished(status: Status | undefined): boolean {
  return status === "passed" || status === "unresolved";
}

export function isInProgress(status: Status): boolean {
  return status === "running" || status === "queued";
}

export function refuseDiscarded({ journal, start }: StoredRun): void {
  if (!journal.state.isDiscarded) return;
  throw new UserError({
    code: "discarded",
    message: "That run has been discarded.",
    hint: `Start a new one. Its changes can still be had with \`agent-patterns runs apply ${start.id}\`.`,
  });
}

export function isDriven(folder: string): boolean {
  return holderOf(driverLock(folder)) !== undefined;
}

/** Makes this process the run's only driver. */
export function claimRun(folder: string, patienceMs = 200): Release {
  const release = takeLock(driverLock(folder), patienceMs);
  if (release) return release;
  throw alreadyDriven(folder);
}

function alreadyDriven(folder: string): UserError {
  return new UserError({
    code: "run-busy",
    message: `That run is still running, in process ${holderOf(driverLock(folder))}.`,
    hint: `Let it finish, or stop it with \`agent-patterns runs stop ${basename(folder)}\`.`,
  });
}

export function driverLock(folder: string): string {
  return join(folder, "driver");
}
