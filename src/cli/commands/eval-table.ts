import { PLAIN_COPILOT } from "../../eval/candidates.ts";
import type { Comparison, EvalReport, PatternTally } from "../../eval/tally.ts";
import { clock, count, oneLine, shorten, someOf } from "../../platform/text.ts";
import { table, wrap } from "../table.ts";

// A difference smaller than this, either way, is not worth choosing a pattern for.
const SMALL = 0.05;

/** The result of `eval run`, for people. */
export function tallyText({ results, comparisons, leftOut }: EvalReport): string {
  const { tasks = 0, runs = 0 } = results[0] ?? {};
  if (tasks === 0) return `No task could be scored for every pattern.\n\n${leftOutText(leftOut)}`;
  const head = ["Pattern", "Resolved", "False passes", "Tokens per resolved", "Time per run"];
  const remarks = [
    runs > tasks && "With repeats, a task counts as the fraction of its runs that resolved it.",
    results.some(({ pattern }) => pattern === PLAIN_COPILOT) &&
      "Plain Copilot gives no verdict, so ending its turn counts as its pass.",
  ].filter(Boolean);
  return [
    table([head, ...results.map(row)]),
    comparisons.map((each) => wrap(comparisonText(each, tasks))).join("\n"),
    wrap(remarks.join(" ")),
    leftOutText(leftOut),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function row(result: PatternTally): string[] {
  const { pattern, tasks, resolved, falsePasses, tokensPerResolved, elapsedMs, runs } = result;
  const amount = (value: number): string => String(Number(value.toFixed(1)));
  return [
    pattern,
    `${amount(resolved)} of ${tasks} (${Math.round((100 * resolved) / tasks)}%)`,
    amount(falsePasses),
    tokensPerResolved?.toLocaleString("en") ?? "none resolved",
    clock(elapsedMs / runs),
  ];
}

function comparisonText({ pattern, against, difference, low, high }: Comparison, tasks: number): string {
  const points = (share: number): string => `${share > 0 ? "+" : ""}${Math.round(100 * share)}`;
  const figures = `${points(difference ?? 0)} points resolved (95% interval ${points(low)} to ${points(high)})`;
  const verdict =
    low > 0 || high < 0
      ? `${low > 0 ? pattern : against} resolves more.`
      : low > -SMALL && high < SMALL
        ? `They are within ${100 * SMALL} points of each other.`
        : `${count(tasks, "task")} ${tasks === 1 ? "is" : "are"} too few to tell which resolves more. Use this only to see large failures and cost.`;
  return `${pattern} against ${against}: ${figures}.\n  ${verdict}`;
}

function leftOutText(leftOut: EvalReport["leftOut"]): string {
  if (leftOut.length === 0) return "";
  const lines = [...new Set(leftOut.map(({ reason }) => reason))].map((reason) => {
    const tasks = new Set(leftOut.filter((each) => each.reason === reason).map(({ task }) => task));
    return `  ${someOf([...tasks])}: ${shorten(oneLine(reason), 300)}`;
  });
  const head = `Left out, with the other patterns' runs on the same task: ${count(leftOut.length, "run")}. The same command tries again.`;
  return wrap([head, ...lines].join("\n"));
}
