// Has a person decide on items of the review queue, and tells what became of each.

import { basename } from "node:path";
import type { StoredRun } from "../engine/run.ts";
import { openRepo, type Repo } from "../git/git.ts";
import { isGuarded } from "../guard/variables.ts";
import { without } from "../platform/collections.ts";
import { hasCode, userErrorOnly } from "../platform/errors.ts";
import { oneLine } from "../platform/text.ts";
import { draftDiff, invalidateIfStale } from "../review/drafts/changes.ts";
import { draftsOfLaunch } from "../review/drafts/propose.ts";
import { FROM_SESSION, reasonsToWait } from "../review/drafts/waits.ts";
import { type DraftItem, type Item, isDraft } from "../review/queue.ts";
import { ReviewService } from "../review/service.ts";
import { sayTo } from "../runs/follow-up.ts";
import { readableRuns } from "../runs/store.ts";
import type { Context } from "./command.ts";
import { color, errorText, note, page, paintedDiff, wrap } from "./output.ts";
import { ask, canAsk, editText, inTerminal } from "./terminal.ts";
import { itemDetail, itemSummary, outcomeLine, waitLines } from "./views/items.ts";
import { outcomeText } from "./views/runs.ts";

export type Failure = Record<"id" | "code" | "message" | "hint", string>;

type Host = Pick<Context, "host">;
type Policy = "ask" | "draft" | "hold";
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
      note(`${color.dim(item.id)}  ${errorText({ message, hint })}`);
      if (HOPELESS.includes(code)) break;
    }
  }
  return failures;
}

/** Shows each item to the person at the terminal, and does as they say. Enter alone decides nothing. */
export async function stepThrough(service: ReviewService, items: Item[], context: Host): Promise<Failure[]> {
  const failures = [];
  for (const [index, item] of items.entries()) {
    const place = items.length > 1 ? `[${index + 1}/${items.length}]\n` : "";
    note(`\n${place}${itemDetail(service.repo.root, item)}\n`);
    const choice = await choiceOn(service, item, context);
    if (choice === "quit") break;
    if (choice !== "skip") failures.push(...(await decideEach([item], () => service[choice](item))));
  }
  return failures;
}

type Choice = "approve" | "dismiss" | "undo" | "skip" | "quit";

async function choiceOn(service: ReviewService, item: Item, context: Host): Promise<Choice> {
  const { repo } = service;
  const refusal = item.state === "applied" ? "undo" : "dismiss";
  const [run] = isDraft(item) && item.draft.launch ? readableRuns(repo, [basename(item.draft.launch)]) : [];
  for (;;) {
    const answer = (await ask(wrap(questionOn(item, run)))).toLowerCase();
    const means = (word: string): boolean => word.startsWith(answer);
    if (means("not now")) return "skip";
    if (means("yes") || means("approve")) return "approve";
    if (means(refusal)) return refusal;
    if (means("quit")) return "quit";
    if (run && means("send back")) {
      if (await sendBack(run, context).catch(tellFault)) return "skip";
    } else if (means("skip")) return "skip";
    if (means("view") && isDraft(item))
      page(repo.root, paintedDiff(draftDiff(repo.root, item.draft, "--patch")), process.stderr);
    if (means("edit") && isDraft(item) && !item.draft.pull) await editDraft(service, item).catch(tellFault);
  }
}

function questionOn(item: Item, run?: StoredRun): string {
  if (isDraft(item)) {
    const { pull } = item.draft;
    const deed = pull ? `Push it to #${pull.number}` : "Push it and open the draft";
    const more = `${pull ? "" : "[e]dit, "}${run ? "[s]end back, " : ""}`;
    return `${deed}? [y]es, [d]ismiss, [v]iew diff, ${more}[N]ot now, [q]uit:`;
  }
  return item.state === "applied"
    ? "Policy applied this. Was it right? [y]es, [u]ndo, [N]ot now, [q]uit:"
    : "Approve? [y]es, [d]ismiss, [N]ot now, [q]uit:";
}

/** As in a commit message, the first line is the title. */
async function editDraft(service: ReviewService, item: DraftItem): Promise<void> {
  const [{ root }, { draft }] = [service.repo, item];
  const [title = "", ...body] = editText(root, `${draft.title}\n\n${draft.body}\n`).trim().split("\n");
  if (title === "") return note("The text is empty, so the draft stays as it was.");
  await service.reword(item, { title: oneLine(title), body: body.join("\n").trim() });
  note(`\n${itemDetail(root, item)}\n`);
}

/** Has the team go on, as `say` does, and offers what comes of it. False if the person says nothing. */
async function sendBack(run: StoredRun, { host }: Host): Promise<boolean> {
  const text = await ask("What should the team change? Enter cancels:");
  if (text === "") return false;
  const next = await inTerminal({ host }, (runtime) => sayTo(run, { text, settings: {} }, runtime));
  note(next ? `\n${outcomeText(next)}` : "The run is in progress, and will get that at its next turn.");
  if (next) await offerDrafts(next.repo, next.journal.folder, "ask", { host });
  return true;
}

function tellFault(error: unknown): void {
  if (hasCode(error, "interrupted")) throw error;
  note(errorText(userErrorOnly(error)));
}

/** Presents the drafts that a launch queued, on stderr alone. The policy is from before the launch, so no role's edit counts. */
export async function offerDrafts(repo: Repo, launch: string, policy: Policy, context: Host): Promise<void> {
  const service = new ReviewService(repo, noteWait);
  const drafts = draftsOfLaunch(service.queue, launch).filter(({ state }) => state === "pending");
  const pending = (): DraftItem[] => drafts.filter(({ state }) => state === "pending");
  // A session's role may have moved its branch since it asked.
  const ofSession = drafts.filter(({ draft }) => draft.needsPerson?.includes(FROM_SESSION));
  for (const item of ofSession)
    if (invalidateIfStale(repo.root, service.queue, item)) note(outcomeLine(item));
  const mayDecide = policy !== "hold" && !isGuarded();
  const allowed = mayDecide && policy === "draft" ? pending() : [];
  const automatic = allowed.filter((item) => reasonsToWait(repo.root, item).length === 0);
  for (const item of automatic) note(`\n${itemDetail(repo.root, item)}\n`);
  await decideEach(automatic, (item) => service.approve(item, "policy"));
  if (mayDecide && canAsk()) await stepThrough(service, without(pending(), automatic), context);
  for (const item of pending()) {
    const warnings = waitLines(repo.root, item).map((line) => `${line}\n`);
    const deed = item.draft.pull ? "push it" : "push it and open the draft";
    note(`\n${warnings.join("")}A ${itemSummary(item)} waits for a person. Look at it, then ${deed}:`);
    note(`  agent-patterns review show ${item.id}`);
    note(`  ${color.bold(`agent-patterns review approve ${item.id}`)}`);
  }
}
