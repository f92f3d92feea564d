import { titleOf } from "../engine/title.ts";
import type { RunUi } from "../engine/ui.ts";
import { countForeignCommits } from "../git/base.ts";
import { defaultBranchOf } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { lineageOf, type StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { redactDeep } from "../platform/secrets.ts";
import { count, someOf } from "../platform/text.ts";
import type { PublishPolicy } from "../queue/drafts/offer.ts";
import { draftOf, draftsOfLaunch } from "../queue/drafts/propose.ts";
import { openQueue } from "../queue/queue.ts";
import { pullRequestBody } from "./report/pull-body.ts";
export function publishPolicyOf({ status, start, journal }: StoredRun): PublishPolicy {
  return status !== "passed" || journal.state.settings?.hold ? "hold" : start.publish;
}

/**
 * Queues a passed run's work as a draft, if the person or a role asked for one. It is safe to repeat.
 */
export function queueWork(
  repo: Repo,
  run: StoredRun,
  warn: RunUi["warn"] = () => {},
  pr = run.journal.state.settings?.pr,
  stop = run.journal.state.stop,
): void {
  const { start, journal, status } = run;
  const { files } = journal.state;
  if (status !== "passed" || !stop || !(pr || files.requestedDraft)) return;
  if (!stop.work) return warn("The run made no commit, so there is no draft PR.");
  const { branch, commit } = stop.work;
  const queue = openQueue(repo);
  const same = draftsOfLaunch(queue, journal.folder).findLast(
    ({ draft }) => draft.branch === branch && draft.commit === commit,
  );
  // The draft that replaced it may have been undone.
  if (same && (same.state !== "replaced" || commitOf(repo.root, `refs/heads/${branch}`) !== commit)) return;
  const { base, closes, pull } = start;
  const asked = pr ? undefined : files.requestedDraft;
  const words = {
    ...asked,
    title: asked?.title ?? titleOf(journal),
    body: asked?.body ?? pullRequestBody(run, stop, lineageOf(repo, run, {}).slice(1)),
  };
  const request = {
    ...redactDeep(journal.redact, { ...words, concerns: stop.evidence?.concerns ?? [] }),
    ...{ branch, commit, closes, pull },
    base: asked?.base ?? base,
    startedFrom: start.workspace?.head,
    needsPerson: start.needsPerson ?? outsideChanges(run) ?? foreignCommits(run),
  };
  try {
    queue.log.append(draftOf(repo.root, request, journal.folder));
  } catch (error) {
    // The run's own result stands.
    if (!(error instanceof UserError) || error.code === "interrupted") throw error;
    warn(error.message);
  }
}

function outsideChanges({ journal }: StoredRun): string | undefined {
  const paths = [...journal.state.files.outside];
  return paths.length > 0
    ? `No role is known to have changed these, so they may be yours: ${someOf(paths)}`
    : undefined;
}

function foreignCommits({ start: { origin, workspace, pull, base } }: StoredRun): string | undefined {
  const target = base ?? defaultBranchOf(origin);
  const amount = workspace?.head && target && !pull ? countForeignCommits(origin, workspace.head, target) : 0;
  return amount > 0
    ? `The run started from ${count(amount, "commit")} that ${target} lacks, which the pull request would also hold. To leave them out, run with --pr and --base.`
    : undefined;
}
