import { existsSync } from "node:fs";
import type { Stop } from "../engine/journal/events.ts";
import type { StoredRun } from "../engine/run.ts";
import { runTitle } from "../engine/title.ts";
import { Branches, countCommits } from "../git/branches.ts";
import { resolveCommit } from "../git/git.ts";
import { resolveTree } from "../git/trees.ts";
import { uniqueBy } from "../platform/collections.ts";
import { UserError, type Warn } from "../platform/errors.ts";
import { redactDeep } from "../platform/secrets.ts";
import { count, formatList, joinParts } from "../platform/text.ts";
import { draftsOfLaunch, prepareDraft } from "../review/drafts/propose.ts";
import { now, type QueueEvent } from "../review/events.ts";
import { type DraftItem, openQueue } from "../review/queue.ts";
import { pullRequestBody } from "./report/pull-body.ts";
import { unheard } from "./report/summary.ts";
import { runLineage } from "./store.ts";

const CORRECTED = "You corrected the work after this was made.";

export function runDrafts({ repo, journal }: StoredRun, queue = openQueue(repo)): DraftItem[] {
  return draftsOfLaunch(queue, journal.folder);
}

type QueueOptions = { warn?: Warn; pr?: boolean; stop?: Stop };

/** Queues a passed run's work as a draft, if the person or a role asked for one. It is safe to repeat. */
export function queueWork(run: StoredRun, options: QueueOptions = {}): void {
  const { repo, start, journal, state, status } = run;
  const { warn, pr = state.settings?.pr, stop = state.stop } = options;
  if (status !== "passed" || !stop || !(pr || state.files.requestedDraft)) return;
  if (!stop.work) return warn?.("The run made no commit, so there is no draft PR.");
  const { branch, commit } = stop.work;
  const queue = openQueue(repo);
  const ofBranch = runDrafts(run, queue).filter(({ draft }) => draft.branch === branch);
  const same = ofBranch.findLast(({ draft }) => draft.commit === commit);
  // The draft that replaced it may have been undone.
  if (same && (same.state !== "replaced" || resolveCommit(repo.root, `refs/heads/${branch}`) !== commit))
    return;

  const asked = pr ? undefined : state.files.requestedDraft;
  const { title = runTitle(journal), body = pullRequestBody(run, stop), base = start.base } = asked ?? {};
  // Beside uncommitted files of the person's, the commit has had a check of its own.
  const tree = resolveTree(repo.root, commit);
  const own = stop.evidence?.tree === tree ? stop.evidence : state.checks.evidenceFor(tree);
  const all = [stop.evidence, own].flatMap((each) => each?.concerns ?? []);
  const concerns = uniqueBy(all, ({ message }) => message);
  const branches = new Branches(repo.root);
  const request = {
    ...redactDeep(journal.redact, { ...asked, title, body, concerns }),
    ...{ branch, commit, base, closes: start.closes, pull: start.pull, startedFrom: start.workspace?.head },
    passed: own?.blockers.length === 0 ? commit : undefined,
    needsPerson: same?.draft.needsPerson ?? start.needsPerson ?? othersWorkIn(run, branches),
  };
  try {
    const draft = prepareDraft(repo.root, { ...request, branches }, journal.folder);
    // `say` writes the journal and then the queue, so one of us sees the other's line.
    queue.log.transact(() => {
      journal.refresh();
      return [wasCorrected(run) ? { ...draft, needsPerson: CORRECTED } : draft];
    });
  } catch (error) {
    // The run's own result stands.
    if (!(error instanceof UserError) || error.code === "interrupted") throw error;
    warn?.(error.message);
  }
}

export function wasCorrected(run: StoredRun): boolean {
  return run.state.isRejected || unheard(run).length > 0;
}

/** The person has said that the work is not right as it is, so no draft of it so far may go out unseen. */
export function holdDrafts(run: StoredRun): void {
  const [queue, lineage] = [openQueue(run.repo), runLineage(run)];
  if (!existsSync(queue.log.path) && !run.state.settings?.pr) return;
  const hold = ({ id, state, draft: { needsPerson } }: DraftItem): QueueEvent[] => {
    if (state === "replaced" || needsPerson?.includes(CORRECTED)) return [];
    return [{ type: "amended", id, at: now(), needsPerson: joinParts([CORRECTED, needsPerson], " ") }];
  };
  queue.log.transact(() => lineage.flatMap((each) => runDrafts(each, queue)).flatMap(hold));
}

/** Why the draft may hold changes or commits that are not the team's. */
function othersWorkIn({ state, start }: StoredRun, branches: Branches): string | undefined {
  const [{ origin, workspace, pull, base }, paths] = [start, [...state.files.outside]];
  if (paths.length > 0)
    return `No role is known to have changed these, so they may be yours: ${formatList(paths)}`;
  const [head, target] = [!pull && workspace?.head, base ?? branches.default];
  const tips = branches.remoteTips(target);
  // Those that are on a remote, but not on the base there, are another branch's.
  const ahead = head && tips.length > 0 && !tips.includes(head) && countCommits(origin, head, ...tips);
  const amount = ahead ? ahead - countCommits(origin, head, "--remotes") : 0;
  if (amount === 0) return undefined;
  return `The run started from ${count(amount, "commit")} that ${target} lacks, which the pull request would also hold. To leave them out, run with --pr and --base.`;
}
