import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { changedPaths, treeChanges } from "../git/trees.ts";
import { claimRun, lineageOf, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { someOf } from "../platform/text.ts";
import { draftsOfLaunch } from "../queue/drafts/propose.ts";
import { isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { loadEdits } from "../workspace/apply.ts";
import { moveBranch, requireFreeBranch } from "../workspace/branch.ts";
import { type Edit, editsOf, planEdits, reversedEdits } from "../workspace/edits.ts";
import type { Store } from "../workspace/store.ts";
import { requireLatest } from "./apply.ts";
import { queueWork } from "./drafts.ts";
import { spanOf, storeOf } from "./files.ts";
import { requirePerson } from "./replies.ts";
import { backupFolder, lockFiles, writeFiles } from "./writing.ts";

export interface Undone {
  files: string[];
  /** The pull request that still holds the work. */
  published?: string;
}

/** Takes a run's work back, all of it or none: out of the person's files, off its branch and out of the queue. */
export function undoRun(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): Promise<Undone> {
  const { start, journal } = run;
  requirePerson(env);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    journal.refresh();
    const { files, stop } = journal.state;
    if (!start.workspace || files.undone) return { files: [] };
    if (start.isSession) throw sharedFiles(start.id);
    requireLatest(repo, run, env, "undo");
    const store = storeOf(run);
    const queue = openQueue(repo);
    const drafts = draftsOfLaunch(queue, journal.folder);
    const published = drafts.find(isInEffect)?.note;
    const { work } = stop ?? {};
    const isAtTip = work && commitOf(start.origin, `refs/heads/${work.branch}`) === work.commit;
    const dropsCommit = isAtTip && !published;
    if (dropsCommit) requireFreeBranch(start.origin, work.branch);

    defer(await lockFiles(repo));
    const edits = reversedEdits(appliedEdits(run, store));
    // The work may be in a stash for now, and has to be undone once it is back.
    const plan = planEdits(start.origin, edits);
    if (edits.length > 0 && !work && plan.edits.length + plan.conflicts.length === 0) return { files: [] };
    const written = writeFiles(store.repo, run, edits, { type: "undone", keptCommit: work && !dropsCommit });
    if (written.conflicts.length > 0) throw laterEdits(written.conflicts, start.id);
    if (dropsCommit) moveBranch(store, work.branch, work.commit, start.parent?.work?.commit);
    for (const item of drafts)
      if (item.state === "pending") queue.settle(item, "dismissed", "Its run was undone.");
    const [, parent] = lineageOf(repo, run, env);
    if (parent && draftsOfLaunch(queue, parent.journal.folder).at(-1)?.state === "replaced")
      queueWork(repo, parent);

    const span = dropsCommit && start.workspace.ending === "branch" ? spanOf(run, store) : undefined;
    return {
      files: [...new Set([...written.files, ...(span ? changedPaths(store, span.from, span.to) : [])])],
      published,
    };
  });
}

/** All that the run wrote in the person's files, oldest first. */
function appliedEdits({ journal }: StoredRun, store: Store): Edit[] {
  return journal.state.files.applied.flatMap(({ backup = "", tree, inPlace }) => {
    if (!inPlace) return loadEdits(backupFolder(journal, backup));
    const own = new Set(inPlace.paths);
    return editsOf(
      store,
      inPlace.from,
      tree,
      treeChanges(store, inPlace.from, tree).filter(({ path }) => own.has(path)),
    );
  });
}

function sharedFiles(id: string): UserError {
  return new UserError({
    code: "later-edits",
    message:
      "Nothing was undone. That team worked in your own files, so its changes cannot be told from yours.",
    hint: `Read them with \`agent-patterns runs diff ${id}\`. To take all of them back, pipe that to \`git apply -R\`.`,
  });
}

function laterEdits(paths: string[], id: string): UserError {
  return new UserError({
    code: "later-edits",
    message: `Nothing was undone. You have since edited the run's lines in: ${someOf(paths, 20)}`,
    hint: `See its changes with \`agent-patterns runs diff ${id}\`, and undo them by hand.`,
  });
}
