import type { Material } from "../../engine/journal/events.ts";
import { findMergeBase, type NamedCommit } from "../../git/branches.ts";
import { git } from "../../git/git.ts";
import { type PullTarget, pullRef, pullTargetSchema } from "../../git/pulls.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { oneLine } from "../../platform/text.ts";
import { getIssue } from "../issues.ts";
import type { Pull } from "../pulls.ts";
import { fetchHead, fetchInto, getPull, isFromFork, requirePushable, whyClosed } from "../pulls.ts";
import { redChecks } from "./checks.ts";
import { type Reference, resolveReference } from "./reference.ts";
import { openThreads, reviewsAndComments } from "./reviews.ts";

export interface PullSource {
  name: string;
  /** The name of the branch that it is to be merged into. */
  base: string;
  /** Its diff runs from this commit to `pull.head`. Both are in the clone. */
  mergeBase: string;
  /** The description, the reviews and comments, the unresolved threads and the red checks. */
  material: Material[];
  needsPerson?: string;
  /** For a draft's `pull`. */
  pull: PullTarget;
}

/** An open pull request of this repository, as the start of a run. With `readOnly`, one that takes no push will do. */
export async function readPull(root: string, given: string, { readOnly = false } = {}): Promise<PullSource> {
  const reference = await resolveReference(root, given, "a pull request");
  const { github, repo, number, authors } = reference;
  const found = await openPull(reference);
  const { html_url: url, title, head, base } = found;
  if (!readOnly && !isFromFork(repo, found) && head.ref === reference.defaultBranch) {
    const message = `${url} comes from the default branch, ${head.ref}, which is never pushed.`;
    throw new UserError("cannot-push", message, "Start a new run without --on-pr.");
  }
  if (!readOnly) await requirePushable(github, repo, found);
  const pull = pullTargetSchema.safeParse({ number, url, repo, branch: head.ref, head: head.sha }).data;
  if (!pull)
    throw misuse(`The branch of ${url} has a name that git could take for a flag.`, "Rename the branch.");
  const mergeBase = fetchBothEnds(root, pull, base.ref);

  const material = [
    await authors.signed(`pull request #${number}`, found.user?.login, `${title}\n\n${found.body ?? ""}`),
    ...(await reviewsAndComments(reference, found.user?.login)),
    ...(await openThreads(reference)),
    ...(await redChecks(reference, head.sha)),
  ];
  const needsPerson = authors.needsPerson(`Pull request #${number}`);
  return { name: nameOf(number, found), base: base.ref, mergeBase, material, needsPerson, pull };
}

/** Only the two ends of an open pull request, both fetched. */
export async function readPullRange(root: string, given: string): Promise<PullRange> {
  const reference = await resolveReference(root, given, "a pull request");
  const { repo, number } = reference;
  const found = await openPull(reference);
  const { html_url: url, head, base } = found;
  const mergeBase = fetchBothEnds(root, { repo, number, url, head: head.sha }, base.ref);
  const target = { commit: git(root, ["rev-parse", pullRef(number, "base")]), name: base.ref };
  return { name: nameOf(number, found), head: head.sha, mergeBase, target };
}

/** For the question whether its code may run. */
function nameOf(number: number, { title, user }: Pull): string {
  return `pull request #${number}, "${oneLine(title)}", by ${user?.login ?? "a deleted account"}`;
}

async function openPull({ github, repo, number }: Reference): Promise<Pull> {
  const found = await getPull(github, repo, number);
  if (!found && (await getIssue(github, repo, number)))
    throw misuse(`#${number} is an issue, not a pull request.`, `To start from it, use --issue ${number}.`);
  const list = "See the open ones with `gh pr list`.";
  if (!found) throw new UserError("no-pull", `${repo} has no pull request #${number}.`, list);
  const message = whyClosed(found);
  if (!message) return found;
  const hint = found.merged
    ? "Start a new run without --on-pr."
    : `Reopen it with \`gh pr reopen ${number}\`, or start a new run without --on-pr.`;
  throw new UserError("closed", message, hint);
}

/** Gives the commit at which they part. The API's `base.sha` would not do: it lags behind the base branch. */
function fetchBothEnds(root: string, pull: Omit<PullTarget, "branch">, base: string): string {
  const { repo, number, head, url } = pull;
  fetchHead(root, repo, number, head);
  const tip = fetchInto(root, repo, [`refs/heads/${base}`], pullRef(number, "base"));
  const mergeBase = findMergeBase(root, tip, head);
  if (mergeBase) return mergeBase;
  const hint = "If the clone is shallow, run `git fetch --unshallow`.";
  throw new UserError("fetch-failed", `This clone has no commit that ${url} shares with ${base}.`, hint);
}

type PullRange = { name: string; mergeBase: string; head: string; target: NamedCommit };
