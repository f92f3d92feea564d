import { join } from "node:path";
import type { Repo } from "../git/repo.ts";
import { GitHub } from "../github/api.ts";
import { isGuarded } from "../guard/marker.ts";
import { UserError } from "../platform/errors.ts";
import { takeLock } from "../platform/lock.ts";
import { reasonsToWait } from "./drafts/holds.ts";
import { publish, staleness } from "./drafts/publish.ts";
import { requeued } from "./drafts/requeue.ts";
import { IssueEditor } from "./issues/edit.ts";
import { type Decider, type DraftItem, type Item, isDraft, isInEffect } from "./item.ts";
import { openQueue, type Queue } from "./queue.ts";

const PATIENCE_MS = 60_000;

/** Where items are decided. Every change to a remote or an issue goes through here. */
export class ReviewService {
  readonly repo: Repo;
  readonly queue: Queue;
  readonly github: GitHub;
  readonly issues: IssueEditor;

  /** `onWait` hears of each pause for GitHub's rate limit. */
  constructor(repo: Repo, onWait: (ms: number) => void) {
    this.repo = repo;
    this.queue = openQueue(repo);
    this.github = new GitHub(repo.root, onWait);
    this.issues = new IssueEditor(this.github, this.queue);
  }

  /** Carries a pending item out, or confirms one that policy applied. After a failure it is still pending. */
  approve(item: Item, decider: Decider = "person"): Promise<void> {
    return this.#alone(async () => {
      if (item.state === "applied" && decider !== "policy")
        return this.queue.settle(item, "approved", item.note);
      if (isInEffect(item)) return;
      if (item.state !== "pending") throw wrongState(item, "approved");

      if (
        isDraft(item) &&
        decider !== "person" &&
        !staleness(this.repo.root, item.draft) &&
        reasonsToWait(this.repo.root, item).length > 0
      )
        return;
      const { state, note } = isDraft(item)
        ? await publish(this.repo.root, this, item.draft, decider)
        : await this.issues.apply(item, decider === "policy" ? decider : "person");
      const done = decider !== "policy" ? "approved" : "applied";
      this.queue.settle(item, state === "done" ? done : state, note);
    });
  }

  dismiss(item: Item): Promise<void> {
    return this.#alone(async () => {
      if (item.state === "pending") return this.queue.settle(item, "dismissed");
      if (item.state !== "dismissed") throw wrongState(item, "dismissed");
    });
  }

  /** Takes a change to an issue back, or puts a dismissed item back in the queue. */
  undo(item: Item): Promise<void> {
    return this.#alone(async () => {
      if (item.state === "undone") return;
      if (item.state === "dismissed") return this.queue.settle(item, "pending");
      if (!isInEffect(item)) throw wrongState(item, "undone");
      if (isDraft(item)) {
        throw new UserError({
          code: "irreversible",
          message: `${item.id} was pushed, and a push cannot be undone.`,
          hint: item.draft.pull
            ? `Revert its commits on ${item.draft.pull.branch}.`
            : `Close the draft with \`gh pr close ${item.note}\`.`,
        });
      }
      const stood = await this.issues.reverse(item);
      this.queue.settle(
        item,
        "undone",
        stood ? undefined : "It had already been reverted, so nothing was changed on GitHub.",
      );
    });
  }

  /** Queues a draft's branch again as it is now, and gives the new item's id. A draft that still stands is left. */
  requeue(item: DraftItem): Promise<string> {
    return this.#alone(async () => {
      const { root } = this.repo;
      const { state, draft } = item;
      if (state === "pending" && !draft.imported && !staleness(root, draft)) return item.id;
      const fresh = requeued(root, draft);
      if (isInEffect(item) && fresh.commit === draft.commit) {
        const hint = `Commit on ${draft.branch} first.`;
        throw new UserError({ code: "no-draft", message: `${item.id} is already published as it is.`, hint });
      }
      this.queue.log.append(fresh);
      // An imported draft has no local rival to replace it.
      if (item.state === "pending") this.queue.settle(item, "replaced");
      return fresh.id;
    });
  }

  /** The log's own lock is too short-lived: this one spans looking at the item, acting and recording. */
  async #alone<Result>(decide: () => Promise<Result>): Promise<Result> {
    refuseUnderGuard();
    const release = takeLock(join(this.repo.stateDir, "deciding.lock"), PATIENCE_MS);
    if (!release) {
      throw new UserError({
        code: "busy",
        message: "Another process is approving or dismissing items.",
        hint: "Let it finish.",
      });
    }
    try {
      this.queue.log.refresh();
      return await decide();
    } finally {
      release();
    }
  }
}

export function refuseUnderGuard(): void {
  if (!isGuarded()) return;
  throw new UserError({
    code: "guarded",
    message: "Nothing can be decided from under the guard: that is for a person.",
    hint: "Do not retry. Say what you have finished, and a person will run `agent-patterns review` in their own terminal.",
  });
}

function wrongState({ id, state, note }: Item, wanted: string): UserError {
  const hints: Partial<Record<Item["state"], string>> = {
    applied: `Undo it with \`agent-patterns review undo ${id}\`.`,
    approved: `Undo it with \`agent-patterns review undo ${id}\`.`,
    dismissed: `Put it back in the queue with \`agent-patterns review undo ${id}\`.`,
  };
  return new UserError({
    code: "wrong-state",
    message: `${id} is ${state}, so it cannot be ${wanted}.${state === "invalidated" ? ` ${note}` : ""}`,
    hint: hints[state] ?? "See what waits with `agent-patterns review`.",
  });
}
