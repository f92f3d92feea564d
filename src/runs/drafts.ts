import type { Repo } from "../git/repo.ts";
import type { StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import type { PublishPolicy } from "../review/drafts/offer.ts";
import { draftOf, draftsOfLaunch } from "../review/drafts/propose.ts";
import { openQueue } from "../review/queue.ts";
import { renderRecord, titleOf } from "./report/record.ts";

export function publishPolicyOf({ status, start }: StoredRun): PublishPolicy {
  if (status === "interrupted") return "hold";
  // An agent can ask for a draft in a run that goes on to fail.
  return status === "passed" ? start.publish : "ask";
}

/**
 * Queues a passed run's work as a draft, and gives the reason if it cannot. It is safe to repeat, so
 * `resume` makes up for a kill between the run's end and this.
 */
export function queueWork(repo: Repo, { start, journal }: StoredRun): string | undefined {
  const { stop } = journal.state;
  if (!stop?.work) return "The run made no commit, so there is no draft PR.";
  const { branch, commit } = stop.work;
  const queue = openQueue(repo);
  const title = titleOf(start, journal);
  const earlier = draftsOfLaunch(queue, journal.folder);
  if (
    earlier.some(({ draft }) => draft.branch === branch && draft.commit === commit && draft.title === title)
  )
    return undefined;
  try {
    const body = renderRecord(start, journal, stop);
    queue.log.append(draftOf(repo.root, { branch, commit, title, body }, journal.folder));
  } catch (error) {
    // The run's own result stands.
    if (error instanceof UserError) return error.message;
    throw error;
  }
  // A role that followed the guardrails has asked for the same work, on a branch of its own.
  for (const item of earlier) if (item.state === "pending") queue.settle(item, "replaced");
  return undefined;
}
