import { join } from "node:path";
import type { Repo } from "../git/git.ts";
import { AppendLog } from "../platform/append-log.ts";
import { UserError } from "../platform/errors.ts";
import type { Action, Confidence, Draft, Proposal, QueueEvent, Reading, State } from "./events.ts";
import { now, QUEUE_FILE, QUEUE_FORMAT } from "./events.ts";

interface Status {
  state: State;
  /** When it came to this state. */
  since: string;
  /** Why it did, or a published draft's URL. */
  note?: string;
  /** We have begun to carry it out, and may have finished. */
  started?: boolean;
}

export type DraftItem = Status & { id: string; action: "open_draft_pr"; draft: Draft };

export type IssueItem = Status & Proposal & { reading: Reading };

export type Item = DraftItem | IssueItem;

/** What became of an attempt to carry an item out. `pending` means that it waits for a person after all. */
export type ApplyResult = { state: "done" | "invalidated" | "pending"; note?: string };

/** Who decides: a person who has named the item, one who has given a filter, or a rule of the config. */
export type Decider = "person" | "filter" | "policy";

export function readingItems(reading: Reading): IssueItem[] {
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

/** All that the queue knows about one issue. */
export type IssueHistory = { items: IssueItem[]; latest?: Reading; preview?: Reading };

/** The review queue: a history of events, and the items that it adds up to. */
export class Queue {
  readonly events: QueueEvent[] = [];
  readonly items = new Map<string, Item>();
  /** For each repository, the time from which a change on GitHub may have escaped us. */
  readonly uncheckedSince = new Map<string, string>();
  readonly log: AppendLog<QueueEvent>;
  readonly #issues = new Map<string, IssueHistory>();
  readonly #branches = new Map<string, DraftItem>();

  constructor(folder: string) {
    this.log = new AppendLog(join(folder, QUEUE_FILE), QUEUE_FORMAT, (event) => this.#apply(event));
  }

  get drafts(): DraftItem[] {
    return [...this.items.values()].filter(isDraft);
  }

  historyOf({ repo, issue }: Pick<Reading, "repo" | "issue">): IssueHistory {
    const key = `${repo}#${issue}`;
    const history = this.#issues.get(key) ?? { items: [] };
    this.#issues.set(key, history);
    return history;
  }

  /** The items that came of this reading. */
  itemsOf(reading: Reading): IssueItem[] {
    return this.historyOf(reading).items.filter((item) => item.reading.id === reading.id);
  }

  settle({ id }: Item, state: State, note?: string): void {
    this.log.append({ type: "settled", id, at: now(), state, note });
  }

  #apply(event: QueueEvent): void {
    this.events.push(event);
    if (event.type === "drafted") return this.#addDraft(event);
    if (event.type === "read") return this.#addReading(event);
    if (event.type === "checked") this.uncheckedSince.set(event.repo, event.at);
    const item = "id" in event ? this.items.get(event.id) : undefined;
    if (!item) return;
    if (event.type === "started") item.started = true;
    if (event.type === "amended" && isDraft(item))
      item.draft = { ...item.draft, ...event, type: "drafted", at: item.draft.at };
    if (event.type !== "settled") return;

    Object.assign(item, { state: event.state, since: event.at, note: event.note });
    if (isAboutIssue(item) && isInEffect(item)) {
      const { repo, at } = item.reading;
      const known = this.uncheckedSince.get(repo);
      if (!known || at < known) this.uncheckedSince.set(repo, at);
    }
  }

  // Imports arrive in any order, so it is the time that says which of two proposals replaces the other.

  #addDraft(draft: Draft): void {
    const { id, at: since } = draft;
    const item: DraftItem = { id, action: "open_draft_pr", state: "pending", since, draft };
    const key = `${draft.imported ? "imported" : "local"} ${draft.branch}`;
    const rival = this.#branches.get(key);
    this.items.set(item.id, item);
    if (rival && draft.imported && rival.draft.at > draft.at) return replace([item], rival.draft.at);
    if (rival) replace([rival], draft.at);
    this.#branches.set(key, item);
  }

  #addReading(reading: Reading): void {
    const history = this.historyOf(reading);
    history.preview = reading.preview ? reading : undefined;
    if (reading.preview) return;

    const items = readingItems(reading);
    if (history.latest && history.latest.at > reading.at) {
      replace(items, history.latest.at);
    } else {
      replace(history.items, reading.at);
      history.latest = reading;
    }
    history.items.push(...items);
    for (const item of items) this.items.set(item.id, item);
  }
}

export function openQueue(repo: Repo): Queue {
  return new Queue(repo.stateDir);
}

function replace(items: Item[], since: string): void {
  for (const item of items) if (item.state === "pending") Object.assign(item, { state: "replaced", since });
}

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

/** The item with this id, or with this start of one, or the latest draft of this run. With no id, the last draft, or else the last item. */
export function findItem(queue: Queue, id: string | undefined): Item {
  const items = [...queue.items.values()];
  const refusal = (message: string, hint = "See the ids with `agent-patterns review --all`."): UserError =>
    new UserError("unknown-item", message, hint);
  const known = id === undefined ? (items.findLast(isDraft) ?? items.at(-1)) : queue.items.get(id);
  if (known) return known;
  if (id === undefined) throw refusal("The queue is empty.", "A run with --pr queues a draft, if it passes.");
  const byRun = new Map(queue.drafts.map((each) => [each.draft.launch ?? "", each]));
  const ofRuns = [...byRun].flatMap(([run, each]) => (run.startsWith(id) || run.endsWith(id) ? each : []));
  const [item, rival] = new Set([...items.filter((each) => each.id.startsWith(id)), ...ofRuns]);
  if (item && !rival && id.length >= 4) return item;
  throw refusal(item ? `"${id}" is too short to name one item.` : `The queue has no item "${id}".`);
}

export const invalid = (note: string): ApplyResult => ({ state: "invalidated", note });

export function waits(why: string): ApplyResult {
  return { state: "pending", note: `${why}, so a person must approve.` };
}

/** Whether nobody has tried to decide it yet. */
export function isUntouched(item: Item): boolean {
  return item.state === "pending" && item.since === (isDraft(item) ? item.draft : item.reading).at;
}
