import { UserError } from "../platform/errors.ts";
import { type Item, isAboutIssue, isDraft } from "./item.ts";
import type { Queue } from "./queue.ts";
import type { Action, Confidence, State } from "./words.ts";

export interface Filter {
  action?: Action;
  confidence?: Confidence | "none";
  value?: string;
  issue?: number;
  state?: State;
}

export function matching(queue: Queue, { action, confidence, value, issue, state }: Filter): Item[] {
  return [...queue.items.values()].filter((item) => {
    const about = isAboutIssue(item) ? item : undefined;
    return (
      (!state || item.state === state) &&
      (!action || item.action === action) &&
      (!issue || about?.reading.issue === issue) &&
      (!confidence || (about && (about.confidence ?? "none")) === confidence) &&
      (value === undefined || about?.value.toString().toLowerCase() === value.toLowerCase())
    );
  });
}

const SHORTEST_PREFIX = 4;

/** The item with this id, or the only one whose id starts so. */
export function named(queue: Queue, id: string): Item {
  const exact = queue.items.get(id);
  if (exact) return exact;
  const [item, rival] = [...queue.items.values()].filter((candidate) => candidate.id.startsWith(id));
  if (item && !rival && id.length >= SHORTEST_PREFIX) return item;
  throw new UserError({
    code: "unknown-item",
    message: item ? `"${id}" is too short to name one item.` : `The queue has no item "${id}".`,
    hint: "See the ids with `agent-patterns review --all`.",
  });
}

/** With no id, the draft of the last run that made one, or else the last item. */
export function namedOrLatest(queue: Queue, id: string | undefined): Item {
  if (id !== undefined) return named(queue, id);
  const items = [...queue.items.values()];
  const latest = items.findLast(isDraft) ?? items.at(-1);
  if (latest) return latest;
  throw new UserError({
    code: "unknown-item",
    message: "The queue is empty.",
    hint: "A run with --pr queues a draft, if it passes.",
  });
}
