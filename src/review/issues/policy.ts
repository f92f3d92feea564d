import type { TriageConfig } from "../../teams/config.ts";
import { CONFIDENCES, type Confidence, type IssueAction, TEAM_LABEL } from "../events.ts";
import { type IssueItem, isUntouched, type Queue } from "../queue.ts";
import { changeEffect, holds } from "./facts.ts";

export type ApplyRules = TriageConfig["apply"];

/** The least confidence at which the action is applied. Undefined for one that no config can let through. */
export function applyThreshold(rules: ApplyRules, action: IssueAction): Confidence | "never" | undefined {
  return action === "add_assignee" || action === "close_issue" ? undefined : rules[action];
}

export function ruleApplies(rules: ApplyRules, action: IssueAction, confidence?: Confidence): boolean {
  const least = applyThreshold(rules, action) ?? "never";
  return !!confidence && least !== "never" && CONFIDENCES.indexOf(confidence) >= CONFIDENCES.indexOf(least);
}

/** Whether the item may be carried out with no person. */
export function mayApply(rules: ApplyRules, item: IssueItem, queue: Queue): boolean {
  if (!isUntouched(item) || item.suggest || startsTeam(item)) return false;
  // Policy must not make a change that a person has refused or taken back.
  const { key, fact } = changeEffect(item);
  const overrules = (earlier: IssueItem): boolean =>
    !["pending", "replaced", "invalidated"].includes(earlier.state) && holds(earlier, { [key]: fact });
  const { items } = queue.historyOf(item.reading);
  return ruleApplies(rules, item.action, item.confidence) && !items.some(overrules);
}

/** Added with a maintainer's token, such a label sets off agents that have a shell. */
export function startsTeam({ action, value }: IssueItem): boolean {
  return action === "add_label" && String(value).startsWith(TEAM_LABEL);
}
