import { branchFor } from "../git/workspace.ts";
import type { Committed } from "../journal/events.ts";
import { UserError } from "../platform/errors.ts";
import { slug, someOf } from "../platform/text.ts";
import { withinTurnTime } from "./budget.ts";
import { CheckLog } from "./output.ts";
import type { Run } from "./run.ts";
import { commitSubjectOf, titleOf } from "./title.ts";

/**
 * Commits the team's changes in `tree`, and only those, on an `agent/…` branch. In the person's own work
 * tree their HEAD and index stay as they are. Undefined when there is nothing to commit.
 */
export async function commitWork(run: Run, tree: string): Promise<Committed | undefined> {
  const { journal, start, checkout, changes } = run;
  const { head, branch: ownBranch, baseline = tree } = checkout.workspace;
  if (head === undefined)
    throw new UserError({
      code: "no-commit",
      message: "A draft PR needs a commit to start from.",
      hint: "Resume with --no-pr.",
    });
  const headTree = checkout.treeOf(head);
  const isAllOurs = headTree === baseline && journal.state.files.theirs.size === 0;
  const from = isAllOurs ? tree : checkout.treeWith(headTree, changes.ofTeam(tree));
  const earlier = journal.state.files.committed;
  if (
    earlier &&
    [earlier.from, earlier.tree].includes(from) &&
    checkout.commitOf(`refs/heads/${earlier.branch}`) === earlier.commit
  ) {
    checkout.standOn(earlier.branch);
    return earlier;
  }

  const uncommitted = checkout.changes(headTree, baseline).map(({ path }) => path);
  const persons = new Set([...uncommitted, ...journal.state.files.theirs]);
  const refuseMixed = (committed: string): void => {
    const mixed = checkout
      .changes(headTree, committed)
      .map(({ path }) => path)
      .filter((path) => persons.has(path));
    if (mixed.length > 0) throw mixedWork(mixed);
  };
  refuseMixed(from);

  const branch = earlier?.branch ?? start.parent?.work?.branch ?? branchFor(start.id, slug(titleOf(journal)));
  const tip =
    checkout.commitOf(`refs/heads/${branch}`) ?? (ownBranch && checkout.commitOf(`refs/heads/${ownBranch}`));
  // A commit of ours that a later round has outdated is replaced. One of the person's is built on.
  const parent =
    earlier && tip === earlier.commit
      ? earlier.parent
      : ((ownBranch || start.parent?.work ? tip : undefined) ?? start.parent?.work?.commit ?? head);
  if (!ownBranch && start.parent?.work && parent !== start.parent.work.commit) throw movedBranch(branch);
  const isCommitted = from === checkout.treeOf(parent);
  if (isCommitted && parent === head) return undefined;

  const message = `${commitSubjectOf(journal)}\n\nWritten by the ${start.pattern} team of agent-patterns, in run ${start.id}.`;
  const commit = isCommitted
    ? parent
    : await checkout.commit({ tree: from, parent, branch, message, runGit: gitWithHooks(run) });
  const committed = { branch, commit, parent, from, tree: checkout.treeOf(commit) };
  try {
    // A hook can add files.
    if (committed.tree !== from) refuseMixed(committed.tree);
  } catch (error) {
    checkout.setBranch(branch, start.parent?.work || branch === ownBranch ? parent : undefined);
    throw error;
  }
  if (isCommitted) checkout.setBranch(branch, commit);
  journal.record({ type: "committed", ...committed });
  checkout.standOn(branch);
  changes.look(() => "ours");
  return committed;
}

function gitWithHooks({
  execute,
  checkout,
  settings,
  signal,
}: Run): Parameters<Run["checkout"]["commit"]>[0]["runGit"] {
  return (args, env) =>
    withinTurnTime(settings, signal, async (limited) => {
      const log = new CheckLog();
      const { exitCode } = await execute(["git", ...args], {
        cwd: checkout.root,
        env,
        signal: limited,
        onOutput: log.take,
      });
      return { exitCode, output: log.text() };
    });
}

function mixedWork(paths: string[]): UserError {
  return new UserError({
    code: "mixed-work",
    message: `The work is not committed, since a draft PR would also publish your own edits to: ${someOf(paths, 50)}`,
    hint: "Resume with --no-pr and commit what you want by hand. --worktree keeps the two apart from the start.",
  });
}

function movedBranch(branch: string): UserError {
  return new UserError({
    code: "moved-branch",
    message: `${branch} has commits that are not in your work tree, and the follow-up would undo them.`,
    hint: "Resume with --no-pr and commit by hand.",
  });
}
