import type { Repo } from "../git/repo.ts";
import { MERGED_CHECK } from "../journal/checks-state.ts";
import { isRecord } from "../journal/folders.ts";
import { claimRun, followUpsOf, type StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { someOf } from "../platform/text.ts";
import { snapshotWorkTree } from "../workspace/snapshot.ts";
import { queueWork } from "./drafts.ts";
import { spanOf, storeOf } from "./files.ts";
import { recordStop } from "./finish.ts";
import { requirePerson } from "./replies.ts";
import { applyWork, lockFiles } from "./writing.ts";

/** `runs apply`: gives the person's files a run's work, whether or not it passed. */
export function applyRun(
  repo: Repo,
  run: StoredRun,
  env: NodeJS.ProcessEnv,
): Promise<{ files: string[]; reason?: string }> {
  const { start, journal } = run;
  requirePerson(env);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    journal.refresh();
    requireLatest(repo, run, env, "apply");
    const store = storeOf(run);
    const tree = spanOf(run, store)?.to;
    if (!tree) return { files: [] };
    defer(await lockFiles(repo));
    const { files, conflicts } = applyWork(run, store, tree);
    if (conflicts.length > 0)
      throw new UserError({
        code: "conflict",
        message: `Nothing was written. You and the team changed the same lines in: ${someOf(conflicts, 20)}`,
        hint: `Take your edits out of the way and try again, or have the author merge the two: agent-patterns say ${start.id} "Merge my edits"`,
      });
    const { stop } = journal.state;
    let reason: string | undefined;
    if (stop?.question?.kind === "conflict") {
      const { answer, evidence, notices = [], work, subject } = stop;
      const isChecked = snapshotWorkTree(store, (path) => isRecord(path, start.record)).tree === tree;
      reason =
        subject === MERGED_CHECK
          ? "The work is in your files, where the checks did not pass."
          : isChecked || start.verify.length === 0
            ? undefined
            : "The work is in your files, and was not checked together with your own changes. To do that: agent-patterns check";
      const ending = { status: reason ? ("unresolved" as const) : ("passed" as const), reason };
      recordStop(run, {
        ...ending,
        answer,
        evidence,
        notices,
        work,
        files: stop.files,
        tree,
      });
      queueWork(repo, { ...run, status: ending.status });
    }
    return { files, reason };
  });
}

/** A follow-up has taken the run's work over, until it is undone. */
export function requireLatest(
  repo: Repo,
  run: StoredRun,
  env: NodeJS.ProcessEnv,
  verb: "apply" | "undo" | "discard",
): void {
  const standing = followUpsOf(repo, run, env).find((each) => !each.journal.state.files.undone);
  if (!standing) return;
  throw new UserError({
    code: "later-edits",
    message: "Nothing was changed, since a follow-up has built on this run.",
    hint: `${{ undo: "Undo that first", discard: "Discard that first", apply: "Apply that one" }[verb]}: agent-patterns runs ${verb} ${standing.start.id}`,
  });
}
