import { inert, inertMarkdown } from "../../platform/markdown.ts";
import { fittedBody, withoutClosing } from "../drafts/body.ts";
import { type Draft, now, type QueueEvent } from "../events.ts";
import { type Item, isDraft } from "../item.ts";
import { Queue } from "../queue.ts";
import { unbundle } from "./bundle.ts";

/** For an export bundle that an agent could have written: what it may hold. */
export interface Distrust {
  repo: string;
  cap: number;
}

export interface Merged {
  /** Those that are new here. */
  items: Item[];
  /** Those that an earlier import brought. */
  known: Item[];
  refused: { id: string; reason: string }[];
}

/**
 * Adds an export bundle's items to the queue. Merging twice changes nothing, and a decision made here stands.
 * From a distrusted export bundle only proposals are taken, never its word on what became of them.
 */
export function mergeExportBundle(root: string, queue: Queue, folder: string, distrust?: Distrust): Merged {
  const exported = new Queue(folder);
  const before = new Set(queue.items.keys());
  const refused: Merged["refused"] = [];
  const refuse = (id: string, reason: string): QueueEvent[] => {
    refused.push({ id, reason });
    return [];
  };

  const admitDraft = (draft: Draft): QueueEvent[] => {
    const { state, note } = exported.items.get(draft.id) ?? {};
    const isWaiting = state === "pending";
    if (distrust && !isWaiting) return [];
    const { pull } = draft;
    if (distrust && pull && pull.repo !== distrust.repo) return refuse(draft.id, `It is for ${pull.repo}.`);
    const fault = isWaiting && unbundle(root, draft, folder);
    const words = distrust && {
      title: inert(draft.title),
      body: fittedBody(inertMarkdown(withoutClosing(draft)), draft.closes, draft.staysOpen),
    };
    // A reason to wait is taken even from a distrusted export bundle: it can only hold a draft back.
    const needsPerson = draft.needsPerson ?? (isWaiting ? note : undefined);
    return fault
      ? refuse(draft.id, fault)
      : [{ ...draft, ...words, needsPerson, imported: true, launch: undefined }];
  };
  const admit = (event: QueueEvent): QueueEvent[] => {
    const item = event.type === "drafted" ? exported.items.get(event.id) : undefined;
    if (item && isDraft(item)) return admitDraft(item.draft);
    if (event.type === "wasted") return [event];
    if (event.type !== "read" || event.preview) return [];
    if (distrust && event.repo !== distrust.repo) return refuse(event.id, `It is about ${event.repo}.`);
    return [
      { ...event, proposals: event.proposals.filter(({ id }) => !before.has(id)).slice(0, distrust?.cap) },
    ];
  };

  queue.log.transact(() => {
    const known = new Set(queue.events.map((event) => "id" in event && event.id));
    const fresh = exported.events.filter((event) => "id" in event && !known.has(event.id));
    // One dated in the future would replace every later proposal.
    const proposed = fresh
      .flatMap(admit)
      .map((event) => (event.at > now() ? { ...event, at: now() } : event));
    const isOpen = (id: string): boolean => (queue.items.get(id)?.state ?? "pending") === "pending";
    const decided = distrust ? [] : [...exported.items.values()].filter(({ id }) => isOpen(id));
    return [...proposed, ...decided.flatMap((item) => outcomeOf(item, queue))];
  });
  const all = [...queue.items.values()];
  const known = all.filter(({ id }) => before.has(id) && exported.items.has(id));
  return { items: all.filter(({ id }) => !before.has(id)), known, refused };
}

function outcomeOf({ id, started, state, since: at, note }: Item, queue: Queue): QueueEvent[] {
  const events: QueueEvent[] = [];
  if (started && !queue.items.get(id)?.started) events.push({ type: "started", id, at });
  if (state !== "pending") events.push({ type: "settled", id, at, state, note });
  return events;
}
