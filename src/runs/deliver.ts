import type { Outcome } from "../engine/run.ts";
import { currentRef } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { changedPaths, treeOf } from "../git/trees.ts";
import type { Committed, Stop } from "../journal/events.ts";
import { someOf } from "../platform/text.ts";
import { freeBranchName, moveBranch } from "../workspace/branch.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Store } from "../workspace/store.ts";
import { copyOf } from "./files.ts";
import type { RunEnding } from "./finish.ts";
import type { OpenRun } from "./open.ts";
import { applyWork } from "./writing.ts";

/** Brings finished work to the person: onto a branch, into their files, or both. */
export function deliver(run: OpenRun, outcome: Outcome): RunEnding {
  const { start, journal, store, copy } = run;
  const { tree, committed } = journal.state.files;
  if (!copy || !tree) return outcome;
  const hasPassed = outcome.status === "passed";
  const { ending } = copy.workspace;
  // A commit that a later round has outdated is nobody's work.
  const isCurrent =
    committed && (ending === "files" ? tree !== copy.workspace.baseline : committed.tree === tree);
  const work =
    isCurrent && (hasPassed || start.commitsUnresolved) ? addWorkBranch(run, store, committed) : undefined;

  const obstacle = hasPassed && ending === "files" ? applyUnlessInTheWay(run, copy, tree) : undefined;
  if (obstacle) {
    const ways = [
      `Once that is out of the way: agent-patterns runs apply ${start.id}`,
      `To have the author merge the two: agent-patterns say ${start.id} "Merge my edits"`,
      `To read the change: agent-patterns runs diff ${start.id}`,
    ];
    const text = `The work passed, and nothing was written to your files. ${obstacle}`;
    return {
      ...outcome,
      work,
      status: "waiting",
      reason: text,
      hint: ways.join("\n"),
      question: { kind: "conflict", text },
    };
  }
  return { ...outcome, work };
}

/** Safe to repeat. */
export function addWorkBranch(
  { start, journal }: Pick<OpenRun, "start" | "journal">,
  store: Store,
  committed: Committed,
): Stop["work"] {
  const { branch, commit, parent } = committed;
  const tip = commitOf(start.origin, `refs/heads/${branch}`);
  // An earlier release made the branch when the run began.
  const isOwnStart = tip === parent && branch === start.workspace?.branch;
  if (tip !== commit && tip !== undefined && tip !== start.parent?.work?.commit && !isOwnStart) {
    // The person has committed there meanwhile, and that stays.
    const other = freeBranchName(start.origin, branch);
    journal.record(
      { type: "committed", ...committed, branch: other },
      { type: "noted", text: `${branch} has commits that are not the run's, so the work is on ${other}.` },
    );
    return addWorkBranch({ start, journal }, store, { ...committed, branch: other });
  }
  if (tip !== commit) moveBranch(store, branch, tip, commit);
  const copy = start.workspace?.ending === "branch" ? copyOf({ start, journal }, store) : undefined;
  if (copy?.exists) copy.standOn(commit, branch);
  return { branch, commit };
}

/** Says what is in the way, if anything is. */
function applyUnlessInTheWay(run: OpenRun, copy: PrivateCopy, tree: string): string | undefined {
  const { start, store, journal } = run;
  const { headRef, head, baseline, found = baseline } = copy.workspace;
  if (tree === (journal.state.files.delivered ?? found)) return undefined;
  const ref = currentRef(start.origin);
  const nameOf = (full: string): string => (full === "HEAD" ? "no branch" : full.replace("refs/heads/", ""));
  if (headRef && ref !== headRef)
    return `The run began on ${nameOf(headRef)}, and you are now on ${nameOf(ref)}.`;

  // In the copy the person's uncommitted work is a commit, which a role may take for one that it can revert.
  if (journal.state.files.usedHistory) {
    const headTree = treeOf(store, head);
    const kept = new Set(changedPaths(store, headTree, tree));
    const discarded = changedPaths(store, headTree, baseline).filter((path) => !kept.has(path));
    if (discarded.length > 0)
      return `The change would discard your uncommitted work in: ${someOf(discarded, 20)}`;
  }

  const { conflicts } = applyWork(run, store, tree);
  return conflicts.length > 0
    ? `You and the team changed the same lines in: ${someOf(conflicts, 20)}`
    : undefined;
}
