import { diffOf } from "../../queue/drafts/changes.ts";
import { type Item, isDraft } from "../../queue/item.ts";
import type { ReviewService } from "../../queue/service.ts";
import { page, paintedDiff } from "../diff.ts";
import { note } from "../output.ts";
import { ask } from "../prompt.ts";
import { wrap } from "../table.ts";
import { itemDetail } from "./items.ts";
import { decideEach, type Failure } from "./service.ts";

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
      page(root, paintedDiff(diffOf(root, item.draft, "--patch")), process.stderr);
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
