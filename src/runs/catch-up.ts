// What a stopped run makes of all that has happened to the person's repository in the pause.

import { existsSync } from "node:fs";
import { currentRef, isAncestor } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import type { StoredRun } from "../journal/store.ts";
import { pinnedObjects } from "../workspace/private-copy.ts";
import type { Store } from "../workspace/store.ts";
import { linkObjects } from "../workspace/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { copyPath, isCopyOf } from "../workspace/workspace.ts";
import { lastTreeOf, storeOf, treeInCopy } from "./files.ts";
import type { StartingPoint } from "./starting-point.ts";
import { fromCommit, fromEarlierWork } from "./starting-point.ts";

type Run = Pick<StoredRun, "start" | "journal">;

/** Undefined if the run goes on as it stopped. `copies` is the folder for private copies. */
export function newStartingPoint(repo: Repo, run: Run, copies: string): StartingPoint | undefined {
  const { id, workspace } = run.start;
  if (!workspace) return undefined;
  const store = storeOf(run, repo);
  // One that has only waited in the queue starts from what it was given.
  if (isCopyOf(repo, workspace.root))
    return run.journal.state.hasBeenDriven ? withPersonsChanges(store, run, workspace) : undefined;

  // The repository has been moved or copied, or an earlier release began the run with no copy.
  const [pinned, root] = [pinnedObjects(workspace.root), copyPath(copies, repo, id)];
  linkObjects(pinned, pinnedObjects(root));
  if (workspace.ending === "files" && !existsSync(pinned))
    return fromEarlierWork(store, root, run, workspace, true);
  // The original may have gone on in the old copy since.
  const tree = existsSync(pinned) ? lastTreeOf(run, store) : treeInCopy(run, store);
  return {
    workspace: { ...workspace, root },
    tree: tree ?? workspace.baseline,
    delivered: run.journal.state.files.delivered,
  };
}

/**
 * The person may have cleared the way for a role, or pulled. That reaches the copy if it costs nothing: no
 * conflict, and no verdict that would have to be given again.
 */
function withPersonsChanges(store: Store, run: Run, workspace: Workspace): StartingPoint | undefined {
  const { root, ending, head, headRef, branch = "", baseline, found = baseline } = workspace;
  const { turns, files } = run.journal.state;
  const isJudged = [...turns.values()].some(({ answer, tree }) => answer?.passes && tree === files.tree);
  if (isJudged || files.committed || run.start.attempt || headRef !== currentRef(store.repo.root))
    return undefined;
  if (ending === "files") {
    const point = fromEarlierWork(store, root, run, workspace, true);
    return (point.delivered ?? point.workspace.found) === (files.delivered ?? found) ||
      point.conflicts?.length
      ? undefined
      : point;
  }
  const now = commitOf(store.repo.root, "HEAD");
  const hasPulled =
    now && head && now !== head && !run.start.parent && isAncestor(store.repo.root, head, now);
  return hasPulled && treeInCopy(run, store) === baseline
    ? fromCommit(store, root, now, branch, headRef)
    : undefined;
}
