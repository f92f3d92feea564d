import { join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { AppendLog } from "../platform/append-log.ts";
import { type Draft, now, QUEUE_FORMAT, type QueueEvent, type Reading } from "./events.ts";
import {
  type DraftItem,
  type IssueItem,
  type Item,
  isAboutIssue,
  isDraft,
  isInEffect,
  itemsOf,
} from "./item.ts";
import { QUEUE_FILE, type State } from "./words.ts";

/** All that the queue knows about one issue. */
export interface IssueHistory {
  items: IssueItem[];
  latest?: Reading;
  preview?: Reading;
}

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
    const item: DraftItem = {
      id: draft.id,
      action: "open_draft_pr",
      state: "pending",
      since: draft.at,
      draft,
    };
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

    const items = itemsOf(reading);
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
