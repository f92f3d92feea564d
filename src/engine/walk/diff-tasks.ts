import { join } from "node:path";
import { changeUnderReview } from "../../git/under-review.ts";
import type { RunStart, Task } from "../../journal/events.ts";
import { fill } from "../../platform/templates.ts";
import { diffParts } from "../prompts/diff-parts.ts";
import type { Walk } from "./state.ts";

interface DiffTask extends Task {
  diff: string;
}

/** What `each: diff` runs for: one task for each part of the change under review. */
export function diffTasks({ run: { start, journal, checkout }, hasActed }: Walk, key: string): DiffTask[] {
  const range = {
    // A fresh worktree lacks the person's uncommitted work.
    root: hasActed ? checkout.root : start.origin,
    from: start.reviewBase,
    to: hasActed ? undefined : start.pull?.head,
    record: start.record,
  };
  const parts = diffParts(changeUnderReview(range, join(journal.folder, "reviews", key)));
  return parts.map((diff, index) => {
    const part = { number: index + 1, count: parts.length, several: parts.length > 1 };
    const task = fill(`${start.language}/diff-review.md`, { part }).trim();
    return { id: `part-${part.number}`, task, after: [], diff };
  });
}

export function diffOfTask(task: Task | DiffTask | undefined): string | undefined {
  return task && "diff" in task ? task.diff : undefined;
}

export function nothingToReview(start: RunStart): string {
  const nothing = { hasBase: start.reviewBase !== undefined };
  return fill(`${start.language}/diff-review.md`, { nothing }).trim();
}
