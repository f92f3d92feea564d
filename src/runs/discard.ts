import { existsSync } from "node:fs";
import { commitOf } from "../git/git.ts";
import type { Repo } from "../git/repo.ts";
import { changedPaths } from "../git/trees.ts";
import { claimRun, isInProgress, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { draftsOfLaunch } from "../queue/drafts/propose.ts";
import { isInEffect } from "../queue/item.ts";
import { openQueue } from "../queue/queue.ts";
import { removeCopy } from "../workspace/private-copy.ts";
import { requireLatest } from "./apply.ts";
import { attemptJournals } from "./attempts/attempt.ts";
import { spanOf, storeOf, treeInCopy } from "./files.ts";
import { requirePerson } from "./replies.ts";
import { stopRun } from "./stop.ts";
import { undoRun } from "./undo.ts";

/** What a discard takes away, and what it leaves. */
export interface Losses {
  stops: boolean;
  files: string[];
  copies: string[];
  /** It loses the run's commit, and goes if it has no other. */
  branch?: string;
  drafts: string[];
  /** The work stays in the person's files. */
  applied: boolean;
  published?: string;
}

export function lossesOf(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): Losses {
  requireLatest(repo, run, env, "discard");
  const { journal, start } = run;
  const { files, stop } = journal.state;
  const store = storeOf(run);
  const span = spanOf(run, store);
  const drafts = draftsOfLaunch(openQueue(repo), journal.folder);
  const published = drafts.find(isInEffect)?.note;
  const applied = files.applied.length > 0;
  const isAtTip = stop?.work && commitOf(start.origin, `refs/heads/${stop.work.branch}`) === stop.work.commit;
  return {
    stops: isInProgress(run.status),
    files: span ? changedPaths(store, span.from, treeInCopy(run, store) ?? span.to) : [],
    copies: copiesOfRun(run, env).filter((root) => existsSync(root)),
    branch: isAtTip && !published && !applied ? stop.work?.branch : undefined,
    drafts: drafts.flatMap(({ id, state }) => (state === "pending" ? id : [])),
    applied,
    published,
  };
}

/** Abandons a run. It never writes the person's files, and the journal keeps the changes for `runs diff`. */
export async function discardRun(repo: Repo, given: StoredRun, env: NodeJS.ProcessEnv): Promise<void> {
  requirePerson(env);
  const run = await stopRun(repo, given, env);
  const { journal } = run;
  if (journal.state.files.applied.length === 0 && !run.start.isSession) await undoRun(repo, run, env);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    const queue = openQueue(repo);
    for (const item of draftsOfLaunch(queue, journal.folder))
      if (item.state === "pending") queue.settle(item, "dismissed", "Its run was discarded.");
    // The person may have worked in the copy since the run stopped.
    const tree = treeInCopy(run, storeOf(run));
    journal.record({ type: "discarded" }, ...(tree ? [{ type: "edited" as const, tree, past: true }] : []));
    for (const root of copiesOfRun(run, env)) removeCopy(repo, root);
  });
}

function copiesOfRun({ journal }: StoredRun, env: NodeJS.ProcessEnv): string[] {
  const roots = [journal, ...attemptJournals(journal, env)].flatMap(
    ({ state }) => state.start?.workspace?.root ?? [],
  );
  return [...new Set(roots)];
}
