// Has a person decide on items of the review queue, and tells what became of each.

import { openRepo, type Repo } from "../git/git.ts";
import { isGuarded } from "../guard/variables.ts";
import { without } from "../platform/collections.ts";
import { userErrorOnly } from "../platform/errors.ts";
import { stripControls } from "../platform/text.ts";
import { draftDiff } from "../review/drafts/changes.ts";
import { draftsOfLaunch } from "../review/drafts/propose.ts";
import { FROM_SESSION, reasonsToWait } from "../review/drafts/waits.ts";
import { type DraftItem, type Item, isDraft } from "../review/queue.ts";
import { ReviewService } from "../review/service.ts";
import { color, note, page, paintedDiff, wrap } from "./output.ts";
import { ask, canAsk } from "./terminal.ts";
import { itemDetail, itemSummary, outcomeLine, waitLines } from "./views/items.ts";

export type Failure = Record<"id" | "code" | "message" | "hint", string>;

type Decide = (item: Item) => Promise<void>;

/** After one of these, the next item would fare no better. */
const HOPELESS = ["rate-limited", "no-gh", "busy", "guarded", "disk-full"];

const noteWait = (ms: number): void => note(`Waiting ${Math.ceil(ms / 1000)} s for GitHub's rate limit…`);

export function openReviewService(dir: string): ReviewService {
  return new ReviewService(openRepo(dir), noteWait);
}

/** Decides the items in turn and tells of each. One that fails does not stop the others. */
export async function decideEach(items: Item[], decide: Decide, tell = note): Promise<Failure[]> {
  const failures: Failure[] = [];
  for (const item of items) {
    try {
      await decide(item);
      tell(outcomeLine(item));
    } catch (error) {
      const { code, message, hint } = userErrorOnly(error);
      failures.push({ id: item.id, code, message, hint });
      note(`${color.dim(item.id)}  ${color.red("error:")} ${stripControls(message)}\n${stripControls(hint)}`);
      if (HOPELESS.includes(code)) break;
    }
  }
  return failures;
}

/** Shows each item to the person at the terminal, and does as they say. Enter alone decides nothing. */
export async function stepThrough(reviewService: ReviewService, items: Item[]): Promise<Failure[]> {
  const failures = [];
  for (const [index, item] of items.entries()) {
    const place = items.length > 1 ? `[${index + 1}/${items.length}]\n` : "";
    note(`\n${place}${itemDetail(reviewService.repo.root, item)}\n`);
    const choice = await choiceOn(reviewService.repo.root, item);
    if (choice === "quit") break;
    if (choice !== "skip") failures.push(...(await decideEach([item], () => reviewService[choice](item))));
  }
  return failures;
}

async function choiceOn(root: string, item: Item): Promise<"approve" | "dismiss" | "undo" | "skip" | "quit"> {
  const refusal = item.state === "applied" ? "undo" : "dismiss";
  for (;;) {
    const answer = (await ask(wrap(questionOn(item)))).toLowerCase();
    const means = (word: string): boolean => word.startsWith(answer);
    if (means("not now") || means("skip")) return "skip";
    if (means("yes") || means("approve")) return "approve";
    if (means(refusal)) return refusal;
    if (means("quit")) return "quit";
    if (means("view") && isDraft(item))
      page(root, paintedDiff(draftDiff(root, item.draft, "--patch")), process.stderr);
  }
}

function questionOn(item: Item): string {
  if (isDraft(item)) {
    const deed = item.draft.pull ? `Push it to #${item.draft.pull.number}` : "Push it and open the draft";
    return `${deed}? [y]es, [d]ismiss, [v]iew diff, [N]ot now, [q]uit:`;
  }
  return item.state === "applied"
    ? "Policy applied this. Was it right? [y]es, [u]ndo, [N]ot now, [q]uit:"
    : "Approve? [y]es, [d]ismiss, [N]ot now, [q]uit:";
}

/** Presents the drafts that a launch queued, on stderr alone. The policy is from before the launch, so no role's edit counts. */
export async function offerDrafts(repo: Repo, launch: string, policy: PublishPolicy): Promise<void> {
  const service = new ReviewService(repo, noteWait);
  const drafts = draftsOfLaunch(service.queue, launch).filter(({ state }) => state === "pending");
  const pending = (): DraftItem[] => drafts.filter(({ state }) => state === "pending");
  // A session's role may have moved its branch since it asked.
  const ofSession = drafts.filter(({ draft }) => draft.needsPerson?.includes(FROM_SESSION));
  for (const item of ofSession) if (service.invalidateIfStale(item)) note(outcomeLine(item));
  const mayDecide = policy !== "hold" && !isGuarded();
  const allowed = mayDecide && policy === "draft" ? pending() : [];
  const automatic = allowed.filter((item) => reasonsToWait(repo.root, item).length === 0);
  for (const item of automatic) note(`\n${itemDetail(repo.root, item)}\n`);
  await decideEach(automatic, (item) => service.approve(item, "policy"));
  if (mayDecide && canAsk()) await stepThrough(service, without(pending(), automatic));
  for (const item of pending()) {
    const warnings = waitLines(repo.root, item).map((line) => `${line}\n`);
    const deed = item.draft.pull ? "push it" : "push it and open the draft";
    note(`\n${warnings.join("")}A ${itemSummary(item)} waits for a person. Look at it, then ${deed}:`);
    note(`  agent-patterns review show ${item.id}`);
    note(`  ${color.bold(`agent-patterns review approve ${item.id}`)}`);
  }
}

type PublishPolicy = "ask" | "draft" | "hold";
