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
import { reviewEvidence } from "../evidence.ts";
import { currentTree } from "../files.ts";
import { diffParts } from "../prompts/diff-parts.ts";
import { type Note, noteOfChecks, noteOfEvidence } from "../prompts/notes.ts";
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

/** What the tests say about a change that is not the team's own, as notes for its reviewers. */
export async function reviewNotes(walk: Walk, key: string): Promise<Note[]> {
  const { run } = walk;
  if (walk.mayChange || !run.checker || run.start.verify.length === 0) return [];
  const [base, candidate] = rangeUnderReview(walk, key);
  const evidence = await reviewEvidence(run, key, base, treeOf(run.store, candidate));
  walk.reviewed = evidence;
  const failed = run.journal.state.checks.byKey.get(key)?.filter(({ exitCode }) => exitCode !== 0) ?? [];
  return [noteOfEvidence(key, evidence, run.start.language), ...noteOfChecks(key, failed, evidence)];
}

function changeUnderReview(walk: Walk, key: string): FilePatch[] {
  const { store, start } = walk.run;
  return filePatches(store, ...rangeUnderReview(walk, key)).filter(
    ({ path }) => !isRecord(path, start.record),
  );
}

/** A file remembers the change's two ends, so that a resumed run reviews the same one. */
function rangeUnderReview({ run, hasActed }: Walk, key: string): [before: string, after: string] {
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
  return [before, after];
}

export function diffOfTask(task: Task | DiffTask | undefined): string | undefined {
  return task && "diff" in task ? task.diff : undefined;
}

export function nothingToReview(start: RunStart): string {
  const nothing = { hasBase: start.reviewBase !== undefined };
  return fill(`${start.language}/diff-review.md`, { nothing }).trim();
}
