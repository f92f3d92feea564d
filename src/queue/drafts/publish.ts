import { defaultBranchOf, isAncestor, pushRemoteOf, remotesOf } from "../../git/branches.ts";
import { commitOf, git } from "../../git/git.ts";
import type { GitHub } from "../../github/api.ts";
import { createFromOrganizationFork } from "../../github/forks.ts";
import {
  createDraft,
  findPullRequest,
  type Head,
  type PullRequest,
  reword,
  type Words,
} from "../../github/pulls.ts";
import { repoNameIn } from "../../github/remotes.ts";
import { normalize } from "../../platform/text.ts";
import type { Draft } from "../events.ts";
import { type ApplyResult, type Decider, isDraft } from "../item.ts";
import type { Queue } from "../queue.ts";
import { addToPull } from "./add-to-pull.ts";
import { commitsOf } from "./changes.ts";
import { lookAt, push, requeueCommand } from "./push.ts";

/** Why the draft no longer stands for what was asked, if so. It takes no network. */
export function staleness(root: string, draft: Draft): string | undefined {
  if (!commitOf(root, draft.commit)) return "Its commit is no longer in this repository.";
  const tip = draft.imported ? draft.commit : commitOf(root, `refs/heads/${draft.branch}`);
  if (!tip) return `${draft.branch} has been deleted since it was queued.`;
  if (tip !== draft.commit) {
    return `${draft.branch} has moved since it was queued. To queue it as it is now, run ${requeueCommand(draft.id)}.`;
  }
  if (draft.pull && !isAncestor(root, draft.pull.head, tip)) return `It is not on top of ${draft.pull.url}.`;
  return commitsOf(root, draft).length === 0 ? "Its commits are already on the base branch." : undefined;
}

/** Pushes the one commit, then opens or updates the pull request. Each step is safe to repeat. */
export async function publish(
  root: string,
  { github, queue }: { github: GitHub; queue: Queue },
  draft: Draft,
  decider: Decider,
): Promise<ApplyResult> {
  const { branch, commit, pull } = draft;
  const stale = staleness(root, draft);
  if (stale) return { state: "invalidated", note: stale };

  if (pull) return addToPull(root, github, { ...draft, pull }, decider);

  const remote = pushRemoteOf(root, branch);
  const there = lookAt(root, remote, branch);
  if ([there.defaultBranch, defaultBranchOf(root), draft.base].includes(branch)) {
    return {
      state: "invalidated",
      note: `${branch} is the default or the base branch, which is never pushed.`,
    };
  }
  // Asked before the push, so that a missing gh or login leaves the remote as it was.
  const head = headOf(root, remote, branch);
  const open = await findPullRequest(root, head, draft.into);

  if (decider !== "person" && open && !open.isDraft) {
    return { state: "pending", note: `${open.url} is no longer a draft, so a person must approve.` };
  }
  // It could be a release branch, where a push is no draft.
  if (decider !== "person" && !open && there.tip && there.tip !== commit) {
    return { state: "pending", note: `${branch} is already on ${remote}, so a person must approve.` };
  }

  push(root, remote, draft);
  if (!open) return { state: "done", note: await openDraft(root, github, head, draft) };
  // Once it is ready for review, its words are a person's.
  if (open.isDraft) await reword(root, open, wordsToUpdate(open, draft, queue));
  return { state: "done", note: open.url };
}

/** With several remotes the branch may be in a fork, and then GitHub needs to know whose. */
function headOf(root: string, remote: string, branch: string): Head {
  if (remotesOf(root).length === 1) return { branch };
  return { branch, repo: repoNameIn(git(root, ["remote", "get-url", remote])) };
}

async function openDraft(root: string, github: GitHub, head: Head, draft: Draft): Promise<string> {
  return (await createFromOrganizationFork(github, head, draft)) ?? createDraft(root, head, draft);
}

/** The new title and body, each only in place of one that we wrote. Any other is a person's. */
function wordsToUpdate(open: PullRequest, draft: Draft, queue: Queue): Partial<Words> {
  const ours = [...queue.items.values()].filter(isDraft).filter((item) => item.draft.branch === draft.branch);
  // GitHub's editor saves CRLF.
  const isSame = (one: string, other: string): boolean => normalize(one).trim() === normalize(other).trim();
  const keys = (["title", "body"] as const).filter(
    (key) => !isSame(open[key], draft[key]) && ours.some((item) => isSame(open[key], item.draft[key])),
  );
  return Object.fromEntries(keys.map((key) => [key, draft[key]]));
}
