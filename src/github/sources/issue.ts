import type { Repo } from "../../git/repo.ts";
import { misuse, UserError } from "../../platform/errors.ts";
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
  /** The title and body, then each comment, oldest first. */
  material: Material[];
  needsPerson?: string;
}

/** An open issue of this repository, as the start of a run. */
export async function readIssue(
  { root }: Repo,
  given: string,
  options: SourceOptions = {},
): Promise<IssueSource> {
  const { github, repo, number } = await resolveReference(root, given, "an issue", options);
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
  const material = [
    await authors.signed(`issue #${number}`, issue.user?.login, `${issue.title}\n\n${issue.body}`),
  ];
  for (const { user, body } of await commentsOf(github, repo, issue)) {
    material.push(await authors.signed(`a comment on #${number}`, user?.login, body));
  }
  return {
    number,
    url: issue.html_url ?? `${repo}#${number}`,
    title: oneLine(issue.title),
    closes: `#${number}`,
    material,
    needsPerson: authors.needsPerson(`Issue #${number}`),
  };
}
