import { openRepo } from "../../git/repo.ts";
import { isGuarded } from "../../guard/marker.ts";
import { count } from "../../platform/text.ts";
import { diffOf } from "../../queue/drafts/changes.ts";
import { isAboutIssue, isDraft } from "../../queue/item.ts";
import { openQueue } from "../../queue/queue.ts";
import { type Filter, matching, named, namedOrLatest } from "../../queue/select.ts";
import type { Context } from "../arguments.ts";
import { page, paintedDiff } from "../diff.ts";
import { EXIT } from "../exit-codes.ts";
import { color, print, printJson } from "../output.ts";
import { canAsk } from "../prompt.ts";
import { itemDetail, itemJson, itemTable, outcomeLine } from "../review/items.ts";
import { wrap } from "../table.ts";

const MOST_ROWS = 200;

export async function review(options: Context & Filter & { all?: boolean; ask: boolean }): Promise<void> {
  const repo = openRepo(options.dir);
  const queue = openQueue(repo);
  const state = options.state ?? (options.all ? undefined : "pending");
  const items = matching(queue, { ...options, state });
  if (options.json) return printJson({ items: items.map((item) => itemJson(item, repo.root)) });

  if (items.length > MOST_ROWS) {
    aside(`The latest ${MOST_ROWS} of ${count(items.length, "item")}. Use a filter or --json for others.`);
  }
  print(items.length > 0 ? itemTable(items.slice(-MOST_ROWS), repo.root) : `No ${state ?? "such"} items.`);
  const unjudged = matching(queue, { state: "applied" }).filter(isAboutIssue).length;
  if (state === "pending" && unjudged > 0) {
    aside(`\nPolicy applied ${count(unjudged, "more item")}: \`agent-patterns review --state applied\`.`);
  }

  const open = items.filter(
    (item) => item.state === "pending" || (item.state === "applied" && !isDraft(item)),
  );
  if (open.length === 0 || options.all) return;
  if (!options.ask || !canAsk() || !process.stdout.isTTY || isGuarded()) {
    return aside("\nDecide with `agent-patterns review approve|dismiss|undo <id…>`, or by a filter.");
  }
  // A plain listing does not pay for loading what talks to GitHub.
  const [{ openReviewService }, { stepThrough }] = await Promise.all([
    import("../review/service.ts"),
    import("../review/step.ts"),
  ]);
  const reviewService = openReviewService(repo);
  const failures = await stepThrough(
    reviewService,
    open.map(({ id }) => named(reviewService.queue, id)),
  );
  if (failures.length > 0) process.exitCode = EXIT.error;
}

export function showItem(options: Context & { diff?: boolean }, [id]: string[]): void {
  const repo = openRepo(options.dir);
  const item = namedOrLatest(openQueue(repo), id);
  const diff = options.diff && isDraft(item) ? diffOf(repo.root, item.draft, "--patch") : undefined;
  if (options.json) return printJson({ ...itemJson(item, repo.root), diff });
  const parts = [itemDetail(repo.root, item, { whole: true }), diff && paintedDiff(diff), outcomeLine(item)];
  const text = parts.filter(Boolean).join("\n\n");
  if (diff) page(repo.root, text, process.stdout);
  else print(text);
}

function aside(text: string): void {
  print(color.dim(wrap(text)));
}
