import type { TriageConfig } from "../config/triage.ts";
import { effectOf, holds } from "./issues/facts.ts";
import type { IssueItem } from "./item.ts";
import type { Queue } from "./queue.ts";
import { CONFIDENCES, type Confidence, type IssueAction, TEAM_LABEL } from "./words.ts";

export type ApplyRules = TriageConfig["apply"];

/** The least confidence at which the action is applied. Undefined for one that no config can let through. */
export function thresholdOf(rules: ApplyRules, action: IssueAction): Confidence | "never" | undefined {
  return action === "add_assignee" || action === "close_issue" ? undefined : rules[action];
}

export function ruleApplies(
  rules: ApplyRules,
  action: IssueAction,
  confidence: Confidence | undefined,
): boolean {
  const least = thresholdOf(rules, action) ?? "never";
  return !!confidence && least !== "never" && CONFIDENCES.indexOf(confidence) >= CONFIDENCES.indexOf(least);
}

/** Whether the item may be carried out with no person. */
export function mayApply(rules: ApplyRules, item: IssueItem, queue: Queue): boolean {
  const isUntouched = item.state === "pending" && item.since === item.reading.at;
  return (
    isUntouched &&
    !item.suggest &&
    !startsTeam(item) &&
    ruleApplies(rules, item.action, item.confidence) &&
    !isOverruled(item, queue)
  );
}

/** Added with a maintainer's token, such a label sets off agents that have a shell. */
export function startsTeam({ action, value }: IssueItem): boolean {
  return action === "add_label" && String(value).startsWith(TEAM_LABEL);
}

/** A person has refused this very change or taken it back, so policy must not make it behind their back. */
function isOverruled(item: IssueItem, queue: Queue): boolean {
  const { key, fact } = effectOf(item);
  return queue
    .historyOf(item.reading)
    .items.some(
      (earlier) =>
        !["pending", "replaced", "invalidated"].includes(earlier.state) && holds(earlier, { [key]: fact }),
    );
}
