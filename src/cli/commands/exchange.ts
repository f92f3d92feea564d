import { resolve } from "node:path";
import { openRepo } from "../../git/repo.ts";
import { thisRepository } from "../../github/repository.ts";
import { UserError } from "../../platform/errors.ts";
import { removeTree } from "../../platform/folders.ts";
import { makeTempFolder } from "../../platform/temp.ts";
import { count } from "../../platform/text.ts";
import { downloadQueues } from "../../queue/exchange/artifacts.ts";
import { exportBundlesIn, writeExportBundle } from "../../queue/exchange/bundle.ts";
import { noteArtifactsHeld } from "../../queue/exchange/contents.ts";
import { type Distrust, type Merged, mergeExportBundle } from "../../queue/exchange/merge.ts";
import { isDraft } from "../../queue/item.ts";
import { mayApply } from "../../queue/policy.ts";
import { openQueue } from "../../queue/queue.ts";
import { type ReviewService, refuseUnderGuard } from "../../queue/service.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { print, printJson, warn } from "../output.ts";
import { itemJson, itemTable } from "../review/items.ts";
import { configOf, decideEach, type Failure, openReviewService } from "../review/service.ts";

export function exportQueue({ dir, json }: Context, [name = ""]: string[]): void {
  const repo = openRepo(dir);
  const folder = resolve(dir, name);
  const { items } = writeExportBundle(repo, openQueue(repo), folder);
  if (json) return printJson({ folder, items: [...items.values()].map((item) => itemJson(item, repo.root)) });
  print(`Wrote ${count(items.size, "item")} to ${folder}.`);
}

export async function importQueue(
  options: Context & { apply?: boolean },
  [name = ""]: string[],
): Promise<void> {
  refuseUnderGuard();
  const reviewService = openReviewService(openRepo(options.dir));
  const folders = exportBundlesIn(resolve(options.dir, name));
  if (folders.length === 0) {
    const hint = "Name a folder that `agent-patterns review export` wrote.";
    throw new UserError({ code: "no-parcel", message: `${name} holds no exported queue.`, hint });
  }
  if (!options.apply) return report(options, joined(mergeEach(reviewService, folders)));

  const { publish, triage } = configOf(reviewService.repo);
  const distrust = { repo: (await thisRepository(reviewService.github)).name, cap: triage.cap };
  const merged = joined(mergeEach(reviewService, folders, distrust));
  // An earlier import may have failed before it had applied them all.
  const allowed = [...new Set([...merged.items, ...merged.known])].filter((item) =>
    isDraft(item)
      ? publish === "draft" && item.draft.imported && item.state === "pending" && item.since === item.draft.at
      : mayApply(triage.apply, item, reviewService.queue),
  );
  const failures = await decideEach(allowed, (item) => reviewService.approve(item, "policy"));
  if (merged.refused.length > 0 || failures.length > 0) process.exitCode = EXIT.error;
  report(options, merged, failures);
}

export async function pull(options: Context): Promise<void> {
  const reviewService = openReviewService(openRepo(options.dir));
  const scratch = makeTempFolder("agent-patterns-");
  try {
    const { repo, github } = reviewService;
    const downloads = await downloadQueues(repo.root, github, scratch);
    const merges = mergeEach(
      reviewService,
      downloads.map(({ folder }) => folder),
    );
    // One that was not taken whole is tried again by the next run.
    const held = downloads.flatMap(({ id, folder, holds }, index) => {
      const refused = merges[index]?.refused ?? [];
      if (refused.length === 0) return [id, ...holds];
      return refused.some((one) => one.id === folder) ? [] : holds;
    });
    noteArtifactsHeld(repo.stateDir, new Set(held));
    report(options, joined(merges));
  } finally {
    removeTree(scratch);
  }
}

/** One job's damaged export bundle must not cost the others their work. */
function mergeEach({ repo, queue }: ReviewService, folders: string[], distrust?: Distrust): Merged[] {
  return folders.map((folder): Merged => {
    try {
      return mergeExportBundle(repo.root, queue, folder, distrust);
    } catch (error) {
      if (!(error instanceof UserError) || error.code !== "damaged" || folders.length === 1) throw error;
      return { items: [], known: [], refused: [{ id: folder, reason: error.message }] };
    }
  });
}

function joined(merges: Merged[]): Merged {
  const refused = new Map(merges.flatMap(({ refused }) => refused.map((one) => [one.id, one])));
  return {
    items: merges.flatMap(({ items }) => items),
    known: merges.flatMap(({ known }) => known),
    refused: [...refused.values()],
  };
}

function report({ dir, json }: Context, { items, refused }: Merged, failures: Failure[] = []): void {
  for (const { id, reason } of refused) warn(`${id} is left out. ${reason}`);
  if (json) return printJson({ items: items.map((item) => itemJson(item, dir)), refused, failures });
  const waiting = items.filter(({ state }) => state === "pending");
  if (waiting.length > 0) print(`${itemTable(waiting, dir)}\n`);
  print(`${count(items.length, "new item")}, with ${waiting.length} left for a person.`);
}
