import type { Repo } from "../../git/repo.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { OUTCOME_MARK } from "../../platform/places.ts";
import { oneLine } from "../../platform/text.ts";
import { commentsOf, getIssue } from "../issues.ts";
import { Authors, type Material } from "./material.ts";
import { resolveReference, type SourceOptions } from "./reference.ts";

export interface IssueSource {
  number: number;
  url: string;
  title: string;
  /** For a draft's `closes`. */
  closes: string;
  /** Only a pull request into this branch closes it. */
  defaultBranch: string;
  /** The title and body, then each comment, oldest first. */
  material: Material[];
  needsPerson?: string;
}

/** An open issue of this repository, as the start of a run. */
export async function readIssue(
  { root }: Repo,
  given: string,
  options: SourceOptions & { writersOnly?: boolean } = {},
): Promise<IssueSource> {
  const { github, repo, number, defaultBranch } = await resolveReference(root, given, "an issue", options);
  const issue = await getIssue(github, repo, number);
  if (!issue) {
    throw new UserError({
      code: "no-issue",
      message: `${repo} has no issue #${number}. It may have been deleted or transferred.`,
      hint: "See the open ones with `gh issue list`.",
    });
  }
  if (issue.pull_request) {
    throw misuse(`#${number} is a pull request, not an issue.`, `To work on it, use --on-pr ${number}.`);
  }
  if (issue.state !== "open") {
    throw new UserError({
      code: "closed",
      message: `Issue #${number} is closed.`,
      hint: `Reopen it with \`gh issue reopen ${number}\`, or give the request in your own words.`,
    });
  }

  const authors = new Authors(github, repo);
  if (options.writersOnly && !(await authors.hasAccess(issue.user?.login))) {
    throw new UserError({
      code: "untrusted",
      message: `The author of issue #${number} has no write access.`,
      hint: "Read it, then leave out --writers-only or give the request in your own words.",
    });
  }
  const material = [
    await authors.signed(`issue #${number}`, issue.user?.login, `${issue.title}\n\n${issue.body}`),
  ];
  for (const { user, body } of await commentsOf(github, repo, issue)) {
    if (body.startsWith(OUTCOME_MARK)) continue;
    if (options.writersOnly && !(await authors.hasAccess(user?.login))) continue;
    material.push(await authors.signed(`a comment on #${number}`, user?.login, body));
  }
  return {
    number,
    url: issue.html_url ?? `${repo}#${number}`,
    title: oneLine(issue.title),
    closes: `#${number}`,
    defaultBranch,
    material,
    needsPerson: authors.needsPerson(`Issue #${number}`),
  };
}
