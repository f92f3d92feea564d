import { tokensOf } from "../../journal/state.ts";
import { clock, count, oneLine, shorten, someOf } from "../../platform/text.ts";
import type { ListedRun } from "../../runs/report/listing.ts";
import { concernLine } from "../evidence-lines.ts";
import { listing, prefixed } from "../layout.ts";
import { color } from "../output.ts";
import { waitLine } from "../review/items.ts";
import { wrap } from "../table.ts";
import { creditsText, statusText } from "./report.ts";

const MOST_OF_A_GROUP = 10;
const HEADINGS: Record<ListedRun["group"], string> = {
  waiting: "Waiting for you",
  passed: "Passed",
  working: "In progress",
  earlier: "Earlier",
};

/** What `runs` prints. Unless `isWhole`, a long group shows only its latest. */
export function morningReport(runs: readonly ListedRun[], isWhole: boolean): string {
  const groups = Object.entries(HEADINGS).flatMap(([group, heading]) => {
    const hasDraft = ({ draft }: ListedRun): number => Number(draft?.state === "pending");
    const members = runs.filter((run) => run.group === group).sort((a, b) => hasDraft(b) - hasDraft(a));
    // In the order in which they will end.
    if (group === "working") members.reverse();
    const shown = isWhole ? members : members.slice(0, MOST_OF_A_GROUP);
    const more = members.length - shown.length;
    if (members.length === 0) return [];
    return [
      color.bold(`${heading} (${members.length.toLocaleString("en")})`),
      ...(group === "earlier" ? [listing(shown.map(row))] : shown.map(block)),
      ...(more > 0 ? [`… and ${more.toLocaleString("en")} more: agent-patterns runs --all`] : []),
    ];
  });
  return groups.join("\n\n");
}

function row({ id, status, pattern, title, draft }: ListedRun): string[] {
  const fate = draft && ` (draft ${draft.state}${draft.url ? `, ${oneLine(draft.url)}` : ""})`;
  return [id, statusText(status), pattern, shorten(title, 60) + (fate ?? "")];
}

function block(run: ListedRun): string {
  const { id, status, pattern, title, reason, doing, files, proven, concerns, parent, branch, draft, next } =
    run;
  const sum = (key: "added" | "removed"): number => files.reduce((total, file) => total + file[key], 0);
  const isPassed = status === "passed";
  const lines = [
    doing ?? (reason && shorten(oneLine(reason), 300)),
    files.length > 0 &&
      `Files: ${someOf(files.map(({ path }) => path))} (+${sum("added")} −${sum("removed")})${run.applied ? ", applied to yours" : ""}`,
    isPassed &&
      files.length > 0 &&
      `Proven by a test: ${proven ? color.green("yes") : proven === null ? "unknown" : "no"}`,
    ...concerns.map(concernLine),
    parent && `Continues: ${parent}`,
    isPassed && branch && `Branch: ${oneLine(branch)}`,
    draft && `Draft: ${draft.id}, ${draft.state}`,
    ...(draft?.waits ?? [])
      .filter(({ message }) => !concerns.some((each) => each.message === message))
      .map(waitLine),
    tokensOf(run.usage) > 0 && `Cost: ${costOf(run)}`,
  ];
  return [
    wrap(`${id}  ${statusText(status)}  ${pattern}  ${title}`),
    prefixed("  ", lines.filter(Boolean).join("\n")),
    // Never wrapped, so that it can be copied.
    next && `  Next: ${color.bold(next)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function costOf({ turns, elapsedMs, usage }: ListedRun): string {
  const cached = usage.cachedTokens ? ` (${usage.cachedTokens.toLocaleString("en")} cached)` : "";
  return [
    count(turns, "turn"),
    clock(elapsedMs),
    count(tokensOf(usage), "token") + cached,
    ...creditsText(usage),
  ].join(", ");
}
