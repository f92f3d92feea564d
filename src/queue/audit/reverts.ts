import type { GitHub } from "../../github/api.ts";
import { listIssues } from "../../github/issues.ts";
import { now, type QueueEvent } from "../events.ts";
import { effectOf, factsOf, holds } from "../issues/facts.ts";
import { type IssueItem, isInEffect } from "../item.ts";
import type { Queue } from "../queue.ts";

// Our clock and GitHub's may disagree.
const MARGIN_MS = 10 * 60_000;

/** Finds what people have taken back on GitHub. It asks only for issues updated since the last look. */
export async function noteReverts(github: GitHub, queue: Queue): Promise<void> {
  for (const [repo, unchecked] of [...queue.uncheckedSince]) {
    const at = now();
    const since = new Date(Date.parse(unchecked) - MARGIN_MS).toISOString().replace(/\.\d+/, "");
    const reverted: IssueItem[] = [];
    for await (const issue of listIssues(github, repo, { state: "all", since })) {
      const facts = factsOf(issue);
      const { items } = queue.historyOf({ repo, issue: issue.number });
      reverted.push(
        ...items.filter((item) => isInEffect(item) && !holds(item, facts) && !isOutdated(item, items)),
      );
    }
    queue.log.transact(() => [
      // Another process may have undone one meanwhile.
      ...reverted
        .filter(isInEffect)
        .map(({ id }): QueueEvent => ({ type: "settled", id, at, state: "reverted" })),
      { type: "checked", at, repo },
    ]);
  }
}

/** A later item of ours set the same type or field, which is no person's verdict on this one. */
function isOutdated(item: IssueItem, items: IssueItem[]): boolean {
  if (item.action !== "set_type" && item.action !== "add_field") return false;
  const later = items.slice(items.indexOf(item) + 1);
  return later.some((other) => isInEffect(other) && effectOf(other).key === effectOf(item).key);
}
