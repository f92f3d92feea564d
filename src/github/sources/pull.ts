import { askGit, git } from "../../git/git.ts";
import { pullRef } from "../../git/pull-refs.ts";
import { type PullTarget, pullTargetSchema } from "../../git/pull-target.ts";
import type { Repo } from "../../git/repo.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { oneLine } from "../../platform/text.ts";
import { getIssue } from "../issues.ts";
import { fetchHead, getPull, isFromFork, type Pull, requirePushable, whyClosed } from "../pull-request.ts";
import { fetchInto, remoteOf } from "../remotes.ts";
import { redChecks } from "./checks.ts";
import { Authors, type Material } from "./material.ts";
import { type Reference, resolveReference, type SourceOptions } from "./reference.ts";
import { openThreads, reviewsAndComments } from "./reviews.ts";

export interface PullSource {
  number: number;
  url: string;
  title: string;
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
export async function readPull(
  { root }: Repo,
  given: string,
  options: SourceOptions & { readOnly?: boolean } = {},
): Promise<PullSource> {
  const reference = await resolveReference(root, given, "a pull request", options);
  const { github, repo, number } = reference;
  const found = await openPull(reference);
  const { html_url: url, title, head, base } = found;
  if (!options.readOnly) {
    refuseDefaultBranch(reference, found);
    await requirePushable(github, repo, found);
  }
  const pull = pullTargetSchema.safeParse({ number, url, repo, branch: head.ref, head: head.sha }).data;
  if (!pull)
    throw misuse(`The branch of ${url} has a name that git could take for a flag.`, "Rename the branch.");
  const mergeBase = fetchBothEnds(root, pull, base.ref);

  const authors = new Authors(github, repo);
  const material = [
    await authors.signed(`pull request #${number}`, found.user?.login, `${title}\n\n${found.body ?? ""}`),
    ...(await reviewsAndComments(reference, authors, found.user?.login)),
    ...(await openThreads(reference, authors)),
    ...(await redChecks(reference, head.sha)),
  ];
  const needsPerson = authors.needsPerson(`Pull request #${number}`);
  return { number, url, title: oneLine(title), base: base.ref, mergeBase, material, needsPerson, pull };
}

/** Only the two ends of an open pull request, both fetched. */
export async function readPullRange(
  { root }: Repo,
  given: string,
): Promise<{ number: number; mergeBase: string; head: string; target: { commit: string; name: string } }> {
  const reference = await resolveReference(root, given, "a pull request", {});
  const { repo, number } = reference;
  const { html_url: url, head, base } = await openPull(reference);
  const mergeBase = fetchBothEnds(root, { repo, number, url, head: head.sha }, base.ref);
  const target = { commit: git(root, ["rev-parse", pullRef(number, "base")]), name: base.ref };
  return { number, head: head.sha, mergeBase, target };
}

async function openPull({ github, repo, number }: Reference): Promise<Pull> {
  const found = await getPull(github, repo, number);
  if (!found) {
    if (await getIssue(github, repo, number)) {
      throw misuse(`#${number} is an issue, not a pull request.`, `To start from it, use --issue ${number}.`);
    }
    const hint = "See the open ones with `gh pr list`.";
    throw new UserError({ code: "no-pull", message: `${repo} has no pull request #${number}.`, hint });
  }
  const message = whyClosed(found);
  if (!message) return found;
  const hint = found.merged
    ? "Start a new run without --on-pr."
    : `Reopen it with \`gh pr reopen ${number}\`, or start a new run without --on-pr.`;
  throw new UserError({ code: "closed", message, hint });
}

function refuseDefaultBranch({ repo, defaultBranch }: Reference, found: Pull): void {
  if (isFromFork(repo, found) || found.head.ref !== defaultBranch) return;
  throw new UserError({
    code: "cannot-push",
    message: `${found.html_url} comes from the default branch, ${defaultBranch}, which is never pushed.`,
    hint: "Start a new run without --on-pr.",
  });
}

/** Gives the commit at which they part. The API's `base.sha` would not do: it lags behind the base branch. */
function fetchBothEnds(
  root: string,
  { repo, number, head, url }: Omit<PullTarget, "branch">,
  base: string,
): string {
  fetchHead(root, repo, number, head);
  const tip = fetchInto(root, remoteOf(root, repo), [`refs/heads/${base}`], pullRef(number, "base"));
  const mergeBase = askGit(root, ["merge-base", tip, head]);
  if (mergeBase) return mergeBase;
  throw new UserError({
    code: "fetch-failed",
    message: `This clone has no commit that ${url} shares with ${base}.`,
    hint: "If the clone is shallow, run `git fetch --unshallow`.",
  });
}
