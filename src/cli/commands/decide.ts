import { openRepo } from "../../git/repo.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { count, oneLine } from "../../platform/text.ts";
import { reasonsToWait } from "../../queue/drafts/holds.ts";
import { staleness } from "../../queue/drafts/publish.ts";
import { type DraftItem, type Item, isDraft } from "../../queue/item.ts";
import type { Queue } from "../../queue/queue.ts";
import { type Filter, matching, named, namedOrLatest } from "../../queue/select.ts";
import { refuseUnderGuard } from "../../queue/service.ts";
import type { State } from "../../queue/words.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { note, print, printJson } from "../output.ts";
import { itemDetail, itemJson, itemTable, waitLines } from "../review/items.ts";
import { decideEach, openReviewService } from "../review/service.ts";

export type Verb = "approve" | "dismiss" | "undo";
export type DecideOptions = Context & Filter & { all?: boolean; dryRun?: boolean };

export async function decide(verb: Verb, options: DecideOptions, ids: string[]): Promise<void> {
  refuseUnderGuard();
  const reviewService = openReviewService(openRepo(options.dir));
  const matches = chosen(reviewService.queue, verb, options, ids);
  const { root } = reviewService.repo;
  const isBulk = verb === "approve" && ids.length === 0;
  const waits = (item: Item): item is DraftItem =>
    isDraft(item) && item.state === "pending" && reasonsToWait(root, item).length > 0;
  const tell = options.json ? note : print;
  const tried = matches.filter((item) => !(isBulk && waits(item) && !staleness(root, item.draft)));
  if (matches.length === 0) tell(noMatch(reviewService.queue, verb, options));
  else if (options.dryRun && tried.length > 0)
    tell(`${itemTable(tried, root)}\n\nThis was a dry run. Nothing was decided.`);
  const decideOn = (item: Item): Promise<void> => {
    if (verb !== "approve") return reviewService[verb](item);
    if (waits(item) && !isBulk)
      tell([`${item.id}  is published in spite of:`, ...waitLines(root, item)].join("\n  "));
    return reviewService.approve(item, isBulk ? "filter" : "person");
  };
  const failures = options.dryRun ? [] : await decideEach(tried, decideOn, tell);
  // Some reasons to wait are known only once GitHub has been asked.
  const skipped = isBulk
    ? matches.filter(waits).filter((item) => !options.dryRun || !tried.includes(item))
    : [];
  const items = matches.filter((item) => !skipped.some(({ id }) => id === item.id));
  for (const item of skipped) tell(skippedText(root, item));

  if (failures.length > 0 || items.some(({ state }) => state === "invalidated"))
    process.exitCode = EXIT.error;
  if (options.json)
    printJson({
      items: items.map((item) => itemJson(item, root)),
      skipped: skipped.map((item) => itemJson(item, root)),
      failures,
    });
}

export async function requeue({ dir, json }: Context, [id]: string[]): Promise<void> {
  refuseUnderGuard();
  const reviewService = openReviewService(openRepo(dir));
  const { repo, queue } = reviewService;
  const old = namedOrLatest(queue, id);
  if (!isDraft(old)) {
    throw misuse(
      `${old.id} is not a draft.`,
      `Have its issue read again with \`agent-patterns triage ${old.reading.issue} --again\`.`,
    );
  }
  const item = named(queue, await reviewService.requeue(old));
  if (json) return printJson(itemJson(item, repo.root));
  print(itemDetail(repo.root, item));
  const outcome =
    item === old ? "Its branch has not changed, so it is still pending." : "It is queued again.";
  print(`\n${outcome} Publish it with \`agent-patterns review approve ${item.id}\`.`);
}

function skippedText(root: string, item: DraftItem): string {
  return [
    `${item.id}  skipped  ${oneLine(item.draft.title)}`,
    ...waitLines(root, item),
    `To publish it all the same: agent-patterns review approve ${item.id}`,
  ].join("\n  ");
}

function chosen(queue: Queue, verb: Verb, options: DecideOptions, ids: string[]): Item[] {
  const { all, action, confidence, value, issue, state } = options;
  const isFiltered = [all, action, confidence, value, issue, state].some((given) => given !== undefined);
  if (isFiltered === ids.length > 0) {
    throw new UserError({
      code: "usage",
      message: isFiltered ? "Give ids or a filter, not both." : `Say what to ${verb}.`,
      hint: `Give ids from \`agent-patterns review\`, a filter such as --action add_label, or --all.`,
    });
  }
  if (!isFiltered) return [...new Set(ids.map((id) => named(queue, id)))];
  return matching(queue, { ...options, state: stateTaken(verb, options) });
}

function stateTaken(verb: Verb, { state }: Filter): State {
  return state ?? (verb === "undo" ? "applied" : "pending");
}

/** The filter that made a decision finds nothing to undo, because the items have changed their state. */
function noMatch(queue: Queue, verb: Verb, filter: Filter): string {
  const undoable: State[] = verb === "undo" && !filter.state ? ["approved", "dismissed"] : [];
  const others = undoable.flatMap((state) => {
    const { length } = matching(queue, { ...filter, state });
    return length > 0 ? `For ${count(length, `${state} item`)}, add --state ${state}.` : [];
  });
  return [`No ${stateTaken(verb, filter)} item matches.`, ...others].join(" ");
}
