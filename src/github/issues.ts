import * as z from "zod";
import { type GitHub, unless } from "./api.ts";

export const user = z.object({ login: z.string() });
const text = z.preprocess((value) => value ?? "", z.string());

const fieldValue = z.object({
  issue_field_id: z.int(),
  value: z.union([z.string(), z.number()]).nullish().catch(undefined),
  single_select_option: z.object({ name: z.string() }).nullish(),
});

const issue = z.object({
  id: z.number().optional(),
  number: z.int(),
  html_url: z.string().optional(),
  title: z.string(),
  body: text,
  state: z.string(),
  /** Null when the account is gone. */
  user: user.nullish(),
  labels: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])),
  assignees: z.array(user).nullish(),
  type: z.object({ name: z.string() }).nullish(),
  issue_field_values: z.array(fieldValue).nullish(),
  comments: z.int().default(0),
  /** GitHub lists pull requests as issues, and marks them with this. */
  pull_request: z.unknown().optional(),
});

const comment = z.object({ user: user.nullish(), body: text, author_association: z.string().optional() });
/** A review of a pull request. */
export const review = comment.extend({ state: z.string() });
const event = z.object({ event: z.string(), label: z.object({ name: z.string() }).nullish() });

export type Issue = z.infer<typeof issue>;
export type Comment = z.infer<typeof comment>;

export function issuePath(repo: string, number: number): string {
  return `repos/${repo}/issues/${number}`;
}

/** Undefined when it never was, is deleted, or was transferred. */
export async function getIssue(github: GitHub, repo: string, number: number): Promise<Issue | undefined> {
  const found = await github.get(issuePath(repo, number), issue).catch(unless(404, 410));
  // gh follows a transfer's redirect to the other repository. The name would not tell: a rename redirects too.
  return found?.number === number ? found : undefined;
}

/** Newest first, and no pull requests. */
export async function* listIssues(github: GitHub, repo: string, query: IssueQuery): AsyncGenerator<Issue> {
  for await (const found of github.list(`repos/${repo}/issues?${new URLSearchParams(query)}`, issue))
    if (!found.pull_request) yield found;
}

export async function listComments(github: GitHub, repo: string, on: Commented): Promise<Comment[]> {
  const { number, comments } = on;
  return comments === 0 ? [] : github.all(`${issuePath(repo, number)}/comments`, comment);
}

/** Every label that anybody has ever taken off the issue, in lower case. */
export async function removedLabels(github: GitHub, repo: string, number: number): Promise<string[]> {
  const events = (await github.all(`${issuePath(repo, number)}/events`, event).catch(unless(404))) ?? [];
  return events.flatMap(({ event, label }) => (event === "unlabeled" && label?.name.toLowerCase()) || []);
}

type IssueQuery = { state: "open" | "all"; since?: string };
type Commented = { number: number; comments?: number };
