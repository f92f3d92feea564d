// The only code that pushes.

import { Branches, isAncestor } from "../../git/branches.ts";
import { listRemotes, pushRemote } from "../../git/config.ts";
import { git, runGit } from "../../git/git.ts";
import { type PullTarget, pullRef } from "../../git/pulls.ts";
import type { GitHub } from "../../github/api.ts";
import type { PullRequest, Words } from "../../github/pulls.ts";
import * as pulls from "../../github/pulls.ts";
import { UserError } from "../../platform/errors.ts";
import { normalize } from "../../platform/text.ts";
import type { Draft } from "../events.ts";
import { type ApplyResult, type Decider, invalid, type Queue, waits } from "../queue.ts";
import { requeueCommand, staleness } from "./changes.ts";

type Published = Promise<ApplyResult>;

/** Pushes the one commit, then opens or updates the pull request. Each step is safe to repeat. */
export async function publish(github: GitHub, queue: Queue, draft: Draft, decider: Decider): Published {
  const [{ root }, { branch, commit, pull }] = [github, draft];
  const stale = staleness(root, draft);
  if (stale) return invalid(stale);
  if (pull) return addToPull(github, draft, pull, decider);

  const remote = pushRemote(root, branch);
  const { defaultBranch, tip } = lsRemote(root, remote, branch);
  if ([defaultBranch, new Branches(root).default, draft.base].includes(branch))
    return invalid(`${branch} is the default or the base branch, which is never pushed.`);
  // With several remotes the branch may be in a fork, and then GitHub needs to know whose.
  const repo =
    listRemotes(root).length > 1 ? pulls.repoNameIn(git(root, ["remote", "get-url", remote])) : undefined;
  // Asked before the push, so that a missing gh or login leaves the remote as it was.
  const open = await pulls.findPullRequest(github, { branch, repo, into: draft.into });
  if (decider !== "person" && open && !open.isDraft) return waits(`${open.url} is no longer a draft`);
  // It could be a release branch, where a push is no draft.
  if (decider !== "person" && !open && tip && tip !== commit)
    return waits(`${branch} is already on ${remote}`);

  push(root, remote, draft);
  if (!open) return { state: "done", note: await pulls.createDraft(github, { ...draft, repo }) };
  // Once it is ready for review, its words are a person's.
  if (open.isDraft) await pulls.reword(github, open, wordsToUpdate(open, draft, queue));
  return { state: "done", note: open.url };
}

/** Pushes the draft's commit to the branch of an open pull request, and changes nothing else of it. */
async function addToPull(github: GitHub, draft: Draft, pull: PullTarget, decider: Decider): Published {
  const [{ root }, { id, commit }, { repo, number, branch }] = [github, draft, pull];
  const refuse = (why: string): ApplyResult => invalid(`${why} Nothing was pushed.`);
  // Where the push goes is GitHub's to say: the draft may have come from another machine.
  const found = await pulls.getPull(github, repo, number);
  if (!found) return refuse(`${repo} has no pull request #${number}.`);
  const { html_url: url, head } = found;
  const closed = pulls.whyClosed(found);
  if (closed) return refuse(found.merged ? closed : `${closed} If you reopen it, run ${requeueCommand(id)}.`);
  if (head.ref !== branch) return refuse(`The branch of ${url} is ${head.ref}, not ${branch}.`);
  await pulls.requirePushable(github, repo, found);

  const fork = pulls.isFromFork(repo, found) && head.repo;
  const remote = fork ? pulls.forkAddress(root, repo, fork) : pulls.findRemote(root, repo);
  const { defaultBranch, tip } = lsRemote(root, remote, branch);
  if (!fork && branch === defaultBranch)
    return refuse(`${branch} is the default branch, which is never pushed.`);
  if (!tip) return refuse(`The branch of ${url} has been deleted.`);
  // A head that the draft holds, such as our own earlier push, is no move. One that was wound back is.
  if (!isAncestor(root, pull.head, tip) || ![tip, head.sha].every((each) => isAncestor(root, each, commit))) {
    pulls.fetchHead(root, repo, number, tip);
    const rebase = `\`git rebase --onto ${tip.slice(0, 12)} ${pull.head.slice(0, 12)}\``;
    const fix = `Start again with --on-pr ${number}, or run ${rebase} on ${draft.branch} and then ${requeueCommand(id)}.`;
    return refuse(`The head of ${url} has moved since it was read. ${fix}`);
  }
  if (decider !== "person" && (fork || !found.draft))
    return waits(`${url} ${fork ? "comes from a fork" : "is not a draft"}`);
  push(root, remote, { ...draft, branch });
  git(root, ["update-ref", pullRef(number, "head"), commit]);
  return { state: "done", note: url };
}

/** The new title and body, each only in place of one that we wrote. Any other is a person's. */
function wordsToUpdate(open: PullRequest, draft: Draft, queue: Queue): Partial<Words> {
  const ours = queue.drafts.filter((item) => item.draft.branch === draft.branch);
  // GitHub's editor saves CRLF.
  const stands = (key: keyof Words, words: Words): boolean =>
    normalize(open[key]).trim() === normalize(words[key]).trim();
  const isOutdated = (key: keyof Words): boolean =>
    !stands(key, draft) && ours.some((item) => stands(key, item.draft));
  return Object.fromEntries((["title", "body"] as const).filter(isOutdated).map((key) => [key, draft[key]]));
}

/** What a push would meet. `remote` is a remote's name or a URL. */
function lsRemote(root: string, remote: string, branch: string): { defaultBranch?: string; tip?: string } {
  const isNamed = listRemotes(root).includes(remote);
  const url = isNamed ? git(root, ["remote", "get-url", "--push", remote]) : remote;
  const listed = git(root, ["ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*"]);
  const empty = `${remote} is empty, so ${branch} would become its default branch.`;
  if (listed === "") throw new UserError("empty-remote", empty, "Push the default branch yourself first.");
  const [tip] = [...listed.matchAll(/^(\w+)\trefs\/heads\/(.+)/gm)].filter(([, , name]) => name === branch);
  return { defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1], tip: tip?.[1] };
}

function push(root: string, remote: string, { id, branch, commit }: Draft): void {
  const onlyThat = ["--no-follow-tags", "--recurse-submodules=no", "--", remote];
  const { ok, stderr } = runGit(root, ["push", ...onlyThat, `${commit}:refs/heads/${branch}`]);
  const why = stderr.replace(/^hint:.*\n?/gm, "").trim();
  const hint = `Nothing is ever forced. If the remote branch has other commits, merge them and run ${requeueCommand(id)}.`;
  if (!ok) throw new UserError("push-failed", `${branch} could not be pushed to ${remote}:\n${why}`, hint);
}
