import type { Repo } from "../../git/repo.ts";
import { isInProgress } from "../../journal/store.ts";
import { reasonsToWait, type WaitReason } from "../../queue/drafts/holds.ts";
import { isDraft } from "../../queue/item.ts";
import { openQueue } from "../../queue/queue.ts";
import type { ReportEntry } from "./entry.ts";
import { entriesOf } from "./index-file.ts";

/** A run in the JSON of `runs`. */
export interface ListedRun extends Omit<ReportEntry, "lastAt" | "isUndone"> {
  draft?: { id: string; state: string; url?: string; waits: WaitReason[] };
  /** Where it stands in the report. `earlier` is all that needs no more attention. */
  group: "waiting" | "passed" | "working" | "earlier";
}

/** Newest first. `from` leaves out the runs that have been still since before then. */
export function listingOf(
  repo: Repo,
  env: NodeJS.ProcessEnv,
  warn: (text: string) => void,
  from = 0,
): ListedRun[] {
  const entries = entriesOf(repo, env, warn);
  const drafts = new Map(
    [...openQueue(repo).items.values()].filter(isDraft).map((item) => [item.draft.launch, item]),
  );
  const continued = new Set(
    entries.map(({ parent, status, isUndone }) => (status === "discarded" || isUndone ? undefined : parent)),
  );
  return entries.flatMap(({ lastAt, isUndone, ...entry }): ListedRun[] => {
    const { id, status } = entry;
    if (lastAt < from && !isInProgress(status)) return [];
    const item = drafts.get(id);
    const draft = item && {
      id: item.id,
      state: item.state,
      url: item.note?.startsWith("http") ? item.note : undefined,
      waits: item.state === "pending" ? reasonsToWait(repo.root, item) : [],
    };
    if (isInProgress(status)) return [{ ...entry, group: "working" }];
    const isOver =
      continued.has(id) || isUndone || status === "discarded" || (item && item.state !== "pending");
    if (isOver) return [{ ...entry, draft, next: undefined, group: "earlier" }];
    if (status !== "passed") return [{ ...entry, draft, group: "waiting" }];
    // A reason to wait is to be read before the draft is published.
    const next = item
      ? `agent-patterns review ${draft?.waits.length ? "show" : "approve"} ${item.id}`
      : entry.next;
    return [{ ...entry, draft, next, group: "passed" }];
  });
}
