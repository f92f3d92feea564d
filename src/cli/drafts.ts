import type { Repo } from "../git/repo.ts";
import { type PublishPolicy, sortDrafts } from "../queue/drafts/offer.ts";
import { color, note } from "./output.ts";
import { canAsk } from "./prompt.ts";
import { itemDetail, outcomeLine, summaryOf, waitLines } from "./review/items.ts";
import { decideEach, openReviewService } from "./review/service.ts";
import { stepThrough } from "./review/step.ts";

/** Presents the drafts that a launch queued, on stderr alone. */
export async function offerDrafts(repo: Repo, launch: string, policy: PublishPolicy): Promise<void> {
  const service = openReviewService(repo);
  const { invalidated, automatic, toAsk, waiting } = sortDrafts(service, launch, policy);
  for (const item of invalidated) note(outcomeLine(item));
  for (const item of automatic) note(`\n${itemDetail(repo.root, item)}\n`);
  await decideEach(automatic, (item) => service.approve(item, "policy"));
  if (canAsk()) await stepThrough(service, toAsk);

  for (const item of waiting.filter(({ state }) => state === "pending")) {
    const warnings = waitLines(repo.root, item).map((line) => `${line}\n`);
    const deed = item.draft.pull ? "push it" : "push it and open the draft";
    note(`\n${warnings.join("")}A ${summaryOf(item)} waits for a person. Look at it, then ${deed}:`);
    note(`  agent-patterns review show ${item.id}`);
    note(`  ${color.bold(`agent-patterns review approve ${item.id}`)}`);
  }
}
