import { createHash } from "node:crypto";
import type { Issue } from "../../github/issues.ts";
import type { Proposal, Reading } from "../events.ts";
import type { IssueItem } from "../item.ts";

// An issue is a flat set of facts, and a proposal sets exactly one. "Has it changed?", "is it done?",
// "was it reverted?" and "what was there before?" are then all look-ups. `updated_at` would not do:
// our own first label would make every other proposal for that issue look stale.

export type Facts = Reading["seen"];
export type Fact = Facts[string];
export type IssueChange = Pick<Proposal, "action" | "value" | "field">;

export function factsOf(issue: Issue): Facts {
  const text = createHash("sha256")
    .update(JSON.stringify([issue.title, issue.body]))
    .digest("hex");
  const entries = [
    ["text", text.slice(0, 16)],
    ["state", issue.state],
    ["comments", issue.comments],
    ["type", issue.type?.name],
    ...issue.labels.map((name) => [`label ${name.toLowerCase()}`, "on"]),
    ...(issue.assignees ?? []).map(({ login }) => [`assignee ${login.toLowerCase()}`, "on"]),
    ...(issue.issue_field_values ?? []).map(({ issue_field_id, single_select_option, value }) => [
      `field ${issue_field_id}`,
      single_select_option?.name ?? value ?? undefined,
    ]),
  ];
  return Object.fromEntries(entries.filter(([, fact]) => fact !== undefined));
}

export function effectOf({ action, value, field }: IssueChange): { key: string; fact: Fact } {
  switch (action) {
    case "add_label":
      return { key: `label ${String(value).toLowerCase()}`, fact: "on" };
    case "add_assignee":
      return { key: `assignee ${String(value).toLowerCase()}`, fact: "on" };
    case "set_type":
      return { key: "type", fact: value };
    case "add_field":
      return { key: `field ${field?.id}`, fact: value };
    case "close_issue":
      return { key: "state", fact: "closed" };
  }
}

export function holds(change: IssueChange, facts: Facts): boolean {
  const { key, fact } = effectOf(change);
  return facts[key] === fact;
}

/** The facts that others have changed. `items` are all of ours for this issue. */
export function changedByOthers(before: Facts, after: Facts, items: IssueItem[]): string[] {
  const isOurs = (key: string): boolean =>
    items.some((item) => {
      if (!item.started || effectOf(item).key !== key) return false;
      return item.state === "undone" ? after[key] === item.reading.seen[key] : holds(item, after);
    });
  return Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key] && !isOurs(key));
}
