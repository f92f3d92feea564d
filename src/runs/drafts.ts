import { titleOf } from "../engine/title.ts";
import { countForeignCommits } from "../git/base.ts";
import { defaultBranchOf } from "../git/branches.ts";
import { Checkout } from "../git/checkout.ts";
import type { Repo } from "../git/repo.ts";
import { branchesOf } from "../git/roles/state.ts";
import { treeChanges } from "../git/trees.ts";
import { branchFor } from "../git/workspace.ts";
import type { StoredRun } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { redactDeep } from "../platform/secrets.ts";
import { count, slug, someOf } from "../platform/text.ts";
import type { HoldBecause, PublishPolicy } from "../queue/drafts/offer.ts";
import { draftOf, draftsOfLaunch } from "../queue/drafts/propose.ts";
import { newId, now } from "../queue/events.ts";
import { openQueue } from "../queue/queue.ts";
import { renderRecord } from "./report/record.ts";

export function publishPolicyOf({ status, start, journal }: StoredRun): PublishPolicy {
  if (status === "interrupted" || journal.state.settings?.hold) return "hold";
  // An agent can ask for a draft in a run that goes on to fail.
  return status === "passed" ? start.publish : "ask";
}

/**
 * Queues a passed run's work as a draft, and gives the reason if it cannot. It is safe to repeat, so
 * `resume` makes up for a kill between the run's end and this.
 */
export function queueWork(repo: Repo, run: StoredRun): string | undefined {
  const { start, journal } = run;
  const { stop } = journal.state;
  if (!stop?.work) return "The run made no commit, so there is no draft PR.";
  const { branch, commit } = stop.work;
  const queue = openQueue(repo);
  const earlier = draftsOfLaunch(queue, journal.folder);
  const same = earlier.findLast(({ draft }) => draft.branch === branch && draft.commit === commit);
  // The draft that replaced it may have been undone.
  if (same && (same.state !== "replaced" || branchesOf(repo.root)[`refs/heads/${branch}`] !== commit))
    return undefined;
  try {
    const { base, closes, pull } = start;
    const words = {
      title: titleOf(journal),
      body: renderRecord(start, journal, stop),
      concerns: redactDeep(journal.redact, stop.evidence?.concerns ?? []),
    };
    const request = {
      branch,
      commit,
      base,
      closes,
      pull,
      startedFrom: start.workspace.head,
      needsPerson: whyHeld(run),
      ...words,
    };
    queue.log.append(draftOf(repo.root, request, journal.folder));
  } catch (error) {
    // The run's own result stands.
    if (error instanceof UserError) return error.message;
    throw error;
  }
  // A role that followed AGENTS.md has asked for the same work, on a branch of its own.
  for (const item of earlier) if (item.state === "pending") queue.settle(item, "replaced");
  return undefined;
}

/** A role may have queued a draft from the person's branch, which has been put back since. It gets one of its own. */
export function rehomeDrafts(repo: Repo, { start, journal }: StoredRun): void {
  const queue = openQueue(repo);
  const checkout = new Checkout({ ...start, workspace: { root: repo.root } }, journal.folder);
  for (const item of draftsOfLaunch(queue, journal.folder)) {
    const { draft } = item;
    if (item.state !== "pending" || !journal.state.files.putBack.has(draft.branch)) continue;
    if (checkout.commitOf(`refs/heads/${draft.branch}`) === draft.commit) continue;
    const branch = branchFor(item.id, slug(draft.title));
    checkout.setBranch(branch, draft.commit);
    queue.log.append({ ...draft, id: newId(), at: now(), branch });
    queue.settle(item, "replaced");
  }
}

/** Policy publishes a role's own draft only if it is the very tree that passed, with nothing of the person's in it. */
export function holdRolesDrafts(repo: Repo, run: StoredRun): HoldBecause {
  const { start, journal } = run;
  const { stop, files } = journal.state;
  const checkout = new Checkout({ ...start, workspace: { root: repo.root } }, journal.folder);
  return ({ commit }) => {
    if (commit === stop?.work?.commit || !checkout.commitOf(commit)) return undefined;
    const { head, baseline } = start.workspace;
    const uncommitted = baseline
      ? checkout.changes(checkout.treeOf(head), baseline).map(({ path }) => path)
      : [];
    const persons = new Set([...uncommitted, ...files.theirs, ...(start.workspace.ignored ?? [])]);
    const swept = checkout
      .pathsInCommits(head, commit)
      .filter(
        (path) =>
          persons.has(path) || [...persons].some((entry) => entry.endsWith("/") && path.startsWith(entry)),
      );
    if (swept.length > 0) return `A role committed files of yours: ${someOf(swept)}`;
    if (checkout.treeOf(commit) !== stop?.evidence?.tree)
      return "A role queued it, and it is not the tree that the run checked.";
    const { concerns } = stop.evidence;
    return (
      whyHeld(run) ??
      (concerns.length > 0 ? concerns.map(({ code, message }) => `${code}: ${message}`).join(" ") : undefined)
    );
  };
}

function whyHeld(run: StoredRun): string | undefined {
  return run.start.needsPerson ?? unownedChanges(run) ?? foreignCommits(run);
}

function unownedChanges({ start, journal }: StoredRun): string | undefined {
  const { stop, files } = journal.state;
  const [earlier, latest] = [start.parent?.work?.commit, stop?.work?.commit];
  // A file that was taken out of the earlier work is in no list of this run's changes.
  const added = earlier && latest ? treeChanges(start.origin, earlier, latest) : [];
  const paths = new Set([...(stop?.files ?? []), ...added].map(({ path }) => path));
  const unowned = [...paths].filter((path) => files.outside.has(path));
  return unowned.length > 0
    ? `No role is known to have changed these, so they may be yours: ${someOf(unowned)}`
    : undefined;
}

function foreignCommits({ start: { origin, workspace, pull, base } }: StoredRun): string | undefined {
  const target = base ?? defaultBranchOf(origin);
  const amount = workspace.head && target && !pull ? countForeignCommits(origin, workspace.head, target) : 0;
  return amount > 0
    ? `The run started from ${count(amount, "commit")} that ${target} lacks, which the pull request would also hold. To leave them out, run with --worktree and --base.`
    : undefined;
}
