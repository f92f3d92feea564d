// How the model's confidence compares with what people decided.

import type { GitHub } from "../../github/api.ts";
import { listIssues } from "../../github/issues.ts";
import { sum, uniqueBy } from "../../platform/collections.ts";
import type { Confidence, IssueAction, QueueEvent, State } from "../events.ts";
import { CONFIDENCES, ISSUE_ACTIONS, now } from "../events.ts";
import { type IssueItem, type Item, isAboutIssue, isInEffect, type Queue } from "../queue.ts";
import { changeEffect, holds, issueFacts } from "./facts.ts";
import { type ApplyRules, applyThreshold, ruleApplies } from "./policy.ts";

/** A rule is worth loosening after this many decisions, if even the interval's low end is this good. */
export const EVIDENCE = { decisions: 200, rate: 0.95 };

const MISTAKES: State[] = ["dismissed", "undone", "reverted"];

/** How one action has fared at one confidence. */
export interface Row extends Record<"approved" | "dismissed" | "undone" | "reverted", number> {
  action: IssueAction;
  confidence: Confidence | null;
  /** Waiting, or applied by policy with no person's word on it. Neither right nor wrong. */
  unreviewed: number;
  decided: number;
  rate: number | null;
  interval: Interval;
  tokensPerAccepted: number | null;
  rule: "applies" | "waits";
  advice: "loosen" | "tighten" | null;
}

export interface Calibration {
  rows: Row[];
  /** High confidence that a person overruled, latest first. */
  mistakes: IssueItem[];
  tokens: number;
  tokensPerAccepted: number | null;
}

export function calibrate(queue: Queue, rules: ApplyRules): Calibration {
  const items = [...queue.items.values()].filter(isAboutIssue);
  const rows = ISSUE_ACTIONS.flatMap((action) =>
    [...CONFIDENCES.toReversed(), undefined].flatMap((confidence) => {
      const alike = items.filter((item) => item.action === action && item.confidence === confidence);
      return alike.length > 0 ? auditRow(alike, rules, action, confidence) : [];
    }),
  );
  const mistakes = items.filter(({ confidence, state }) => confidence === "high" && MISTAKES.includes(state));
  // By id, since a dry run's reading is stored again when it is queued.
  const paid = queue.events.filter((event) => "tokens" in event);
  const tokens = sum(uniqueBy(paid, ({ id }) => id).map((event) => event.tokens));
  mistakes.sort((a, b) => Date.parse(b.since) - Date.parse(a.since));
  const accepted = sum(rows.map(({ approved }) => approved));
  return { rows, mistakes, tokens, tokensPerAccepted: per(tokens, accepted) };
}

function auditRow(items: IssueItem[], rules: ApplyRules, action: IssueAction, confidence?: Confidence): Row {
  const among = (...states: State[]): number => items.filter(({ state }) => states.includes(state)).length;
  const approved = among("approved");
  const decided = approved + among(...MISTAKES);
  const interval = wilson(approved, decided);
  const applies = ruleApplies(rules, action, confidence);

  const isProven = decided >= EVIDENCE.decisions && interval[0] >= EVIDENCE.rate;
  const loosen = isProven && confidence !== undefined && confidence === nextLevel(rules, action);
  // A reading's cost is shared equally among its proposals.
  const tokens = sum(items.map(({ reading }) => reading.tokens / reading.proposals.length));
  const tighten = applies && decided >= EVIDENCE.decisions && interval[1] < EVIDENCE.rate;
  return {
    action,
    confidence: confidence ?? null,
    approved,
    dismissed: among("dismissed"),
    undone: among("undone"),
    reverted: among("reverted"),
    unreviewed: among("pending", "applied"),
    decided,
    rate: decided > 0 ? approved / decided : null,
    interval,
    tokensPerAccepted: per(tokens, approved),
    rule: applies ? "applies" : "waits",
    advice: loosen ? "loosen" : tighten ? "tighten" : null,
  };
}

/** A threshold lets every higher level through too, so it moves one level at a time. */
function nextLevel(rules: ApplyRules, action: IssueAction): Confidence | undefined {
  const threshold = applyThreshold(rules, action);
  return threshold === "never" ? "high" : threshold && CONFIDENCES[CONFIDENCES.indexOf(threshold) - 1];
}

function per(tokens: number, accepted: number): number | null {
  return accepted > 0 ? Math.round(tokens / accepted) : null;
}

const Z = 1.959964;

export type Interval = [low: number, high: number];

/** The 95% Wilson score interval. Unlike the normal one, it does not shrink to nothing at 10 of 10. */
export function wilson(successes: number, trials: number): Interval {
  const centre = successes + Z ** 2 / 2;
  const spread = Z * Math.sqrt((successes * (trials - successes)) / (trials || 1) + Z ** 2 / 4);
  const scale = trials + Z ** 2;
  // The ends are exact, where rounding would miss them.
  const [low, high] = [(centre - spread) / scale, (centre + spread) / scale];
  return [successes === 0 ? 0 : low, successes === trials ? 1 : high];
}

// Our clock and GitHub's may disagree.
const MARGIN_MS = 10 * 60_000;

/** Finds what people have taken back on GitHub. It asks only for issues updated since the last look. */
export async function noteReverts(github: GitHub, queue: Queue): Promise<void> {
  for (const [repo, unchecked] of [...queue.uncheckedSince]) {
    const at = now();
    const since = new Date(Date.parse(unchecked) - MARGIN_MS).toISOString().replace(/\.\d+/, "");
    const reverted: IssueItem[] = [];
    for await (const issue of listIssues(github, repo, { state: "all", since })) {
      const facts = issueFacts(issue);
      const { items } = queue.historyOf({ repo, issue: issue.number });
      reverted.push(...items.filter((it) => isInEffect(it) && !holds(it, facts) && !isOutdated(it, items)));
    }
    const settle = ({ id }: Item): QueueEvent => ({ type: "settled", id, at, state: "reverted" });
    // Another process may have undone one meanwhile.
    queue.log.transact(() => [...reverted.filter(isInEffect).map(settle), { type: "checked", at, repo }]);
  }
}

/** A later item of ours set the same type or field, which is no person's verdict on this one. */
function isOutdated(item: IssueItem, items: IssueItem[]): boolean {
  if (item.action !== "set_type" && item.action !== "add_field") return false;
  const later = items.slice(items.indexOf(item) + 1);
  return later.some((other) => isInEffect(other) && changeEffect(other).key === changeEffect(item).key);
}
