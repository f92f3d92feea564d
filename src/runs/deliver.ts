import { assessTrees } from "../engine/evidence.ts";
import type { Outcome, Run } from "../engine/run.ts";
import { currentRef } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { changedPaths, treeOf } from "../git/trees.ts";
import { MERGED_CHECK } from "../journal/checks-state.ts";
import type { Committed, Stop } from "../journal/events.ts";
import { isRecord } from "../journal/folders.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { someOf } from "../platform/text.ts";
import { freeBranchName, moveBranch } from "../workspace/branch.ts";
import { planEdits, withEdits } from "../workspace/edits.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import type { Store } from "../workspace/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { copyOf } from "./files.ts";
import type { RunEnding } from "./finish.ts";
import type { OpenRun } from "./open.ts";
import { applyWork, editsOfWork, lockFiles } from "./writing.ts";

const MAX_MERGES = 3;

interface Obstacle {
  text: string;
  subject?: string;
}

/** Brings finished work to the person: onto a branch, into their files, or both. */
export async function deliver(run: Run, outcome: Outcome): Promise<RunEnding> {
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

  const obstacle = hasPassed && ending === "files" ? await applyUnlessInTheWay(run, copy, tree) : undefined;
  if (obstacle) {
    const ways = [
      `Once that is out of the way: agent-patterns ${obstacle.subject ? "resume" : "runs apply"} ${start.id}`,
      `To have the author merge the two: agent-patterns say ${start.id} "Merge my edits"`,
      `To read the change: agent-patterns runs diff ${start.id}`,
    ];
    const text = `The work passed, and nothing was written to your files. ${obstacle.text}`;
    return {
      ...outcome,
      work,
      status: "waiting",
      reason: text,
      subject: obstacle.subject,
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

/** Says what is in the way, if anything is. Where the person's files have changed, the merged ones are checked first. */
function applyUnlessInTheWay(run: Run, copy: PrivateCopy, tree: string): Promise<Obstacle | undefined> {
  const { start, store, journal } = run;
  const { baseline, found = baseline } = copy.workspace;
  const expected = journal.state.files.delivered ?? found;
  return withCleanup(async (defer) => {
    if (tree === expected) return undefined;
    defer(await lockFiles(store.repo, run.signal));
    for (let tries = 0, checked = tree; ; tries++) {
      const text = movedAway(start.origin, copy.workspace) ?? discardedWork(run, copy.workspace, tree);
      if (text) return { text };
      const edits = editsOfWork(run, store, tree);
      const theirs =
        start.verify.length > 0
          ? snapshotWorkTree(store, (path) => isRecord(path, start.record)).tree
          : expected;
      const plan = theirs === expected ? undefined : planEdits(start.origin, edits);
      const merged = plan?.conflicts.length === 0 ? withEdits(store, theirs, plan.edits) : tree;
      if (merged === checked || merged === tree) {
        const { conflicts } = applyWork(run, store, tree, edits);
        return conflicts.length > 0
          ? { text: `You and the team changed the same lines in: ${someOf(conflicts, 20)}` }
          : undefined;
      }
      if (tries === MAX_MERGES) return { text: "Your files kept changing while they were checked with it." };
      const { blockers } = await assessTrees(run, MERGED_CHECK, theirs, merged);
      const reasons = blockers.map(({ message }) => message).join(" ");
      if (reasons)
        return {
          text: `They have changed since the run began, and together the two do not pass. ${reasons}`,
          subject: MERGED_CHECK,
        };
      checked = merged;
    }
  });
}

function movedAway(root: string, { headRef, head }: Workspace): string | undefined {
  const ref = currentRef(root);
  const nameOf = (full: string): string => (full === "HEAD" ? "no branch" : full.replace("refs/heads/", ""));
  if (headRef && ref !== headRef)
    return `The run began on ${nameOf(headRef)}, and you are now on ${nameOf(ref)}.`;
  const now = headRef === "HEAD" ? commitOf(root, "HEAD") : head;
  return now === head
    ? undefined
    : `The run began at ${head?.slice(0, 12)}, and you are now at ${now?.slice(0, 12)}.`;
}

/** In the copy the person's uncommitted work is a commit, which a role may take for one that it can revert. */
function discardedWork(
  { journal, store }: Run,
  { head, baseline }: Workspace,
  tree: string,
): string | undefined {
  if (!journal.state.files.usedHistory) return undefined;
  const headTree = treeOf(store, head);
  const kept = new Set(changedPaths(store, headTree, tree));
  const discarded = changedPaths(store, headTree, baseline).filter((path) => !kept.has(path));
  return discarded.length > 0
    ? `The change would discard your uncommitted work in: ${someOf(discarded, 20)}`
    : undefined;
}
