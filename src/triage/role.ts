import { withFrontmatter } from "../agents/frontmatter.ts";
import type { Comment, Issue } from "../github/issues.ts";
import type { Vocabulary } from "../github/repository.ts";
import { fenced } from "../platform/markdown.ts";
import { fill, type Language } from "../platform/templates.ts";
import { shorten } from "../platform/text.ts";
import { CLOSE_REASONS } from "../queue/issues/resolve.ts";

export const TRIAGER = "issue-triager";

const LONGEST_BODY = 8000;
const LONGEST_COMMENT = 1500;
const MOST_COMMENTS = 10;

/** The agent file. It reads strangers' text, so it has no tool at all: even a file it read could leak. */
export function triagerFile(language: Language, cap: number): string {
  return withFrontmatter({
    data: { name: TRIAGER, description: "Proposes how to file an issue.", tools: [] },
    body: fill(`${language}/triage/role.md`, { agent: TRIAGER, cap }),
  });
}

export function issuePrompt(
  language: Language,
  vocabulary: Vocabulary,
  issue: Issue,
  comments: Comment[],
): string {
  const { labels, types, fields, assignees } = vocabulary;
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
    body: shorten(issue.body, LONGEST_BODY),
    comments: comments
      .slice(-MOST_COMMENTS)
      .map(({ user, body }) => ({ author: user?.login, body: shorten(body, LONGEST_COMMENT) })),
  };
  return fill(`${language}/triage/issue.md`, {
    choices: asData(choices),
    issue: asData(facts),
    number: issue.number,
  });
}

/** JSON on one line, so that nothing in it can pass for a heading or the end of the block. */
function asData(value: object): string {
  return fenced(
    JSON.stringify(value, (_, inner) => inner ?? undefined),
    "json",
  );
}
