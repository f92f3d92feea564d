import { UserError } from "../platform/errors.ts";
import { askGit, commitOf, git } from "./git.ts";

const USUAL_DEFAULTS = ["main", "master", "trunk", "develop"];

export function remotesOf(root: string): string[] {
  return git(root, ["remote"]).split("\n").filter(Boolean);
}

/** The remote that `git push` would choose for the branch. */
export function pushRemoteOf(root: string, branch: string): string {
  const remotes = remotesOf(root);
  const configured = [`branch.${branch}.pushRemote`, "remote.pushDefault"].map((key) => setting(root, key));
  // Not the branch's upstream first: a branch begun from upstream/main still belongs in the fork.
  const candidates = [...configured, "origin", setting(root, `branch.${branch}.remote`), ...remotes];
  const remote = candidates.find((name) => name && remotes.includes(name));
  if (remote) return remote;
  throw new UserError({
    code: "no-remote",
    message: "This repository has no remote to publish to.",
    hint: "Add one with `git remote add origin <url>`.",
  });
}

/** As far as can be told with no network. Approval asks the remote itself. */
export function defaultBranchOf(root: string): string | undefined {
  const remotes = remotesOf(root);
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  const head = askGit(root, ["symbolic-ref", "--quiet", `refs/remotes/${remote}/HEAD`]);
  if (head && commitOf(root, head)) return head.slice(`refs/remotes/${remote}/`.length);

  // Only a clone sets the remote's HEAD.
  const usual = [...USUAL_DEFAULTS, setting(root, "init.defaultBranch")];
  const among = (names: string[]): string | undefined =>
    usual.find((name) => name && names.includes(name)) ?? (names.length === 1 ? names[0] : undefined);
  return among(branchesUnder(root, `refs/remotes/${remote}/`)) ?? among(branchesUnder(root, "refs/heads/"));
}

/** The base as last seen on the remote, since commits that are only on the local one get published too. */
export function baseCommitOf(root: string, branch: string, base = defaultBranchOf(root)): string | undefined {
  if (base === undefined) return undefined;
  const remotes = remotesOf(root).length > 0 ? [pushRemoteOf(root, branch), ...remotesOf(root)] : [];
  const refs = [...remotes.map((remote) => `refs/remotes/${remote}/${base}`), `refs/heads/${base}`];
  return refs.map((ref) => commitOf(root, ref)).find(Boolean);
}

export function isAncestor(root: string, ancestor: string, commit: string): boolean {
  return askGit(root, ["merge-base", "--is-ancestor", ancestor, commit]) !== undefined;
}

export function currentBranch(root: string): string | undefined {
  return askGit(root, ["symbolic-ref", "--quiet", "HEAD"])?.replace("refs/heads/", "");
}

export function setting(root: string, key: string): string | undefined {
  return askGit(root, ["config", "--get", key]);
}

export function currentRef(root: string): string {
  return askGit(root, ["symbolic-ref", "--quiet", "HEAD"]) ?? "HEAD";
}

/** What HEAD stands on. `ref` is "HEAD" on no branch, and `commit` is absent before the first one. */
export function headOf(root: string): { ref: string; commit?: string } {
  return { ref: currentRef(root), commit: commitOf(root, "HEAD") };
}

/** The branches that some work tree has checked out, with its path. */
export function checkedOutBranches(root: string): Map<string, string> {
  const listed = git(root, ["worktree", "list", "--porcelain"]).matchAll(
    /^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/(.*)$/gm,
  );
  return new Map([...listed].map(([, path = "", branch = ""]) => [branch, path]));
}

/** The branches that hold the commit, here and on remotes. */
export function branchesWith(root: string, commit: string): string[] {
  const args = ["for-each-ref", "--format=%(refname)", `--contains=${commit}`, "refs/heads", "refs/remotes"];
  return (askGit(root, args) ?? "").split("\n").flatMap((ref) => ref.replace("refs/heads/", "") || []);
}

export function branchesUnder(root: string, prefix: string): string[] {
  const refs = git(root, ["for-each-ref", "--format=%(refname)", prefix]).split("\n");
  return refs.map((ref) => ref.slice(prefix.length)).filter((name) => name && name !== "HEAD");
}
