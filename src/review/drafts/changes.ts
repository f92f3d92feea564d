// What a draft would publish, as far as this clone can tell.

import { Branches, countCommits, findMergeBase, isAncestor } from "../../git/branches.ts";
import { git, listGit, openRepo, resolveCommit } from "../../git/git.ts";
import { unpushedCommits } from "../../git/prior-commits.ts";
import { mergeTrees, resolveTree } from "../../git/trees.ts";
import { inScratchFolder } from "../../platform/files.ts";
import { count, formatList } from "../../platform/text.ts";
import { openStore } from "../../workspace/store.ts";
import type { Draft } from "../events.ts";
import type { DraftItem, Queue } from "../queue.ts";

export type Commit = { id: string; subject: string; body: string };

type Span = Pick<Draft, "branch" | "commit" | "base" | "pull">;

/** What the draft is added to: its base branch, or the head of its pull request. */
function draftStart(branches: Branches, { branch, base, pull }: Span): string | undefined {
  return pull ? pull.head : branches.baseCommit(branch, base);
}

/** The commits that the draft adds to its base, oldest first. */
export function draftCommits(root: string, draft: Span, branches = new Branches(root)): Commit[] {
  const from = draftStart(branches, draft);
  const range = from ? `${from}..${draft.commit}` : draft.commit;
  const format = ["-z", "--reverse", "--no-show-signature", "--format=%h%n%s%n%b"];
  return listGit(root, ["log", ...format, range, "--"]).map((entry) => {
    const [id = "", subject = "", ...body] = entry.split("\n");
    return { id, subject, body: body.join("\n").trim() };
  });
}

/** The draft's whole change, as a diffstat or a patch. */
export function draftDiff(root: string, draft: Span, form: "--stat" | "--patch"): string {
  const from = draftStart(new Branches(root), draft);
  const range = from ? [`${from}...${draft.commit}`] : [resolveTree(root, undefined), draft.commit];
  const asItIs = ["--no-color", "--no-ext-diff", "--no-textconv"];
  return git(root, ["-c", "core.quotePath=false", "diff", ...asItIs, form, ...range, "--"]);
}

/** The person's own commits in the draft, less those that they have pushed since. */
export function listOwnCommits(root: string, { branch, ownCommits = [] }: Draft): string[] {
  if (ownCommits.length === 0) return [];
  const unpushed = new Set(unpushedCommits(root, branch, ownCommits).map(({ id }) => id));
  return ownCommits.filter((id) => unpushed.has(id));
}

/** Why the draft no longer stands for what was asked, if so. It takes no network. */
export function staleness(root: string, draft: Draft): string | undefined {
  if (!resolveCommit(root, draft.commit)) return "Its commit is no longer in this repository.";
  const tip = draft.imported ? draft.commit : resolveCommit(root, `refs/heads/${draft.branch}`);
  if (!tip) return `${draft.branch} has been deleted since it was queued.`;
  if (tip !== draft.commit)
    return `${draft.branch} has moved since it was queued. To queue it as it is now, run ${requeueCommand(draft.id)}.`;
  if (draft.pull && !isAncestor(root, draft.pull.head, tip)) return `It is not on top of ${draft.pull.url}.`;
  return draftCommits(root, draft).length === 0 ? "Its commits are already on the base branch." : undefined;
}

export function invalidateIfStale(root: string, queue: Queue, item: DraftItem): boolean {
  const stale = staleness(root, item.draft);
  if (stale) queue.settle(item, "invalidated", stale);
  return Boolean(stale);
}

/** Whether the base of a waiting draft has moved on, as far as this clone has fetched. */
export function behindBase(root: string, { draft, state }: DraftItem): string | undefined {
  const base = state === "pending" && !draft.pull && draftStart(new Branches(root), draft);
  const commits = base ? countCommits(root, base, draft.commit) : 0;
  if (!base || commits === 0) return undefined;
  const { conflicts } = inScratchFolder((folder) => {
    const store = openStore(openRepo(root), folder);
    const tree = (commit: string | undefined): string => resolveTree(store, commit);
    return mergeTrees(store, tree(base), tree(findMergeBase(root, base, draft.commit)), tree(draft.commit));
  });
  const clash = conflicts.length > 0 ? `, and conflicts with it in ${formatList(conflicts)}` : "";
  const fix =
    draft.launch && !draft.imported ? ` To move it: agent-patterns runs rebase ${draft.launch}` : "";
  return `It is ${count(commits, "commit")} behind its base${clash}.${fix}`;
}

export function requeueCommand(id: string): string {
  return `\`agent-patterns review requeue ${id}\``;
}
