import * as z from "zod";
import type { Field, Vocabulary } from "../../github/repository.ts";
import type { IssueAction } from "../words.ts";
import type { Fact, IssueChange } from "./facts.ts";

export const CLOSE_REASONS = ["completed", "not_planned", "duplicate"];
const LONGEST_TEXT = 280;

/** The change as the repository spells it, or else why there is no such change. */
export function resolveChange(
  { action, value, field }: { action: IssueAction; value: Fact; field?: string },
  { labels, types, fields, assignees }: Vocabulary,
): IssueChange | string {
  const oneOf = (known: string[], kind: string): IssueChange | string => {
    const found = known.find((name) => isSame(name, value));
    return found === undefined ? `There is no ${kind} "${value}".` : { action, value: found };
  };
  switch (action) {
    case "add_label":
      return oneOf(namesOf(labels), "label");
    case "set_type":
      return oneOf(namesOf(types), "issue type");
    case "add_assignee":
      return oneOf(assignees, "assignable user");
    case "close_issue":
      return oneOf(CLOSE_REASONS, "reason for closing");
    case "add_field": {
      const found = fields.find(({ name }) => isSame(name, field ?? ""));
      if (!found) return `There is no field "${field ?? ""}".`;
      const fitted = fit(value, found);
      if (fitted === undefined) return `The field "${found.name}" cannot hold "${value}".`;
      return { action, value: fitted, field: { id: found.id, name: found.name } };
    }
  }
}

function fit(value: Fact, { data_type, options }: Field): Fact | undefined {
  if (data_type === "single_select") return namesOf(options ?? []).find((name) => isSame(name, value));
  if (data_type === "date") return z.iso.date().safeParse(value).data;
  const text = String(value).trim();
  if (text === "" || text.length > LONGEST_TEXT) return undefined;
  return data_type === "number" ? z.number().safeParse(Number(text)).data : text;
}

function namesOf(terms: { name: string }[]): string[] {
  return terms.map(({ name }) => name);
}

function isSame(name: string, given: Fact): boolean {
  return name.toLowerCase() === String(given).trim().toLowerCase();
}
