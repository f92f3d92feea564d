import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import {
  findRun,
  followUpsOf,
  isFinished,
  isInProgress,
  lineageOf,
  refuseDiscarded,
  type StoredRun,
} from "../journal/store.ts";
import { misuse } from "../platform/errors.ts";
import { holdDrafts } from "./drafts.ts";
import { startFollowUp } from "./follow-up.ts";
import { requirePerson } from "./replies.ts";
import { resumeRun } from "./resume.ts";
import type { Runtime } from "./runtime.ts";
import { teamFor } from "./team.ts";
import { commandsOfSession, requireTrust } from "./trust.ts";

/**
 * Gives a run the person's words, whatever its state. One that is running or queued hears them at its next turn,
 * and is returned as it is. A stopped one goes on, and a finished one gets a follow-up.
 */
export async function sayTo(
  repo: Repo,
  id: string | undefined,
  text: string,
  settings: Partial<Settings>,
  runtime: Runtime,
  isTrusted = false,
): Promise<{ run: StoredRun; wasInProgress?: boolean }> {
  requirePerson(runtime.env);
  const named = findRun(repo, id, runtime.env);
  refuseDiscarded(named);
  const [run = named] = followUpsOf(repo, named, runtime.env);
  const { journal, status } = run;
  const hold = (): void => holdDrafts(repo, lineageOf(repo, run, runtime.env));
  const hasEnded = isFinished(status) || journal.state.stop?.question?.kind === "conflict";
  if (hasEnded) journal.record({ type: "rejected", past: true });
  if (!isInProgress(status)) hold();
  if (run.start.isSession) {
    if (isInProgress(status)) throw misuse("That session is still open in Copilot.", "Say it there.");
    // Copilot asked about the repo's hooks then, and would not now.
    const team = teamFor(repo, run.start.pattern, () => {});
    await requireTrust(repo, commandsOfSession(team, run.start, runtime.env), isTrusted, runtime);
    return { run: await startFollowUp(repo, run, text, settings, runtime) };
  }
  if (isInProgress(status)) {
    journal.transact(() => (journal.state.stop ? [] : [{ type: "said", text }]));
    hold();
    // It may have stopped just now.
    return journal.state.stop
      ? sayTo(repo, run.start.id, text, settings, runtime)
      : { run, wasInProgress: true };
  }
  const driven = hasEnded
    ? startFollowUp(repo, run, text, settings, runtime)
    : resumeRun(repo, run, { settings, message: text }, runtime);
  return { run: await driven };
}
