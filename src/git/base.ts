import { misuse } from "../platform/errors.ts";
import { Branches, currentBranch, defaultBranchOf, isAncestor, remotesOf } from "./branches.ts";
import { askGit, commitOf } from "./git.ts";

export interface Base {
  /** Where a worktree starts, and what a review compares with. */
  commit: string;
  /** What a draft targets. Absent for a tag or a commit. */
  branch?: string;
}

/** `--base`: a branch here or on a remote, a tag or a commit. */
export function resolveBase(root: string, given: string): Base {
  const remotes = remotesOf(root);
  const remote = remotes.find(
    (name) => given.startsWith(`${name}/`) && commitOf(root, `refs/remotes/${given}`),
  );
  const refs = remote
    ? [`refs/remotes/${given}`]
    : [`refs/heads/${given}`, ...remotes.map((name) => `refs/remotes/${name}/${given}`)];
  const tip = refs.map((ref) => commitOf(root, ref)).find(Boolean);
  const name = remote ? given.slice(remote.length + 1) : given;
  if (tip && name !== "HEAD" && !/[~^@]/.test(name)) return { commit: tip, branch: name };
  const commit = commitOf(root, given);
  if (commit) return { commit };
  throw misuse(
    `--base ${given} names no branch, tag or commit.`,
    "Check the name, or run `git fetch` first.",
  );
}

/** With no `--base`, a draft targets the branch that the person is on, if the remote has it. Undefined is the default branch. */
export function impliedBase(root: string): string | undefined {
  const branch = currentBranch(root);
  if (!branch) return undefined;
  const branches = new Branches(root);
  const upstream = branches.setting(`branch.${branch}.merge`)?.replace("refs/heads/", "");
  const base = branches.isOnRemote(branch) ? branch : upstream;
  return base && base !== branches.default && branches.isOnRemote(base) ? base : undefined;
}

/** How far a local branch is behind its upstream, as last fetched. Undefined if it is not. */
export function lagOf(
  root: string,
  name: string,
): { branch: string; upstream: string; commits: number } | undefined {
  const ends = [name, `${name}@{upstream}`];
  const commits = Number(
    askGit(root, ["rev-list", "--count", "--end-of-options", ends.join(".."), "--"]) ?? 0,
  );
  const [branch, upstream] =
    commits > 0 ? (askGit(root, ["rev-parse", "--abbrev-ref", ...ends]) ?? "").split("\n") : [];
  return branch && upstream ? { branch, upstream, commits } : undefined;
}

export function mergeBaseOf(root: string, commit: string): string {
  return askGit(root, ["merge-base", commit, "HEAD"]) ?? commit;
}

/** The commit of the base branch that `tip` builds on, if that is later than `old`. */
export function newerBase(
  root: string,
  tip: string,
  old: string,
  branch = defaultBranchOf(root),
): string | undefined {
  const refs = [
    `refs/heads/${branch}`,
    ...remotesOf(root).map((remote) => `refs/remotes/${remote}/${branch}`),
  ];
  const tips = refs.flatMap((ref) => commitOf(root, ref) ?? []);
  const base = tips.length > 0 ? askGit(root, ["merge-base", tip, ...tips]) : undefined;
  return base && base !== old && isAncestor(root, old, base) ? base : undefined;
}

/** How many commits under `commit` are on a remote, but not on `base` there. They are another branch's. */
export function countForeignCommits(root: string, commit: string, base: string): number {
  const countWithout = (refs: string): number =>
    Number(askGit(root, ["rev-list", "--count", commit, "--not", refs, "--"]) ?? 0);
  const ahead = countWithout(`--remotes=*/${base}`);
  return ahead > 0 && new Branches(root).isOnRemote(base) ? ahead - countWithout("--remotes") : 0;
}
