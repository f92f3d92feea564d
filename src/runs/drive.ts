import { runEngine } from "../engine/engine.ts";
import type { Repo } from "../git/repo.ts";
import type { StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { chooseAttempt } from "./attempts/choose.ts";
import { deliver } from "./deliver.ts";
import { queueWork } from "./drafts.ts";
import { finish } from "./finish.ts";
import { withHost } from "./host.ts";
import type { Opening } from "./open.ts";
import { openRun } from "./open.ts";
import type { Runtime } from "./runtime.ts";

/** Opens the run, lets the engine take it to its next stop, and records the stop. */
export function drive(repo: Repo, opening: Opening, runtime: Runtime): Promise<StoredRun> {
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
    const ending = await withHost(run, runtime, async (hosted) => deliver(run, await runEngine(hosted)));
    const stopped = finish(run, ending);
    queueWork(repo, stopped, runtime.ui.warn);
    return stopped;
  });
}
