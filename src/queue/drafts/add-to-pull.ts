import { isAncestor } from "../../git/branches.ts";
import { git } from "../../git/git.ts";
import { pullRef } from "../../git/pull-refs.ts";
import type { PullTarget } from "../../git/pull-target.ts";
import type { GitHub } from "../../github/api.ts";
import { fetchHead, getPull, isFromFork, requirePushable, whyClosed } from "../../github/pull-request.ts";
import { forkAddress, remoteOf } from "../../github/remotes.ts";
import type { Draft } from "../events.ts";
import type { ApplyResult, Decider } from "../item.ts";
import { lookAt, push, requeueCommand } from "./push.ts";

/** Pushes the draft's commit to the branch of an open pull request, and changes nothing else of it. */
export async function addToPull(
  root: string,
  github: GitHub,
  { id, branch: local, commit, pull }: Draft & { pull: PullTarget },
  decider: Decider,
): Promise<ApplyResult> {
  const { repo, number, branch } = pull;
  const invalid = (note: string): ApplyResult => ({
    state: "invalidated",
    note: `${note} Nothing was pushed.`,
  });
  // Where the push goes is GitHub's to say: the draft may have come from another machine.
  const found = await getPull(github, repo, number);
  if (!found) return invalid(`${repo} has no pull request #${number}.`);
  const url = found.html_url;
  const closed = whyClosed(found);
  if (closed)
    return invalid(found.merged ? closed : `${closed} If you reopen it, run ${requeueCommand(id)}.`);
  if (found.head.ref !== branch) return invalid(`The branch of ${url} is ${found.head.ref}, not ${branch}.`);
  await requirePushable(github, repo, found);

  const fork = isFromFork(repo, found) ? found.head.repo : undefined;
  const remote = fork ? forkAddress(root, repo, fork) : remoteOf(root, repo);
  const { defaultBranch, tip } = lookAt(root, remote, branch);
  if (!fork && branch === defaultBranch)
    return invalid(`${branch} is the default branch, which is never pushed.`);
  if (!tip) return invalid(`The branch of ${url} has been deleted.`);
  // A head that the draft holds, such as our own earlier push, is no move. One that was wound back is.
  if (
    !isAncestor(root, pull.head, tip) ||
    ![tip, found.head.sha].every((head) => isAncestor(root, head, commit))
  ) {
    fetchHead(root, repo, number, tip);
    const rebase = `\`git rebase --onto ${tip.slice(0, 12)} ${pull.head.slice(0, 12)}\``;
    return invalid(
      `The head of ${url} has moved since it was read. Start again with --on-pr ${number}, or run ${rebase} on ${local} and then ${requeueCommand(id)}.`,
    );
  }
  if (decider !== "person" && (fork || !found.draft)) {
    return {
      state: "pending",
      note: `${url} ${fork ? "comes from a fork" : "is not a draft"}, so a person must approve.`,
    };
  }

  push(root, remote, { id, branch, commit });
  git(root, ["update-ref", pullRef(number, "head"), commit]);
  return { state: "done", note: url };
}
