// A background run is an ordinary one whose driver is a process of its own. That process has the environment
// of the command that queued it, and waits in line until one of the repository's `jobs` places is free.

import { join } from "node:path";
import { readPersonalConfig } from "../config/personal.ts";
import { parseConfig, readConfigText } from "../config/project.ts";
import { DEFAULT_JOBS } from "../config/schema.ts";
import type { Repo } from "../git/repo.ts";
import { ignoredPaths } from "../git/status.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { driverLock } from "../journal/store.ts";
import { BIN } from "../package.ts";
import { startInBackground } from "../platform/background.ts";
import { joinLine, takePlace } from "../platform/line.ts";
import { passLock, type Release } from "../platform/lock.ts";
import { pinnedObjects } from "../workspace/private-copy.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { linkObjects } from "../workspace/store.ts";
import { admit, type Opening } from "./open.ts";
import { requirePerson } from "./replies.ts";
import type { Runtime } from "./runtime.ts";

/** Journals all that the run needs to be driven later. Its copy is made only then. */
export function enqueue(repo: Repo, opening: Opening, runtime: Runtime): void {
  const { journal, start, settings, files, events = [] } = opening;
  const isNew = !journal.state.start;
  // Its process would be ended with the role's.
  if (runtime.background) requirePerson(runtime.env);
  admit(opening, runtime);
  const { jobs = readPersonalConfig(runtime.env).jobs ?? DEFAULT_JOBS } = parseConfig(
    readConfigText(repo.root) ?? "",
  ).value;
  journal.addSecrets(
    knownSecrets(start.origin, ignoredPaths(start.origin), runtime.env).map(({ value }) => value),
  );
  // The person may rewrite their history and run gc before the run has its turn.
  if (isNew && start.workspace)
    linkObjects(join(repo.commonDir, "objects"), pinnedObjects(start.workspace.root));
  const { tree, outside, conflicts } = files ?? {};
  journal.record(
    ...(isNew ? [{ type: "started", ...start } satisfies NewEvent] : []),
    { ...settings, type: "queued", jobs },
    ...(tree ? [{ type: "edited", tree, outside, conflicts } satisfies NewEvent] : []),
    ...events,
  );
}

/** Hands a queued run, which this process has claimed, to a new one. */
export async function startWorker(repo: Repo, { journal, start }: Opening, { env }: Runtime): Promise<void> {
  const command = [process.execPath, BIN, "runs", "work", start.id];
  const pid = await startInBackground(command, { cwd: repo.root, env, log: workerLog(journal) });
  passLock(driverLock(journal.folder), pid);
  // From here, since workers do not come up in the order in which they were started.
  joinLine(lineOf(repo), rankOf(journal), pid);
}

export function awaitPlace(repo: Repo, journal: Journal, signal: AbortSignal): Promise<Release> {
  return takePlace(lineOf(repo), { rank: rankOf(journal), places: journal.state.jobs ?? 1 }, signal);
}

/** What the worker would have printed at a terminal. */
export function workerLog({ folder }: Journal): string {
  return join(folder, "worker.log");
}

/** A run that comes back from a question or a crash goes before those that were started after it. */
function rankOf({ state }: Journal): number {
  return state.start?.at ?? 0;
}

function lineOf({ stateDir }: Repo): string {
  return join(stateDir, "jobs");
}
