import { count } from "../../platform/text.ts";
import type { DraftItem } from "../queue.ts";
import { listOwnCommits } from "./changes.ts";

export type WaitReason = { code: string; message: string };

/**
 * Why a draft may be published only by a person who names it. `publish: draft`, bulk approval, `runs` and `review`
 * all ask here. It takes no network: what only GitHub knows is found when publishing, and comes back as the note.
 */
export function reasonsToWait(root: string, { draft, state, note }: DraftItem): WaitReason[] {
  const { needsPerson, concerns = [], passed, commit, describes } = draft;
  const own = state === "pending" ? listOwnCommits(root, draft).length : 0;
  const reasons = {
    "needs-a-person": needsPerson,
    "not-passed": passed !== commit && "No run has passed this very commit.",
    requeued: describes && "It was queued again by hand.",
    "your-commits":
      own > 0 && `It would also push ${count(own, "commit")} of your own that the remote does not have.`,
    note: state === "pending" && note !== needsPerson && note,
  };
  const found = Object.entries(reasons).flatMap(([code, message]) => (message ? { code, message } : []));
  return [...concerns, ...found];
}

export const FROM_SESSION =
  "It comes from a session in your own files, so it may hold edits or commits of yours.";
