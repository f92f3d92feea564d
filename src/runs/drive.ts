import { runEngine } from "../engine/engine.ts";
import type { StoredRun } from "../journal/store.ts";
import { chooseAttempt } from "./attempts/choose.ts";
import { finish } from "./finish.ts";
import { type ClaimedRun, withHost } from "./launch.ts";
import type { Runtime } from "./runtime.ts";

/** Lets the engine run to its next stop, whatever that is, and records the stop. */
export async function drive(claimed: ClaimedRun, runtime: Runtime): Promise<StoredRun> {
  const { journal, start } = claimed;
  const stopped =
    start.attempts && !journal.state.attempts?.adopted ? await chooseAttempt(claimed, runtime) : undefined;
  // Once an attempt has been adopted, the run is an ordinary one in that attempt's worktree.
  const { run, ending } =
    stopped ?? (await withHost({ ...claimed, start: journal.state.start ?? start }, runtime, runEngine));
  return finish(run, ending);
}
