import type { Material } from "../../engine/journal/events.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { OUTCOME_MARK } from "../../platform/paths.ts";
import { oneLine } from "../../platform/text.ts";
import { getIssue, listComments } from "../issues.ts";
import { resolveReference } from "./reference.ts";

export interface IssueSource {
  number: number;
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
export async function readIssue(root: string, given: string, writersOnly = false): Promise<IssueSource> {
  const { github, repo, number, defaultBranch, authors } = await resolveReference(root, given, "an issue");
  const issue = await getIssue(github, repo, number);
  const gone = `${repo} has no issue #${number}. It may have been deleted or transferred.`;
  if (!issue) throw new UserError("no-issue", gone, "See the open ones with `gh issue list`.");
  if (issue.pull_request)
    throw misuse(`#${number} is a pull request, not an issue.`, `To work on it, use --on-pr ${number}.`);
  const reopen = `Reopen it with \`gh issue reopen ${number}\`, or give the request in your own words.`;
  if (issue.state !== "open") throw new UserError("closed", `Issue #${number} is closed.`, reopen);

  const hint = "Read it, then leave out --writers-only or give the request in your own words.";
  if (writersOnly && !(await authors.hasAccess(issue.user?.login)))
    throw new UserError("untrusted", `The author of issue #${number} has no write access.`, hint);

  const text = `${issue.title}\n\n${issue.body}`;
  const material = [await authors.signed(`issue #${number}`, issue.user?.login, text)];
  for (const { user, body } of await listComments(github, repo, issue)) {
    if (body.startsWith(OUTCOME_MARK)) continue;
    if (writersOnly && !(await authors.hasAccess(user?.login))) continue;
    material.push(await authors.signed(`a comment on #${number}`, user?.login, body));
  }
  const needsPerson = authors.needsPerson(`Issue #${number}`);
  return { number, title: oneLine(issue.title), closes: `#${number}`, defaultBranch, material, needsPerson };
}

const IMAGE =
  /\[?!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])(?:\]\([^)]*\))?|<(?:img|video)\b[^>]*>|^[ \t]*https:\/\/(?:\S+\/user-attachments\/assets\/\S+|\S+\.(?:png|jpe?g|gif|webp|mp4|mov)(?:\?\S*)?)[ \t]*$/gim;
// What an issue form or a template leaves when nothing is typed into it.
const SCAFFOLD =
  /<!--[\s\S]*?-->|^ {0,3}#{1,6} .*|^\*\*.*\*\*:?\s*$|_No response_|^\s*[-*] \[[ x]\].*|^\[.*\]: \S+|<\/?\w[^>]*>/gim;

/** Whether an issue has images, and whether they are all that it has below its title. */
export function imagesIn([issue, ...comments]: readonly Material[]): "none" | "some" | "only" {
  const body = issue?.text.replace(/^.*/, "") ?? "";
  const text = [body, ...comments.map(({ text }) => text)].join("\n");
  const rest = text.replace(IMAGE, "");
  if (rest === text) return "none";
  const words = rest
    .replace(SCAFFOLD, "")
    .replace(/\b(see|the|this|attached|screenshots?|images?|above|below)\b/gi, "");
  return /[\p{L}\p{N}]/u.test(words) ? "some" : "only";
}
