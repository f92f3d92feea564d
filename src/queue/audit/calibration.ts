import { type IssueItem, isAboutIssue } from "../item.ts";
import { type ApplyRules, ruleApplies, thresholdOf } from "../policy.ts";
import type { Queue } from "../queue.ts";
import { CONFIDENCES, type Confidence, ISSUE_ACTIONS, type IssueAction, type State } from "../words.ts";
import { type Interval, wilson } from "./wilson.ts";

/** A rule is worth loosening after this many decisions, if even the interval's low end is this good. */
export const EVIDENCE = { decisions: 200, rate: 0.95 };

const MISTAKES: State[] = ["dismissed", "undone", "reverted"];

/** How one action has fared at one confidence. */
export interface Row {
  action: IssueAction;
  confidence: Confidence | null;
  approved: number;
  dismissed: number;
  undone: number;
  reverted: number;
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
      return alike.length > 0 ? rowOf(action, confidence, alike, rules) : [];
    }),
  );
  const mistakes = items.filter(({ confidence, state }) => confidence === "high" && MISTAKES.includes(state));
  // By id, since a dry run's reading is stored again when it is queued.
  const spent = new Map(
    queue.events.flatMap((event) => ("tokens" in event ? [[event.id, event.tokens]] : [])),
  );
  const tokens = sum([...spent.values()]);
  return {
    rows,
    mistakes: mistakes.sort((a, b) => Date.parse(b.since) - Date.parse(a.since)),
    tokens,
    tokensPerAccepted: per(tokens, sum(rows.map(({ approved }) => approved))),
  };
}

function rowOf(
  action: IssueAction,
  confidence: Confidence | undefined,
  items: IssueItem[],
  rules: ApplyRules,
): Row {
  const among = (...states: State[]): number => items.filter(({ state }) => states.includes(state)).length;
  const approved = among("approved");
  const decided = approved + among(...MISTAKES);
  const interval = wilson(approved, decided);
  const applies = ruleApplies(rules, action, confidence);

  const isProven = decided >= EVIDENCE.decisions && interval[0] >= EVIDENCE.rate;
  const loosen = isProven && confidence !== undefined && confidence === nextLevel(rules, action);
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
    // A reading's cost is shared equally among its proposals.
    tokensPerAccepted: per(
      sum(items.map(({ reading }) => reading.tokens / reading.proposals.length)),
      approved,
    ),
    rule: applies ? "applies" : "waits",
    advice: loosen ? "loosen" : tighten ? "tighten" : null,
  };
}

/** A threshold lets every higher level through too, so it moves one level at a time. */
function nextLevel(rules: ApplyRules, action: IssueAction): Confidence | undefined {
  const threshold = thresholdOf(rules, action);
  return threshold === "never" ? "high" : threshold && CONFIDENCES[CONFIDENCES.indexOf(threshold) - 1];
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}

function per(tokens: number, accepted: number): number | null {
  return accepted > 0 ? Math.round(tokens / accepted) : null;
}
