import { CommandShell, type ShellLimits } from "../checks/shell.ts";
import { branchFromPattern } from "../git/branch-pattern.ts";
import { isAncestor } from "../git/branches.ts";
import { changedPaths, treeChanges, treeOf, withEntries } from "../git/trees.ts";
import type { Committed } from "../journal/events.ts";
import { UserError } from "../platform/errors.ts";
import { slug, someOf } from "../platform/text.ts";
import { branchFor, freeBranchName } from "../workspace/branch.ts";
import { type CommitRequest, commitTree } from "../workspace/commit.ts";
import { CommitMessage } from "./commit-message.ts";
import type { Run } from "./run.ts";
import { commitSubjectOf, titleOf } from "./title.ts";

/**
 * Commits the team's changes in `tree`, and only those. The commit is in the run's store until the run ends.
 * What a hook rewrites goes into the copy, and so voids the verdict. Undefined when there is nothing to commit.
 */
export async function commitWork(run: Run, tree: string): Promise<Committed | undefined> {
  const { journal, start, store, copy, checker } = run;
  if (!copy || !checker) return undefined;
  const { head, baseline } = copy.workspace;
  if (head === undefined)
    throw new UserError({
      code: "no-commit",
      message: "A draft PR needs a commit to start from.",
      hint: "Resume with --no-pr.",
    });
  const headTree = treeOf(store, head);
  const changes = treeChanges(store, baseline, tree);
  const uncommitted = new Set(changedPaths(store, headTree, baseline));
  const mixed = changes.map(({ path }) => path).filter((path) => uncommitted.has(path));
  if (mixed.length > 0) throw mixedWork(mixed);
  const from = uncommitted.size === 0 ? tree : withEntries(store, headTree, changes);

  const earlier = journal.state.files.committed;
  if (earlier?.tree === from) return earlier;
  const work = start.parent?.work;
  // After `runs rebase`, the branch is still on its old base.
  const rebased =
    work && start.rebased && !isAncestor(start.origin, head, work.commit) ? start.rebased : undefined;
  const parent = rebased && !rebased.merges ? (rebased.commit ?? head) : (work?.commit ?? head);
  const merges = rebased?.merges ? head : undefined;
  const isCommitted = !merges && from === treeOf(store, parent);
  if (isCommitted && !work) return undefined;

  const branch = work?.branch ?? earlier?.branch ?? freeBranchName(start.origin, wantedBranch(run));
  const subject = merges
    ? `Merge ${head.slice(0, 12)} into ${branch}`
    : rebased && !rebased.commit
      ? titleOf(journal)
      : commitSubjectOf(journal);
  const message = new CommitMessage(run, subject);
  const commit = isCommitted
    ? parent
    : await commitTree(checker.checkouts, {
        tree: from,
        parent,
        merges,
        branch,
        message: message.text,
        reword: (refused, complaint) => message.reword(refused, complaint),
        signoff: run.settings.signoff,
        run: hookShell({ ...checker.limits, signal: run.signal }),
      });
  const committed = { branch, commit, parent, from, tree: treeOf(store, commit), reworded: message.reworded };
  const rewritten = treeChanges(store, from, committed.tree);
  if (rewritten.length > 0) {
    copy.restore(withEntries(store, tree, rewritten));
    const added = changedPaths(store, withEntries(store, tree, rewritten), copy.snapshot().tree);
    if (added.length > 0) throw addedByHook(added);
  }
  journal.record({ type: "committed", ...committed });
  return committed;
}

function wantedBranch({ journal, start, settings, copy }: Run): string {
  const asked = journal.state.files.requestedDraft?.branch;
  const topic = slug(titleOf(journal));
  const issue = start.closes?.replace(/.*#/, "");
  if (settings.branch)
    return branchFromPattern(settings.branch, { slug: topic, id: start.id.slice(-6), issue });
  return asked && !settings.pr && copy?.workspace.ending === "files" ? asked : branchFor(start.id, topic);
}

function hookShell(limits: ShellLimits): CommitRequest["run"] {
  return (checkout, commands) => {
    const shell = new CommandShell(checkout, limits);
    return shell.runUntilFailure(commands).finally(() => shell.close());
  };
}

function mixedWork(paths: string[]): UserError {
  return new UserError({
    code: "mixed-work",
    message: `The work is not committed, since a draft PR would also publish your own edits to: ${someOf(paths, 50)}`,
    hint: "Resume with --no-pr and commit what you want by hand. A run that starts with --pr keeps the two apart.",
  });
}

function addedByHook(paths: string[]): UserError {
  return new UserError({
    code: "commit-refused",
    message: `The work is not committed, since a hook added files that are no part of it: ${someOf(paths, 50)}`,
    hint: "Change the hook, then resume.",
  });
}
