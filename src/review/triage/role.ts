// What the triage role is told, and what is kept of its reply.

import * as z from "zod";
import { splitReply } from "../../engine/turns/reply.ts";
import type { Comment, Issue } from "../../github/issues.ts";
import type { Vocabulary } from "../../github/repository.ts";
import { fenced } from "../../platform/markdown.ts";
import { check } from "../../platform/schema.ts";
import { redactor } from "../../platform/secrets.ts";
import { fill, type Language } from "../../platform/templates.ts";
import { oneLine, shorten } from "../../platform/text.ts";
import { withFrontmatter } from "../../teams/agents/agent-file.ts";
import { CONFIDENCES, ISSUE_ACTIONS, newId, type Proposal } from "../events.ts";
import { CLOSE_REASONS, changeEffect, holds, issueFacts, resolveChange } from "../issues/facts.ts";

export const TRIAGER = "issue-triager";

const MAX_BODY_LENGTH = 8000;
const MAX_COMMENT_LENGTH = 1500;
const MAX_COMMENTS = 10;

/** The agent file. It reads strangers' text, so it has no tool at all: even a file it read could leak. */
export function triagerFile(language: Language, cap: number): string {
  const data = { name: TRIAGER, description: "Proposes how to file an issue.", tools: [] };
  return withFrontmatter({ data, body: fill(`${language}/triage/role.md`, { agent: TRIAGER, cap }) });
}

export function issuePrompt(language: Language, words: Vocabulary, issue: Issue, said: Comment[]): string {
  const { labels, types, fields, assignees } = words;
  const choices = {
    add_label: labels,
    set_type: types.map(({ name, description }) => ({ name, description })),
    add_field: fields.map(({ id: _, ...field }) => field),
    add_assignee: assignees,
    close_issue: CLOSE_REASONS,
  };
  const facts = {
    number: issue.number,
    title: issue.title,
    author: issue.user?.login,
    labels: issue.labels,
    type: issue.type?.name,
    assignees: issue.assignees?.map(({ login }) => login),
    fields: issue.issue_field_values?.map(({ issue_field_id, single_select_option, value }) => ({
      name: fields.find(({ id }) => id === issue_field_id)?.name,
      value: single_select_option?.name ?? value,
    })),
    body: shorten(issue.body, MAX_BODY_LENGTH),
    comments: said
      .slice(-MAX_COMMENTS)
      .map(({ user, body }) => ({ author: user?.login, body: shorten(body, MAX_COMMENT_LENGTH) })),
  };
  const view = { choices: asData(choices), issue: asData(facts), number: issue.number };
  return fill(`${language}/triage/issue.md`, view);
}

/** JSON on one line, so that nothing in it can pass for a heading or the end of the block. */
function asData(value: object): string {
  const json = JSON.stringify(value, (_, inner) => inner ?? undefined);
  return fenced(json, "json");
}

const MAX_RATIONALE_LENGTH = 280;

const reply = z.object({ proposals: z.array(z.unknown()) });
const issueNumber = z.preprocess((given) => Number(String(given).replace(/^#/, "")), z.int().positive());
const offered = z.object({
  issue: z.coerce.number().optional(),
  action: z.enum(ISSUE_ACTIONS),
  value: z.union([z.string(), z.number()]),
  field: z.preprocess((name) => name ?? undefined, z.string().optional()),
  duplicate_of: issueNumber.optional().catch(undefined),
  rationale: z.string().trim().min(1),
  // What cannot be understood must wait for a person.
  confidence: z.string().toLowerCase().pipe(z.enum(CONFIDENCES)).optional().catch(undefined),
  suggest: z.boolean().optional().catch(true),
});

/** `dropped` says why each of the others was not kept. */
export type Sifted = { proposals: Proposal[]; dropped: string[] };

/** The reply's list, unchecked. Undefined when there is none. */
export function offersIn(text: string): unknown[] | undefined {
  return reply.safeParse(splitReply(text).data).data?.proposals;
}

/** Keeps what is about this issue, exists in the repository and would change something, up to the cap. */
export function sift(offers: unknown[], issue: Issue, vocabulary: Vocabulary, cap: number): Sifted {
  const kept = new Map<string, Proposal>();
  const dropped: string[] = [];
  for (const offer of offers) {
    const proposal = parseProposal(offer, issue, vocabulary);
    if (typeof proposal === "string") dropped.push(proposal);
    else if (kept.has(changeEffect(proposal).key))
      dropped.push(`"${proposal.value}" repeats or contradicts another.`);
    else if (kept.size === cap) dropped.push(`"${proposal.value}" is over the cap of ${cap} for one issue.`);
    else kept.set(changeEffect(proposal).key, proposal);
  }
  return { proposals: [...kept.values()], dropped: dropped.map(brief) };
}

function parseProposal(offer: unknown, issue: Issue, vocabulary: Vocabulary): Proposal | string {
  const checked = check(offered, offer);
  if (checked.errors) return checked.errors.map(({ message }) => message).join(" ");
  const { issue: about = issue.number, rationale, confidence, suggest, duplicate_of } = checked.value;
  if (about !== issue.number) return `It is about #${about}, which was not asked about.`;

  const change = resolveChange(checked.value, vocabulary);
  if (typeof change === "string") return change;
  if (holds(change, issueFacts(issue))) return `The issue already has "${change.value}".`;
  const duplicateOf =
    change.action === "close_issue" && change.value === "duplicate" ? duplicate_of : undefined;
  if (duplicateOf === issue.number) return "An issue cannot be a duplicate of itself.";
  return { id: newId(), ...change, duplicateOf, rationale: brief(rationale), confidence, suggest };
}

function brief(text: string): string {
  return shorten(oneLine(redactor()(text)), MAX_RATIONALE_LENGTH);
}
