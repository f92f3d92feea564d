import { count, oneLine } from "../../platform/text.ts";
import type { Item } from "../../queue/item.ts";
import type { Chosen } from "../../triage/choose.ts";
import type { ReadResult } from "../../triage/read.ts";
import type { Context } from "../arguments.ts";
import { EXIT } from "../exit-codes.ts";
import { note, print, printJson, warn } from "../output.ts";
import { itemJson, itemTable } from "./items.ts";
import type { Failure } from "./service.ts";
import { skipLines } from "./skips.ts";

export interface Triaged {
  chosen: Chosen;
  read: ReadResult;
  items: Item[];
  /** Those that policy lets through. */
  allowed: Item[];
  failures: Failure[];
}

export function reportTriage({ dir, json, dryRun }: Context & { dryRun?: boolean }, triaged: Triaged): void {
  const { chosen, read, items, allowed, failures } = triaged;
  const { dropped, failed, unread, tokens } = read;
  for (const line of skipLines(chosen.skipped)) note(line);
  for (const { issue, reason } of dropped) warn(`A proposal for #${issue} is dropped. ${reason}`);
  for (const { issue, message, hint } of failed) warn(`#${issue} was not read. ${oneLine(message)} ${hint}`);
  if (unread.length > 0)
    note(`Stopped with ${count(unread.length, "issue")} unread. Run triage again to continue.`);
  else if (chosen.hasMore) note("The limit left issues out. Run triage again, or raise --limit.");
  process.exitCode = exitCodeOf(triaged);

  if (json) {
    const listed = items.map((item) => ({ ...itemJson(item, dir), allowed: allowed.includes(item) }));
    const { skipped, hasMore } = chosen;
    return printJson({
      items: listed,
      skipped,
      dropped,
      failures: [...failed, ...failures],
      unread,
      hasMore,
      tokens,
    });
  }
  if (items.length === 0) return print("No new proposals.");
  note();
  if (dryRun) {
    print(itemTable(items, dir, (item) => (allowed.includes(item) ? "would apply" : "would wait")));
    return print(
      "\nThis was a dry run. Nothing was queued or applied. Without --dry-run, these answers are reused.",
    );
  }
  const inState = (wanted: Item["state"]): number => items.filter(({ state }) => state === wanted).length;
  print(`${itemTable(items, dir)}\n`);
  print(
    `${inState("applied")} applied and ${inState("pending")} left for \`agent-patterns review\`; ${count(tokens, "token")}.`,
  );
}

function exitCodeOf({ read, failures }: Triaged): number {
  if (read.interrupted) return EXIT.interrupted;
  if (read.failed.length + failures.length > 0) return EXIT.error;
  return read.unread.length > 0 ? EXIT.budget : EXIT.done;
}
