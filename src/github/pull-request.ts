// One pull request by its number, and whether we may add to it.
import * as z from "zod";
import { pullRef } from "../git/pull-refs.ts";
import { commitIdSchema, repoNameSchema } from "../git/pull-target.ts";
import { UserError } from "../platform/errors.ts";
import { type GitHub, unless } from "./api.ts";
import { fetchInto, isSameName, remoteOf } from "./remotes.ts";

const pull = z.object({
  number: z.int(),
  html_url: z.url(),
  title: z.string(),
  body: z.string().nullish(),
  state: z.string(),
  merged: z.boolean().default(false),
  draft: z.boolean().default(false),
  maintainer_can_modify: z.boolean().default(false),
  user: z.object({ login: z.string() }).nullish(),
  head: z.object({
    ref: z.string(),
    sha: commitIdSchema,
    /** Null when the fork has been deleted. */
    repo: z.object({ full_name: repoNameSchema, clone_url: z.string().default("") }).nullish(),
  }),
  base: z.object({ ref: z.string() }),
});
const access = z.object({ permissions: z.object({ push: z.boolean() }).optional() });

export type Pull = z.infer<typeof pull>;

export function getPull(github: GitHub, repo: string, number: number): Promise<Pull | undefined> {
  return github.get(`repos/${repo}/pulls/${number}`, pull).catch(unless(404, 410));
}

export function whyClosed({ html_url, state, merged }: Pull): string | undefined {
  return state === "open" ? undefined : `${html_url} is ${merged ? "merged" : "closed"}.`;
}

export function isFromFork(repo: string, { head }: Pull): boolean {
  return !isSameName(head.repo?.full_name, repo);
}

/** A fork takes a push from its own writers, and from the repository's if the author allows it. */
export async function requirePushable(github: GitHub, repo: string, found: Pull): Promise<void> {
  if (!isFromFork(repo, found)) return;
  const fork = found.head.repo?.full_name;
  const mayPushTo = async (name: string): Promise<boolean> =>
    (await github.get(`repos/${name}`, access).catch(unless(403, 404)))?.permissions?.push === true;
  if (fork && ((found.maintainer_can_modify && (await mayPushTo(repo))) || (await mayPushTo(fork)))) return;
  const fix = found.maintainer_can_modify
    ? `You need write access to ${repo}. Check \`gh auth status\`.`
    : "Ask its author to allow edits by maintainers, or open a pull request of your own.";
  throw new UserError({
    code: "cannot-push",
    message: `${found.html_url} comes from ${fork ? `the fork ${fork}, which you cannot push to` : "a fork that has been deleted"}.`,
    hint: fork ? fix : "Open a pull request of your own.",
  });
}

/** Brings this head of the pull request into the clone, under a ref of ours. */
export function fetchHead(root: string, repo: string, number: number, commit: string): void {
  // GitHub moves refs/pull a moment after a push.
  fetchInto(
    root,
    remoteOf(root, repo),
    [`refs/pull/${number}/head`, commit],
    pullRef(number, "head"),
    commit,
  );
}
