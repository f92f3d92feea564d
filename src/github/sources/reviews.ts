// What a pull request's reviewers still ask for. Only GraphQL tells whether a thread is resolved.
import * as z from "zod";
import type { Material } from "../../engine/journal/events.ts";
import type { GitHub } from "../api.ts";
import { type Comment, listComments, review } from "../issues.ts";
import type { Reference } from "./reference.ts";

const PAGE_INFO = "pageInfo { hasNextPage endCursor }";
const COMMENTS = `nodes { body state diffHunk author { __typename login } } ${PAGE_INFO}`;
const THREADS = `query ReviewThreads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 50, after: $after) {
      nodes {
        id isResolved isOutdated path diffSide line startLine originalLine originalStartLine
        comments(first: 50) { ${COMMENTS} }
      }
      ${PAGE_INFO}
    }
  } }
}`;
const MORE_COMMENTS = `query ReviewThreadComments($id: ID!, $after: String) {
  node(id: $id) { ... on PullRequestReviewThread { comments(first: 100, after: $after) { ${COMMENTS} } } }
}`;
const HUNK_LINES = 6;
const INSIDERS = ["OWNER", "MEMBER", "COLLABORATOR"];

type Page<Node> = { nodes: (Node | null)[]; pageInfo: { hasNextPage: boolean; endCursor?: string | null } };

function pageSchema<Node>(node: z.ZodType<Node>): z.ZodType<Page<Node>> {
  const pageInfo = z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullish() });
  return z.object({ nodes: z.array(node.nullable()), pageInfo });
}

const comment = z.object({
  body: z.string(),
  state: z.string().optional(),
  diffHunk: z.string().default(""),
  author: z.object({ __typename: z.string().optional(), login: z.string() }).nullish(),
});
const line = z.int().nullish();
const thread = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  diffSide: z.string().nullish(),
  line,
  startLine: line,
  originalLine: line,
  originalStartLine: line,
  comments: pageSchema(comment),
});
const threadsAnswer = z
  .object({ repository: z.object({ pullRequest: z.object({ reviewThreads: pageSchema(thread) }) }) })
  .transform(({ repository }) => repository.pullRequest.reviewThreads);
const commentsAnswer = z.object({ node: z.object({ comments: pageSchema(comment) }) });

type Thread = z.infer<typeof thread>;
type ThreadComment = z.infer<typeof comment>;

/**
 * What reviewers have written, less those who have approved since, and then the conversation. A plain comment counts,
 * since GitHub does not let the person who opened a pull request ask for changes to it.
 */
export async function reviewsAndComments(on: Reference, opener = ""): Promise<Material[]> {
  const { github, repo, number, authors } = on;
  // Not every bot and passer-by. Somebody who works from a fork is not told who has write access.
  const counts = async ({ user, author_association: tie = "" }: Comment): Promise<boolean> =>
    (user && user.login === opener) || INSIDERS.includes(tie) || authors.hasAccess(user?.login);
  const reviews = await github.all(`repos/${repo}/pulls/${number}/reviews`, review);
  const material = [];
  for (const [index, found] of reviews.entries()) {
    const { user, state, body } = found;
    const isMet = reviews
      .slice(index)
      .some((later) => later.state === "APPROVED" && user && later.user?.login === user.login);
    if (isMet || !body.trim()) continue;
    if (state === "CHANGES_REQUESTED")
      material.push(await authors.signed("a review that asks for changes", user?.login, body));
    else if (state === "COMMENTED" && (await counts(found)))
      material.push(await authors.signed("a review", user?.login, body));
  }
  for (const found of await listComments(github, repo, { number }))
    if (await counts(found)) material.push(await authors.signed("a comment", found.user?.login, found.body));
  return material;
}

/** Each comment of each unresolved thread, with its file and line. */
export async function openThreads({ github, repo, number, authors }: Reference): Promise<Material[]> {
  const [owner, name] = repo.split("/");
  const page = (after?: string): Promise<Page<Thread>> =>
    github.query(THREADS, { owner, name, number, after }, threadsAnswer);
  const material = [];
  for (const found of await whole(await page(), page)) {
    if (found.isResolved) continue;
    for (const [index, { author, body, diffHunk }] of (await commentsIn(github, found)).entries()) {
      const what = `${index === 0 ? "an unresolved review comment" : "a reply"} on ${threadPlace(found)}`;
      // The code has moved on, so the line's number no longer finds what was meant.
      const code = index === 0 && found.isOutdated && diffHunk.split("\n").slice(-HUNK_LINES).join("\n");
      // Here a bot has no suffix, and could pass for the person of that name.
      const login = author?.__typename === "Bot" ? `${author.login}[bot]` : author?.login;
      material.push(await authors.signed(what, login, code ? `${code}\n\n${body}` : body));
    }
  }
  return material;
}

async function commentsIn(github: GitHub, { id, comments }: Thread): Promise<ThreadComment[]> {
  const page = async (after: string): Promise<Page<ThreadComment>> =>
    (await github.query(MORE_COMMENTS, { id, after }, commentsAnswer)).node.comments;
  // A review that the person has not submitted yet is shown to them alone.
  return (await whole(comments, page)).filter(({ state }) => state !== "PENDING");
}

async function whole<Node>(first: Page<Node>, next: (after: string) => Promise<Page<Node>>): Promise<Node[]> {
  const { hasNextPage, endCursor } = first.pageInfo;
  const rest = hasNextPage && endCursor ? await whole(await next(endCursor), next) : [];
  return [...first.nodes.filter((node) => node !== null), ...rest];
}

function threadPlace(found: Thread): string {
  const [start, end] = found.line
    ? [found.startLine, found.line]
    : [found.originalStartLine, found.originalLine];
  if (!end) return found.path;
  const place = `${found.path}:${start && start !== end ? `${start}-` : ""}${end}`;
  if (!found.line) return `${place} of an earlier commit`;
  return found.diffSide === "LEFT" ? `${place} of the base` : place;
}
