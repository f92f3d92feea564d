import { join } from "node:path";
import type { Repo } from "../git/git.ts";
import { GitHub } from "../github/api.ts";
import type { Words } from "../github/pulls.ts";
import { requirePerson } from "../guard/variables.ts";
import { withCleanup } from "../platform/async.ts";
import { UserError } from "../platform/errors.ts";
import { requireLock } from "../platform/lock.ts";
import { staleness } from "./drafts/changes.ts";
import { requeued } from "./drafts/propose.ts";
import { publish } from "./drafts/publish.ts";
import { reasonsToWait } from "./drafts/waits.ts";
import { now } from "./events.ts";
import { IssueEditor } from "./issues/edit.ts";
import type { Decider, DraftItem, Item, Queue } from "./queue.ts";
import { isDraft, isInEffect, openQueue } from "./queue.ts";

/** Where items are decided. Every change to a remote or an issue goes through here. */
export class ReviewService {
  readonly queue: Queue;
  readonly github: GitHub;
  readonly issues: IssueEditor;

  /** `onWait` hears of each pause for GitHub's rate limit. */
  constructor(
    readonly repo: Repo,
    onWait: (ms: number) => void,
  ) {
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

      const { root } = this.repo;
      const isHeld = isDraft(item) && decider !== "person" && reasonsToWait(root, item).length > 0;
      if (isHeld && !staleness(root, item.draft)) return;
      const { state, note } = isDraft(item)
        ? await publish(this.github, this.queue, item.draft, decider)
        : await this.issues.apply(item, decider);
      const done = decider !== "policy" ? "approved" : "applied";
      this.queue.settle(item, state === "done" ? done : state, note);
    });
  }

  /** The person's own words, which are published as they are. */
  reword({ id }: DraftItem, words: Words): Promise<void> {
    return this.#alone(async () => this.queue.log.append({ type: "amended", id, at: now(), ...words }));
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
        const [{ pull }, close] = [item.draft, `Close the draft with \`gh pr close ${item.note}\`.`];
        const hint = pull ? `Revert its commits on ${pull.branch}.` : close;
        throw new UserError("irreversible", `${item.id} was pushed, and a push cannot be undone.`, hint);
      }
      const note = "It had already been reverted, so nothing was changed on GitHub.";
      this.queue.settle(item, "undone", (await this.issues.reverse(item)) ? undefined : note);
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
        throw new UserError("no-draft", `${item.id} is already published as it is.`, hint);
      }
      this.queue.log.append(fresh);
      // An imported draft has no local rival to replace it.
      if (item.state === "pending") this.queue.settle(item, "replaced");
      return fresh.id;
    });
  }

  /** The log's own lock is too short-lived: this one spans looking at the item, acting and recording. */
  #alone<Result>(decide: () => Promise<Result>): Promise<Result> {
    const busy = new UserError("busy", "Another process is approving or dismissing items.", "Let it finish.");
    return withCleanup((defer) => {
      requirePerson();
      defer(requireLock(join(this.repo.stateDir, "deciding.lock"), 60_000, () => busy));
      this.queue.log.refresh();
      return decide();
    });
  }
}

function wrongState(item: Item, wanted: string): UserError {
  const { id, state, note } = item;
  const undo = isInEffect(item) ? "Undo it" : state === "dismissed" && "Put it back in the queue";
  const see = "See what waits with `agent-patterns review`.";
  const hint = undo ? `${undo} with \`agent-patterns review undo ${id}\`.` : see;
  const why = state === "invalidated" ? ` ${note}` : "";
  return new UserError("wrong-state", `${id} is ${state}, so it cannot be ${wanted}.${why}`, hint);
}
