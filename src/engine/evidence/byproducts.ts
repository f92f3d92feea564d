import { existsSync } from "node:fs";
import { join } from "node:path";
import { fingerprints, writtenBetween } from "../../git/ignored.ts";
import type { TreeChange } from "../../git/trees.ts";
import { allSucceed } from "../../journal/checks-state.ts";
import type { CheckResult } from "../../journal/events.ts";
import { newByproducts } from "../../journal/files-state.ts";
import type { Run } from "../run.ts";

/**
 * Runs commands of ours in the run's files, and journals what they write as no part of the work. A new file
 * always is such a byproduct. A file that existed is one only if `isByproduct` says so.
 */
export async function withoutByproducts<Value>(
  { checkout, journal, changes }: Run,
  isByproduct: (path: string) => boolean,
  work: () => Promise<Value>,
): Promise<Value> {
  const before = changes.look();
  try {
    return await work();
  } finally {
    checkout.forget();
    const after = checkout.snapshot();
    if (before && after) {
      const isNew = new Set(
        checkout
          .changes(checkout.workspace.baseline ?? before.tree, before.tree)
          .flatMap(({ path, before }) => (before ? [] : path)),
      );
      const files = checkout
        .changes(before.tree, after.tree)
        .filter(({ path, before }) => !before || isByproduct(path))
        // A report that a role's own test run left, and that every run writes anew.
        .map(
          (change): TreeChange =>
            isNew.has(change.path) && !journal.state.files.written.has(change.path)
              ? { path: change.path, after: change.after }
              : change,
        );
      const ignored = writtenBetween(before.ignored, after.ignored).filter(
        (path) => !journal.state.files.ignoredByproducts.has(path),
      );
      if (files.length + ignored.length > 0) journal.record({ type: "byproducts", files, ignored });
      if (files.length > 0) checkout.forget();
    }
  }
}

/** A byproduct that a role has changed, and that succeeding checks then leave alone, is work: a golden file, say. */
export async function claimingWork(
  { checkout, journal }: Run,
  check: () => Promise<CheckResult[]>,
): Promise<CheckResult[]> {
  const { files } = journal.state;
  const edited = newByproducts(files).filter((path) => files.ignored.has(path));
  const before = fingerprints(checkout.root, edited);
  const results = await check();
  const rewritten = writtenBetween(before, fingerprints(checkout.root, edited));
  const work = allSucceed(results)
    ? edited.filter((path) => !rewritten.includes(path) && existsSync(join(checkout.root, path)))
    : [];
  if (work.length + rewritten.length > 0) journal.record({ type: "claimed", work, rewritten });
  if (work.length > 0) checkout.forget();
  return results;
}
