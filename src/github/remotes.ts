// Where git finds a repository that GitHub's API names.
import { pushRemoteOf, remotesOf, setting } from "../git/branches.ts";
import { commitOf, runGit } from "../git/git.ts";
import { UserError } from "../platform/errors.ts";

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
  return remotesOf(root).find((remote) => isSameName(nameAt(remote), repo));
}

/** The remote of the repository that gh took this clone to belong to. After a rename, no URL has its name. */
export function remoteOf(root: string, repo: string): string {
  return (
    remoteNaming(root, repo) ??
    remotesOf(root).find((name) => name === "upstream") ??
    pushRemoteOf(root, "HEAD")
  );
}

/** A remote or a URL for a fork of `repo`, by the protocol that the person uses for `repo` itself. */
export function forkAddress(
  root: string,
  repo: string,
  fork: { full_name: string; clone_url: string },
): string {
  const remote = remoteOf(root, repo);
  const urls = ["pushurl", "url"].map((key) => setting(root, `remote.${remote}.${key}`) ?? "");
  const like = urls.find((url) => HOSTED.test(url))?.replace(HOSTED, `$1${fork.full_name}.git`);
  return remoteNaming(root, fork.full_name) ?? like ?? fork.clone_url;
}

/** Fetches the first of `sources` that can be had into `ref`, and moves no other ref. Gives its commit. */
export function fetchInto(
  root: string,
  remote: string,
  sources: string[],
  ref: string,
  wanted?: string,
): string {
  const onlyThat = [
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-recurse-submodules",
    "--refmap=",
  ];
  let fault = "";
  for (const source of sources) {
    const { ok, stderr } = runGit(root, ["fetch", "--quiet", ...onlyThat, "--", remote, `+${source}:${ref}`]);
    const commit = ok && commitOf(root, ref);
    if (commit && (!wanted || commit === wanted)) return commit;
    fault ||= stderr;
  }
  throw new UserError({
    code: "fetch-failed",
    message: `${sources[0]} could not be fetched from ${remote}: ${fault}`,
    hint: `Check that \`git fetch ${remote}\` works, then try again.`,
  });
}
