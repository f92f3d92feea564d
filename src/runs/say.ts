import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import {
  findRun,
  followUpsOf,
  isFinished,
  isInProgress,
  refuseDiscarded,
  type StoredRun,
} from "../journal/store.ts";
import { startFollowUp } from "./follow-up.ts";
import { requirePerson } from "./replies.ts";
import { resumeRun } from "./resume.ts";
import type { Runtime } from "./runtime.ts";

/**
 * Gives a run the person's words, whatever its state. One that is running or queued hears them at its next turn,
 * and is returned as it is. A stopped one goes on, and a finished one gets a follow-up.
 */
export async function sayTo(
  repo: Repo,
  id: string,
  text: string,
  settings: Partial<Settings>,
  runtime: Runtime,
): Promise<{ run: StoredRun; wasInProgress?: boolean }> {
  requirePerson(runtime.env);
  const named = findRun(repo, id, runtime.env);
  refuseDiscarded(named);
  const [run = named] = followUpsOf(repo, named, runtime.env);
  const { journal, status } = run;
  if (isInProgress(status)) {
    journal.transact(() => (journal.state.stop ? [] : [{ type: "said", text }]));
    // It may have stopped just now.
    return journal.state.stop ? sayTo(repo, id, text, settings, runtime) : { run, wasInProgress: true };
  }
  const driven =
    isFinished(status) || journal.state.stop?.question?.kind === "conflict"
      ? startFollowUp(repo, run, text, settings, runtime)
      : resumeRun(repo, run, { settings, message: text }, runtime);
  return { run: await driven };
}
