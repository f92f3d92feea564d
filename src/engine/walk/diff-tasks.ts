import { join } from "node:path";
import { commitOf } from "../../git/git.ts";
import type { FilePatch } from "../../git/patches.ts";
import { filePatches } from "../../git/patches.ts";
import { treeOf } from "../../git/trees.ts";
import type { RunStart, Task } from "../../journal/events.ts";
import { isRecord } from "../../journal/folders.ts";
import { readText, writeText } from "../../platform/files.ts";
import { fill } from "../../platform/templates.ts";
import { snapshotWorkTree } from "../../workspace/snapshot.ts";
import { currentTree } from "../files.ts";
import { diffParts } from "../prompts/diff-parts.ts";
import type { Walk } from "./state.ts";

interface DiffTask extends Task {
  diff: string;
}

/** What `each: diff` runs for: one task for each part of the change under review. */
export function diffTasks(walk: Walk, key: string): DiffTask[] {
  const { start } = walk.run;
  const parts = diffParts(changeUnderReview(walk, key));
  return parts.map((diff, index) => {
    const part = { number: index + 1, count: parts.length, several: parts.length > 1 };
    const task = fill(`${start.language}/diff-review.md`, { part }).trim();
    return { id: `part-${part.number}`, task, after: [], diff };
  });
}

/** A file remembers the change's two ends, so that a resumed run reviews the same one. */
function changeUnderReview({ run, hasActed }: Walk, key: string): FilePatch[] {
  const { start, store, journal } = run;
  const file = join(journal.folder, "reviews", key, "range");
  const known = readText(file)?.split(" ");
  const isOwnRecord = (path: string): boolean => isRecord(path, start.record);
  const head = hasActed ? start.workspace?.head : commitOf(start.origin, "HEAD");
  const before = known?.[0] ?? treeOf(store, start.reviewBase ?? head);
  // Until the team has done anything, the change is the person's, which a copy made from HEAD lacks.
  const after =
    known?.[1] ??
    (hasActed ? currentTree(run) : start.pull?.head) ??
    snapshotWorkTree(store, isOwnRecord).tree;
  if (!known) writeText(file, `${before} ${after}`);
  return filePatches(store, before, after).filter(({ path }) => !isOwnRecord(path));
}

export function diffOfTask(task: Task | DiffTask | undefined): string | undefined {
  return task && "diff" in task ? task.diff : undefined;
}

export function nothingToReview(start: RunStart): string {
  const nothing = { hasBase: start.reviewBase !== undefined };
  return fill(`${start.language}/diff-review.md`, { nothing }).trim();
}
