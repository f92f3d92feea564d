// Takes a run to its next stop: now, or in the background. A background run is an ordinary one whose driver is
// a process of its own. That process waits until one of the repository's `jobs` slots is free.

import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { runEngine } from "../engine/engine.ts";
import { type NewEvent, RUN_VARIABLE } from "../engine/journal/journal.ts";
import type { Run, StoredRun } from "../engine/run.ts";
import { requirePerson } from "../guard/variables.ts";
import { BIN } from "../package.ts";
import { withCleanup } from "../platform/async.ts";
import { compact } from "../platform/collections.ts";
import { errorMessage, misuse, UserError } from "../platform/errors.ts";
import { acquireSlot, joinQueue, lockHolder, passLock } from "../platform/lock.ts";
import { signal } from "../platform/process-table.ts";
import { killMarked, startInBackground } from "../platform/processes.ts";
import { DEFAULT_JOBS, readPersonalConfig } from "../teams/config.ts";
import { loadConfig } from "../teams/project.ts";
import { knownSecrets } from "../workspace/secrets.ts";
import { linkObjects } from "../workspace/store.ts";
import { pinnedObjects } from "../workspace/workspace.ts";
import { chooseAttempt } from "./attempts.ts";
import { tidyUp } from "./clean.ts";
import { deliver } from "./deliver.ts";
import { type Ending, finish } from "./finish.ts";
import { admit, type Opening, openRun, withHost } from "./open.ts";
import type { Runtime } from "./runtime.ts";
import { claimRun, driverLock, findRun, isFinished, isInProgress } from "./store.ts";

/** The command that queued the run lets go of it within moments. */
const HANDOVER_MS = 60_000;
const STOP_GRACE_MS = 15_000;

export async function drive(opening: Opening, runtime: Runtime): Promise<StoredRun> {
  const { repo, journal, state, start } = opening;
  if (!runtime.background && state.jobs === undefined) return driveNow(opening, runtime);
  enqueue(opening, runtime);
  if (!runtime.background) {
    runtime.ui.note("This run takes one of the places for background runs, and waits if none is free.");
    return driveInSlot(opening, runtime);
  }
  const command = [process.execPath, BIN, "runs", "work", start.id];
  const pid = await startInBackground(command, workerLog(opening), { cwd: repo.root, env: runtime.env });
  passLock(driverLock(journal.folder), pid);
  // From here, since workers do not come up in the order in which they were started.
  joinQueue(join(repo.stateDir, "jobs"), state.start?.at ?? 0, pid);
  return { ...opening, status: "queued" };
}

function driveNow(opening: Opening, runtime: Runtime): Promise<StoredRun> {
  const { journal, state } = opening;
  return withCleanup(async (defer) => {
    let run = openRun(opening, runtime, defer);
    if (run.start.attempts && !state.attempts?.adopted) {
      const ending = await chooseAttempt(run, runtime);
      if (ending) return finish(run, ending);
      // The run is now an ordinary one, in the copy of the attempt that won.
      const { listener } = journal;
      const quiet = { ...runtime, ui: { ...runtime.ui, onEvent() {} } };
      const adopted = { ...opening, start: state.start ?? run.start, events: [] };
      run = { ...openRun(adopted, quiet, defer), ui: runtime.ui };
      journal.listener = listener;
    }
    const work = async (hosted: Run): Promise<Ending> => deliver(hosted, await runEngine(hosted));
    const stopped = finish(run, await withHost(run, runtime.host, work));
    if (isFinished(stopped.status)) tidyUp(run);
    return stopped;
  });
}

/** Journals all that the run needs to be driven later. Its copy is made only then. */
function enqueue(opening: Opening, runtime: Runtime): void {
  const { repo, journal, state, start, settings, point, events = [] } = opening;
  // Its process would be ended with the role's.
  if (runtime.background) requirePerson();
  admit(opening, runtime);
  const { jobs = readPersonalConfig().jobs ?? DEFAULT_JOBS } = loadConfig(repo);
  journal.addSecrets(knownSecrets(start.origin));
  // The person may rewrite their history and run gc before the run has its turn.
  if (!state.start && start.workspace)
    linkObjects(join(repo.commonDir, "objects"), pinnedObjects(start.workspace.root));
  const first = compact<NewEvent>([
    !state.start && { ...start, type: "started" },
    { ...settings, type: "queued", jobs },
    point && { ...point, type: "edited" },
  ]);
  journal.record(...first, ...events);
}

/** A run that comes back from a question or a crash goes before those that were started after it. */
async function driveInSlot(opening: Opening, runtime: Runtime): Promise<StoredRun> {
  const { repo, state } = opening;
  const place = { rank: state.start?.at ?? 0, places: state.jobs ?? 1 };
  const release = await acquireSlot(join(repo.stateDir, "jobs"), place, runtime.ui.signal);
  return driveNow({ ...opening, events: [] }, runtime).finally(release);
}

/** What the process of a background run does. */
export function workOn(run: StoredRun, runtime: Runtime): Promise<StoredRun> {
  const { journal, state } = run;
  requirePerson();
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder, HANDOVER_MS));
    journal.refresh();
    const { queued, settings, isDiscarded } = state;
    if (!queued || !settings || isDiscarded)
      throw misuse("That run is not queued.", "See `agent-patterns runs`.");
    return driveInSlot({ ...run, settings }, runtime).catch((error: unknown) => {
      // Nobody reads this process's output, so the report has to say what went wrong.
      const hint = error instanceof UserError ? error.hint : `There is more in ${workerLog(run)}`;
      if (!state.stop && !runtime.ui.signal.aborted)
        journal.record({ type: "stopped", status: "failed", reason: errorMessage(error), hint, files: [] });
      throw error;
    });
  });
}

function workerLog({ journal }: StoredRun): string {
  return join(journal.folder, "worker.log");
}

/** Ends a run and its processes, as Ctrl-C at its terminal would. Gives the run as it then is. */
export async function stopRun(run: StoredRun): Promise<StoredRun> {
  requirePerson();
  if (!isInProgress(run.status)) return run;
  const lock = driverLock(run.journal.folder);
  const began = Date.now();
  const asked = new Set<number>();
  for (let pid = lockHolder(lock); pid !== undefined; pid = lockHolder(lock)) {
    // Once, since a second signal would cut its orderly stop short.
    const name = Date.now() - began > STOP_GRACE_MS ? "SIGKILL" : asked.has(pid) ? 0 : "SIGTERM";
    const fault = `That run's process, ${pid}, cannot be stopped from here.`;
    if (!signal(pid, name) && lockHolder(lock) === pid)
      throw new UserError("run-busy", fault, "Stop it as the user who started it.");
    asked.add(pid);
    await setTimeout(50);
  }
  await killMarked(`${RUN_VARIABLE}=${run.journal.folder}`);
  return findRun(run.repo, run.start.id);
}
