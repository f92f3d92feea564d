import type { Draft, Proposal, Reading } from "./events.ts";
import type { State } from "./words.ts";

interface Status {
  state: State;
  /** When it came to this state. */
  since: string;
  /** Why it did, or a published draft's URL. */
  note?: string;
  /** We have begun to carry it out, and may have finished. */
  started?: boolean;
}

export interface DraftItem extends Status {
  id: string;
  action: "open_draft_pr";
  draft: Draft;
}

export interface IssueItem extends Status, Proposal {
  reading: Reading;
}

export type Item = DraftItem | IssueItem;

/** What became of an attempt to carry an item out. `pending` means that it waits for a person after all. */
export interface ApplyResult {
  state: "done" | "invalidated" | "pending";
  note?: string;
}

/** Who decides: a person who has named the item, one who has given a filter, or a rule of the config. */
export type Decider = "person" | "filter" | "policy";

export function itemsOf(reading: Reading): IssueItem[] {
  // With the spread first, Node 20 gives every item a hidden class of its own, and a long queue is slow to walk.
  return reading.proposals.map((proposal) => ({ state: "pending", since: reading.at, reading, ...proposal }));
}

export function isDraft(item: Item): item is DraftItem {
  return item.action === "open_draft_pr";
}

export function isAboutIssue(item: Item): item is IssueItem {
  return !isDraft(item);
}

/** Whether it was carried out and, as far as we know, still stands. */
export function isInEffect({ state }: Item): boolean {
  return state === "applied" || state === "approved";
}
