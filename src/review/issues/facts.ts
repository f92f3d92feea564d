import * as z from "zod";
import type { Issue } from "../../github/issues.ts";
import type { Field, Vocabulary } from "../../github/repository.ts";
import { hash } from "../../platform/text.ts";
import type { IssueAction, Proposal, Reading } from "../events.ts";
import type { IssueItem } from "../queue.ts";

// An issue is a flat set of facts, and a proposal sets exactly one. "Has it changed?", "is it done?",
// "was it reverted?" and "what was there before?" are then all look-ups. `updated_at` would not do:
// our own first label would make every other proposal for that issue look stale.

export type Facts = Reading["seen"];
export type Fact = Facts[string];
export type IssueChange = Pick<Proposal, "action" | "value" | "field">;

export function issueFacts(issue: Issue): Facts {
  const entries = [
    ["text", hash([issue.title, issue.body]).slice(0, 16)],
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

export function changeEffect({ action, value, field }: IssueChange): { key: string; fact: Fact } {
  const name = String(value).toLowerCase();
  return {
    add_label: { key: `label ${name}`, fact: "on" },
    add_assignee: { key: `assignee ${name}`, fact: "on" },
    set_type: { key: "type", fact: value },
    add_field: { key: `field ${field?.id}`, fact: value },
    close_issue: { key: "state", fact: "closed" },
  }[action];
}

export function holds(change: IssueChange, facts: Facts): boolean {
  const { key, fact } = changeEffect(change);
  return facts[key] === fact;
}

/** The facts that others have changed. `items` are all of ours for this issue. */
export function changedByOthers(before: Facts, after: Facts, items: IssueItem[]): string[] {
  const isOurs = (key: string): boolean =>
    items.some((item) => {
      if (!item.started || changeEffect(item).key !== key) return false;
      return item.state === "undone" ? after[key] === item.reading.seen[key] : holds(item, after);
    });
  return Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key] && !isOurs(key));
}

type Asked = { action: IssueAction; value: Fact; field?: string };
export const CLOSE_REASONS = ["completed", "not_planned", "duplicate"];
const MAX_TEXT_LENGTH = 280;

/** The change as the repository spells it, or else why there is no such change. */
export function resolveChange({ action, value, field }: Asked, vocabulary: Vocabulary): IssueChange | string {
  const { labels, types, fields, assignees } = vocabulary;
  const oneOf = (known: string[], kind: string): IssueChange | string => {
    const found = known.find((name) => isSame(name, value));
    return found === undefined ? `There is no ${kind} "${value}".` : { action, value: found };
  };
  if (action === "add_label") return oneOf(termNames(labels), "label");
  if (action === "set_type") return oneOf(termNames(types), "issue type");
  if (action === "add_assignee") return oneOf(assignees, "assignable user");
  if (action === "close_issue") return oneOf(CLOSE_REASONS, "reason for closing");
  const found = fields.find(({ name }) => isSame(name, field ?? ""));
  if (!found) return `There is no field "${field ?? ""}".`;
  const fitted = fit(value, found);
  if (fitted === undefined) return `The field "${found.name}" cannot hold "${value}".`;
  return { action, value: fitted, field: { id: found.id, name: found.name } };
}

function fit(value: Fact, { data_type, options }: Field): Fact | undefined {
  if (data_type === "single_select") return termNames(options ?? []).find((name) => isSame(name, value));
  if (data_type === "date") return z.iso.date().safeParse(value).data;
  const text = String(value).trim();
  if (text === "" || text.length > MAX_TEXT_LENGTH) return undefined;
  return data_type === "number" ? z.number().safeParse(Number(text)).data : text;
}

function termNames(terms: { name: string }[]): string[] {
  return terms.map(({ name }) => name);
}

function isSame(name: string, given: Fact): boolean {
  return name.toLowerCase() === String(given).trim().toLowerCase();
}
