// One pull request by its number, where git finds it, and whether we may add to it.

import * as z from "zod";
import { listRemotes, pushRemote, setting } from "../git/config.ts";
import { FETCH, resolveCommit, runGit } from "../git/git.ts";
import { commitIdSchema, pullRef, repoNameSchema } from "../git/pulls.ts";
import { compact } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { joinParts } from "../platform/text.ts";
import { type GitHub, GitHubError, parseAnswer, unless } from "./api.ts";
import { thisRepository } from "./repository.ts";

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
  const from = fork ? `the fork ${fork}, which you cannot push to` : "a fork that has been deleted";
  const hint = fork ? fix : "Open a pull request of your own.";
  throw new UserError("cannot-push", `${found.html_url} comes from ${from}.`, hint);
}

/** Brings this head of the pull request into the clone, under a ref of ours. */
export function fetchHead(root: string, repo: string, number: number, commit: string): void {
  // GitHub moves refs/pull a moment after a push.
  fetchInto(root, repo, [`refs/pull/${number}/head`, commit], pullRef(number, "head"), commit);
}

const HOSTED = /^((?:(?:https?|ssh|git):\/\/[^/]+\/|[^/]+:\/?))([\w-]+\/[\w.-]+?)(\.git)?\/?$/;

export function isSameName(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

/** The `owner/name` in a remote's URL, on any host. */
export function repoNameIn(url: string): string | undefined {
  return HOSTED.exec(url)?.[2];
}

function remoteNaming(root: string, repo: string): string | undefined {
  const nameAt = (remote: string): string | undefined =>
    repoNameIn(setting(root, `remote.${remote}.url`) ?? "");
  return listRemotes(root).find((remote) => isSameName(nameAt(remote), repo));
}

/** The remote of the repository that gh took this clone to belong to. After a rename, no URL has its name. */
export function findRemote(root: string, repo: string): string {
  const upstream = listRemotes(root).find((name) => name === "upstream");
  return remoteNaming(root, repo) ?? upstream ?? pushRemote(root, "HEAD");
}

/** A remote or a URL for a fork of `repo`, by the protocol that the person uses for `repo` itself. */
export function forkAddress(root: string, repo: string, fork: NonNullable<Pull["head"]["repo"]>): string {
  const remote = findRemote(root, repo);
  const urls = ["pushurl", "url"].map((key) => setting(root, `remote.${remote}.${key}`) ?? "");
  const like = urls.find((url) => HOSTED.test(url))?.replace(HOSTED, `$1${fork.full_name}.git`);
  return remoteNaming(root, fork.full_name) ?? like ?? fork.clone_url;
}

/** Fetches the first of `from` that can be had into `ref`, and moves no other ref. Gives its commit. */
export function fetchInto(root: string, repo: string, from: string[], ref: string, wanted?: string): string {
  const remote = findRemote(root, repo);
  let fault = "";
  for (const source of from) {
    const args = [...FETCH, "--no-prune", "--refmap=", "--", remote, `+${source}:${ref}`];
    const { ok, stderr } = runGit(root, args);
    const commit = ok && resolveCommit(root, ref);
    if (commit && (!wanted || commit === wanted)) return commit;
    fault ||= stderr;
  }
  const hint = `Check that \`git fetch ${remote}\` works, then try again.`;
  throw new UserError("fetch-failed", `${from[0]} could not be fetched from ${remote}: ${fault}`, hint);
}

// Finds, opens and rewords the pull request for a branch that we have pushed.

/** The pushed branch. `repo`, as `owner/name`, is set when it may be in a fork. `into` is the repository to ask. */
type Head = { branch: string; repo?: string; into?: string };
export type Words = Record<"title" | "body", string>;
/** `flags` go to `gh pr create`. */
type NewPull = Head & Words & { base?: string; flags: string[] };

const pullRequest = z.object({
  url: z.url(),
  title: z.string().default(""),
  body: z.string().default(""),
  isDraft: z.boolean(),
  isCrossRepository: z.boolean().default(false),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  headRepository: z.object({ name: z.string() }).nullish(),
});
export type PullRequest = z.infer<typeof pullRequest>;

const organizationFork = z.object({
  full_name: z.string(),
  fork: z.literal(true),
  owner: z.object({ type: z.literal("Organization") }),
});

/** The open pull request from this branch. gh also lists those from a same-named branch of anybody's fork. */
export async function findPullRequest(github: GitHub, head: Head): Promise<PullRequest | undefined> {
  const flags = [`--head=${head.branch}`, "--state=open", `--json=${Object.keys(pullRequest.shape)}`];
  const listed = await github.run(compact(["pr", "list", ...flags, head.into && `--repo=${head.into}`]));
  const [owner = "", name = ""] = head.repo?.split("/") ?? [];
  return parseAnswer(z.array(pullRequest), listed).find((found) => {
    if (!head.repo) return !found.isCrossRepository;
    // An organization can own both the repository and a fork of it. Otherwise the name may be from before a rename.
    const isBeside = isSameName(new URL(found.url).pathname.split("/")[1], owner);
    const hasName = !isBeside || isSameName(found.headRepository?.name || name, name);
    return hasName && isSameName(found.headRepositoryOwner?.login, owner);
  });
}

/** Opens the draft and gives its URL. With `--head`, gh pushes nothing itself. */
export async function createDraft(github: GitHub, draft: NewPull): Promise<string> {
  const { repo, branch, title, body: input, base, into, flags } = draft;
  const found = repo && (await github.get(`repos/${repo}`, z.unknown()).catch(unless(403, 404)));
  const fork = organizationFork.safeParse(found).data?.full_name;
  const url = fork && (await createFromFork(github, fork, draft));
  if (url) return url;
  const head = joinParts([repo?.split("/")[0], branch], ":");
  const words = ["pr", "create", "--draft", `--head=${head}`, `--title=${title}`, "--body-file=-"];
  const args = compact([...words, base && `--base=${base}`, into && `--repo=${into}`, ...flags]);
  // gh reads first, and uses these words for any failure from its write on.
  const mayRepeat = (stderr: string): boolean => !/pull request (create|update) failed/.test(stderr);
  return (await github.run(args, { input, mayRepeat })).trim();
}

/** gh names a pull request's head by its owner. That is not enough for an organization, which can own many forks. */
async function createFromFork(github: GitHub, fork: string, draft: NewPull): Promise<string | undefined> {
  const target = await thisRepository(github, draft.into?.match(/([^/:]+\/[^/:]+?)(\.git)?$/)?.[1]);
  if (isSameName(fork, target.name)) return undefined;
  const { branch, title, body, base = target.defaultBranch } = draft;
  const ends = { base, head: `${fork.split("/")[0]}:${branch}`, head_repo: fork };
  // GitHub does not let maintainers edit an organization's fork.
  const request = { title, body, ...ends, draft: true, maintainer_can_modify: false };
  const answer = await github.write("POST", `repos/${target.name}/pulls`, request).catch((cause) => {
    if (!(cause instanceof GitHubError) || cause.status >= 500) throw cause;
    const page = `https://${target.host}/${target.name}/compare/${base}...${fork.replace("/", ":")}:${branch}`;
    const message = `${branch} is pushed to the organization's fork ${fork}, but no pull request was made. ${cause.message}`;
    throw new UserError("github", message, `Open it yourself at ${page}`, { cause });
  });
  return parseAnswer(z.object({ html_url: z.url() }), answer).html_url;
}

/** Not `gh pr edit`, which in older releases asks for classic projects, and fails now that they are gone. */
export async function reword(github: GitHub, { url }: PullRequest, words: Partial<Words>): Promise<void> {
  const { host, pathname } = new URL(url);
  const path = `repos${pathname.replace(/\/pull\/(\d+)$/, "/pulls/$1")}`;
  if (Object.keys(words).length > 0) await github.write("PATCH", path, words, `--hostname=${host}`);
}
