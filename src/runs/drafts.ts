import { existsSync } from "node:fs";
import { titleOf } from "../engine/title.ts";
import type { RunUi } from "../engine/ui.ts";
import { countForeignCommits } from "../git/base.ts";
import { defaultBranchOf } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { treeOf } from "../git/trees.ts";
import { lineageOf, type StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { redactDeep } from "../platform/secrets.ts";
import { count, someOf } from "../platform/text.ts";
import type { PublishPolicy } from "../queue/drafts/offer.ts";
import { draftOf, draftsOfLaunch } from "../queue/drafts/propose.ts";
import { now } from "../queue/events.ts";
import { openQueue } from "../queue/queue.ts";
import { pullRequestBody } from "./report/pull-body.ts";
import { unheard } from "./report/summary.ts";

const CORRECTED = "You corrected the work after this was made.";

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
  // Beside uncommitted files of the person's, the commit has had a check of its own.
  const tree = treeOf(repo.root, commit);
  const own = [...journal.state.checks.evidence.values(), stop.evidence].findLast(
    (each) => each?.tree === tree,
  );
  const concerns = new Map(
    [stop.evidence, own].flatMap((each) => each?.concerns ?? []).map((each) => [each.message, each]),
  );
  const request = {
    ...redactDeep(journal.redact, { ...words, concerns: [...concerns.values()] }),
    ...{ branch, commit, closes, pull },
    base: asked?.base ?? base,
    passed: own?.blockers.length === 0 ? commit : undefined,
    startedFrom: start.workspace?.head,
    needsPerson: same?.draft.needsPerson ?? start.needsPerson ?? outsideChanges(run) ?? foreignCommits(run),
  };
  try {
    const draft = draftOf(repo.root, request, journal.folder);
    // `say` writes the journal and then the queue, so one of us sees the other's line.
    queue.log.transact(() => {
      journal.refresh();
      return [wasCorrected(run) ? { ...draft, needsPerson: CORRECTED } : draft];
    });
  } catch (error) {
    // The run's own result stands.
    if (!(error instanceof UserError) || error.code === "interrupted") throw error;
    warn(error.message);
  }
}

export function wasCorrected({ start, journal: { state } }: StoredRun): boolean {
  return state.isRejected || (!start.onlyChecks && unheard(state, start.id).length > 0);
}

/** The person has said that the work is not right as it is, so no draft of it so far may go out unseen. */
export function holdDrafts(repo: Repo, runs: readonly StoredRun[]): void {
  const queue = openQueue(repo);
  if (!existsSync(queue.log.path) && !runs[0]?.journal.state.settings?.pr) return;
  queue.log.transact(() =>
    runs
      .flatMap(({ journal }) => draftsOfLaunch(queue, journal.folder))
      .filter(({ state, draft }) => state !== "replaced" && !draft.needsPerson?.includes(CORRECTED))
      .map(({ id, draft }) => ({
        type: "amended",
        id,
        at: now(),
        needsPerson: [CORRECTED, draft.needsPerson].filter(Boolean).join(" "),
      })),
  );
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
