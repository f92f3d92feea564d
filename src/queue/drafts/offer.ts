import type { Config } from "../../config/schema.ts";
import { isGuarded } from "../../guard/marker.ts";
import type { DraftItem } from "../item.ts";
import type { ReviewService } from "../service.ts";
import { reasonsToWait } from "./holds.ts";
import { draftsOfLaunch } from "./propose.ts";
import { staleness } from "./publish.ts";

/** The config's policy, or `hold` to decide nothing. It is read before a launch, so an agent's edit has no effect. */
export type PublishPolicy = Config["publish"] | "hold";

export interface DraftOffer {
  invalidated: DraftItem[];
  /** Those that policy publishes without a question. */
  automatic: DraftItem[];
  /** Those to put to the person now, if there is one. */
  toAsk: DraftItem[];
  waiting: DraftItem[];
}

/** Sorts the drafts that a launch queued by what is to happen to them. `launch` is the folder of its journal. */
export function sortDrafts(
  { repo, queue }: ReviewService,
  launch: string,
  policy: PublishPolicy,
): DraftOffer {
  const pending = draftsOfLaunch(queue, launch).filter(({ state }) => state === "pending");
  for (const item of pending) {
    const stale = staleness(repo.root, item.draft);
    if (stale) queue.settle(item, "invalidated", stale);
  }
  const waiting = pending.filter(({ state }) => state === "pending");
  const inForce = isGuarded() ? "hold" : policy;
  const automatic =
    inForce === "draft" ? waiting.filter((item) => reasonsToWait(repo.root, item).length === 0) : [];
  return {
    invalidated: pending.filter(({ state }) => state === "invalidated"),
    automatic,
    toAsk: inForce === "hold" ? [] : waiting.filter((item) => !automatic.includes(item)),
    waiting,
  };
}
