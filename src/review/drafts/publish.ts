import { defaultBranchOf, pushRemoteOf, remotesOf } from "../../git/branches.ts";
import { commitOf, git, runGit } from "../../git/git.ts";
import { UserError } from "../../platform/errors.ts";
import type { Draft } from "../events.ts";
import { createDraft, findPullRequest, type Head, retitle } from "../github/pulls.ts";
import type { ApplyResult, Decider } from "../item.ts";
import { commitsOf } from "./changes.ts";
import { holdOn } from "./holds.ts";

/** Why the draft no longer stands for what was asked, if so. It takes no network. */
export function staleness(root: string, draft: Draft): string | undefined {
  if (!commitOf(root, draft.commit)) return "Its commit is no longer in this repository.";
  const tip = draft.imported ? draft.commit : commitOf(root, `refs/heads/${draft.branch}`);
  if (tip !== draft.commit)
    return `${draft.branch} has ${tip ? "moved" : "been deleted"} since it was queued.`;
  return commitsOf(root, draft).length === 0 ? "Its commits are already on the base branch." : undefined;
}

/** Pushes the one commit, then opens or updates the pull request. Each step is safe to repeat. */
export async function publish(root: string, draft: Draft, decider: Decider): Promise<ApplyResult> {
  const { branch, commit } = draft;
  const stale = staleness(root, draft);
  if (stale) return { state: "invalidated", note: stale };
  const held = decider === "policy" && holdOn(root, draft);
  if (held) return { state: "pending", note: held };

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

  if (decider === "policy" && open && !open.isDraft) {
    return { state: "pending", note: `${open.url} is no longer a draft, so a person must approve.` };
  }
  // It could be a release branch, where a push is no draft.
  if (decider === "policy" && !open && there.tip && there.tip !== commit) {
    return { state: "pending", note: `${branch} is already on ${remote}, so a person must approve.` };
  }

  push(root, remote, draft);
  if (!open) return { state: "done", note: await createDraft(root, head, draft) };
  // Once it is ready for review, its words are a person's.
  if (open.isDraft) await retitle(root, open, draft);
  return { state: "done", note: open.url };
}

function lookAt(root: string, remote: string, branch: string): { defaultBranch?: string; tip?: string } {
  const url = git(root, ["remote", "get-url", "--push", remote]);
  const listed = git(root, ["ls-remote", "--symref", "--", url, "HEAD", "refs/heads/*"]);
  if (listed === "") {
    throw new UserError({
      code: "empty-remote",
      message: `${remote} is empty, so ${branch} would become its default branch.`,
      hint: "Push the default branch yourself first.",
    });
  }
  const rows = listed.split("\n").map((line) => line.split("\t"));
  return {
    defaultBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listed)?.[1],
    tip: rows.find(([, ref]) => ref === `refs/heads/${branch}`)?.[0],
  };
}

/** With several remotes the branch may be in a fork, and then GitHub needs to know whose. */
function headOf(root: string, remote: string, branch: string): Head {
  if (remotesOf(root).length === 1) return { branch };
  const url = git(root, ["remote", "get-url", remote]);
  return { branch, owner: /^(?:(?:https?|ssh):\/\/[^/]+\/|[^/]+:)([\w-]+)\/[^/]+\/?$/.exec(url)?.[1] };
}

function push(root: string, remote: string, { branch, commit }: Draft): void {
  const nothingElse = ["--no-follow-tags", "--recurse-submodules=no"];
  const { ok, stderr } = runGit(root, [
    "push",
    ...nothingElse,
    "--",
    remote,
    `${commit}:refs/heads/${branch}`,
  ]);
  if (ok) return;
  throw new UserError({
    code: "push-failed",
    message: `${branch} could not be pushed to ${remote}:\n${stderr.replace(/^hint:.*\n?/gm, "").trim()}`,
    hint: "Nothing is ever forced. If the remote branch has other commits, merge them and queue the draft again.",
  });
}
