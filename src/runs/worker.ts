import type { Repo } from "../git/repo.ts";
import { claimRun, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { messageOf, misuse, UserError } from "../platform/errors.ts";
import { workerLog } from "./background.ts";
import { driveInTurn } from "./drive.ts";
import { requirePerson } from "./replies.ts";
import type { Runtime } from "./runtime.ts";

/** The command that queued the run lets go of it within moments. */
const HANDOVER_MS = 60_000;

/** What the process of a background run does. */
export function workOn(repo: Repo, { journal, start }: StoredRun, runtime: Runtime): Promise<StoredRun> {
  requirePerson(runtime.env);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder, HANDOVER_MS));
    journal.refresh();
    const { queued, settings, isDiscarded } = journal.state;
    if (!queued || !settings || isDiscarded)
      throw misuse("That run is not queued.", "See `agent-patterns runs`.");
    try {
      return await driveInTurn(repo, { journal, start, settings }, runtime);
    } catch (error) {
      // Nobody reads this process's output, so the report has to say what went wrong.
      const isKnown = error instanceof UserError;
      if (!journal.state.stop && !runtime.ui.signal.aborted)
        journal.record({
          type: "stopped",
          status: "failed",
          reason: messageOf(error),
          hint: isKnown ? error.hint : `There is more in ${workerLog(journal)}`,
          files: [],
        });
      throw error;
    }
  });
}
