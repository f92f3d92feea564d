import { runEngine } from "../engine/engine.ts";
import type { Repo } from "../git/repo.ts";
import type { StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { chooseAttempt } from "./attempts/choose.ts";
import { awaitPlace, enqueue, startWorker } from "./background.ts";
import { deliver } from "./deliver.ts";
import { queueWork } from "./drafts.ts";
import { finish } from "./finish.ts";
import { withHost } from "./host.ts";
import type { Opening } from "./open.ts";
import { openRun } from "./open.ts";
import type { Runtime } from "./runtime.ts";

/** Takes a claimed run to its next stop, or in the background only as far as the queue. */
export async function drive(repo: Repo, opening: Opening, runtime: Runtime): Promise<StoredRun> {
  const { journal, start } = opening;
  if (!runtime.background && journal.state.jobs === undefined) return driveNow(repo, opening, runtime);
  enqueue(repo, opening, runtime);
  if (runtime.background) {
    await startWorker(repo, opening, runtime);
    return { journal, start, status: "queued" };
  }
  runtime.ui.note("This run takes one of the places for background runs, and waits if none is free.");
  return driveInTurn(repo, opening, runtime);
}

/** Drives a queued run once it has a place. A run that stops, also with a question, frees that. */
export async function driveInTurn(
  repo: Repo,
  { journal, start, settings }: Opening,
  runtime: Runtime,
): Promise<StoredRun> {
  const release = await awaitPlace(repo, journal, runtime.ui.signal);
  return driveNow(repo, { journal, start, settings }, runtime).finally(release);
}

/** Opens the run, lets the engine take it to its next stop, and records the stop. */
function driveNow(repo: Repo, opening: Opening, runtime: Runtime): Promise<StoredRun> {
  const { journal, settings } = opening;
  return withCleanup(async (defer) => {
    let run = openRun(repo, opening, runtime, defer);
    if (run.start.attempts && !journal.state.attempts?.adopted) {
      const ending = await chooseAttempt(repo, run, runtime);
      if (ending) return finish(run, ending);
      // The run is now an ordinary one, in the copy of the attempt that won.
      const { listener } = journal;
      const quiet = { ...runtime, ui: { ...runtime.ui, onEvent: () => {} } };
      run = openRun(repo, { journal, settings, start: journal.state.start ?? run.start }, quiet, defer);
      journal.listener = listener;
    }
    const ending = await withHost(run, runtime, async (hosted) => deliver(hosted, await runEngine(hosted)));
    // The draft first: whoever sees that the run has passed finds it, and a kill leaves a run that resumes.
    return finish(run, ending, (stop) =>
      queueWork(repo, { journal, start: run.start, status: stop.status }, runtime.ui.warn, undefined, stop),
    );
  });
}
