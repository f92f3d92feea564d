import { misuse, type Warn } from "../platform/errors.ts";
import { listRemotes, pushRemote, setting } from "./config.ts";
import { FETCH, git, resolveCommit, runGit, tryGit } from "./git.ts";

const USUAL_DEFAULTS = ["main", "master", "trunk", "develop"];

/** A repository's branches at one moment, here and on its remotes. Reading them takes one process, whatever is asked. */
export class Branches {
  readonly remotes: string[];
  /** The branch that is checked out, if it has a commit. */
  readonly current?: string;
  readonly #refs: Map<string, { commit?: string; target?: string }>;

  constructor(private root: string) {
    const format = "--format=%(refname) %(objectname) %(symref) %(HEAD)";
    const lines = git(root, ["for-each-ref", format, "refs/heads", "refs/remotes"]).split("\n");
    const rows = lines.map((line) => line.split(" "));
    this.#refs = new Map(rows.map(([ref = "", commit, target]) => [ref, { commit, target }]));
    this.current = rows.find((row) => row[3] === "*")?.[0]?.replace("refs/heads/", "");
    this.remotes = listRemotes(root);
  }

  tip(ref: string): string | undefined {
    return this.#refs.get(ref)?.commit;
  }

  /** The branch's commit on each remote that has it. */
  remoteTips(branch: string | undefined): string[] {
    return this.remotes.flatMap((remote) => this.tip(`refs/remotes/${remote}/${branch}`) ?? []);
  }

  namesUnder(prefix: string): string[] {
    const refs = [...this.#refs.keys()].filter((ref) => ref.startsWith(prefix));
    return refs.map((ref) => ref.slice(prefix.length)).filter((name) => name !== "HEAD");
  }

  /** As far as can be told with no network. Approval asks the remote itself. */
  get default(): string | undefined {
    const prefix = `refs/remotes/${this.remotes.includes("origin") ? "origin" : this.remotes[0]}/`;
    const head = this.#refs.get(`${prefix}HEAD`)?.target;
    if (head) return head.slice(prefix.length);
    // Only a clone sets the remote's HEAD.
    const usual = [...USUAL_DEFAULTS, setting(this.root, "init.defaultbranch")];
    const among = (names: string[]): string | undefined =>
      usual.find((name) => name && names.includes(name)) ?? (names.length === 1 ? names[0] : undefined);
    return among(this.namesUnder(prefix)) ?? among(this.namesUnder("refs/heads/"));
  }

  /** The base as last seen on the remote, since commits that are only on the local one get published too. */
  baseCommit(branch: string, base = this.default): string | undefined {
    const own = this.remotes.length > 0 && this.tip(`refs/remotes/${pushRemote(this.root, branch)}/${base}`);
    return own || (this.remoteTips(base)[0] ?? this.tip(`refs/heads/${base}`));
  }
}

export function isAncestor(root: string, ancestor: string, commit: string): boolean {
  return tryGit(root, ["merge-base", "--is-ancestor", ancestor, commit]) !== undefined;
}

export function currentBranch(root: string): string | undefined {
  return /^refs\/heads\/(.+)/.exec(currentRef(root))?.[1];
}

export function currentRef(root: string): string {
  return tryGit(root, ["symbolic-ref", "--quiet", "HEAD"]) ?? "HEAD";
}

/** The branches that some work tree has checked out, with its path. */
export function checkedOutBranches(root: string): Map<string, string> {
  const listed = git(root, ["worktree", "list", "--porcelain"]);
  const entries = listed.matchAll(/^worktree (.*)\nHEAD \w+\nbranch refs\/heads\/(.*)$/gm);
  return new Map([...entries].map(([, path = "", branch = ""]) => [branch, path]));
}

/** The branches that hold the commit, here and on remotes. */
export function branchesWith(root: string, commit: string): string[] {
  const args = ["for-each-ref", "--format=%(refname)", `--contains=${commit}`, "refs/heads", "refs/remotes"];
  return (tryGit(root, args) ?? "").split("\n").flatMap((ref) => ref.replace("refs/heads/", "") || []);
}

// Finds the commit that a change starts from, or is compared with.

/** `--base`: a branch here or on a remote, a tag or a commit. Only a `branch` can be a draft's target. */
export function resolveBase(root: string, given: string): { commit: string; branch?: string } {
  const branches = new Branches(root);
  const tracked = branches.tip(`refs/remotes/${given}`);
  const remote = tracked && branches.remotes.find((name) => given.startsWith(`${name}/`));
  const tip = remote ? tracked : (branches.tip(`refs/heads/${given}`) ?? branches.remoteTips(given)[0]);
  const branch = remote ? given.slice(remote.length + 1) : given;
  if (tip && branch !== "HEAD" && !branch.includes("@")) return { commit: tip, branch };
  const commit = resolveCommit(root, given);
  if (commit) return { commit };
  throw misuse(`--base ${given} names no branch, tag or commit.`, "Check the name, or run `git fetch`.");
}

/** With no `--base`, a draft targets the branch that the person is on, if the remote has it. Undefined is the default branch. */
export function impliedBase(root: string): string | undefined {
  const branches = new Branches(root);
  const branch = branches.current;
  const upstream = setting(root, `branch.${branch}.merge`)?.replace("refs/heads/", "");
  const base = [branch, upstream].find((name) => name && branches.remoteTips(name).length > 0);
  return base === branches.default ? undefined : base;
}

/** How many commits of `tip` the other revisions lack. */
export function countCommits(root: string, tip: string, ...not: string[]): number {
  return Number(tryGit(root, ["rev-list", "--count", tip, "--not", ...not, "--"]) ?? 0);
}

export function findMergeBase(root: string, ...commits: string[]): string | undefined {
  return tryGit(root, ["merge-base", ...commits]);
}

/** The commit of the base branch that `tip` builds on, if that is later than `old`. */
export function newerBase(root: string, tip: string, old: string, name?: string): string | undefined {
  const branches = new Branches(root);
  const branch = name ?? branches.default;
  const tips = [branches.tip(`refs/heads/${branch}`) ?? [], branches.remoteTips(branch)].flat();
  const base = tips.length > 0 && findMergeBase(root, tip, ...tips);
  return base && base !== old && isAncestor(root, old, base) ? base : undefined;
}

export type NamedCommit = { name: string; commit: string };

/** Fetches a branch, or the default one, and gives the remote's commit, unless the local branch is ahead of it. */
export function currentTip(root: string, warn: Warn, name?: string): NamedCommit | undefined {
  const branches = new Branches(root);
  const branch = name ?? branches.default;
  if (branch === undefined) return undefined;
  const remotes = [setting(root, `branch.${branch}.remote`), "origin", ...branches.remotes];
  const remote = remotes.find((each) => branches.tip(`refs/remotes/${each}/${branch}`));
  const tracking = `refs/remotes/${remote}/${branch}`;
  if (remote) {
    const { ok, stderr } = runGit(root, [...FETCH, "--", remote, `+refs/heads/${branch}:${tracking}`]);
    if (!ok) warn(`${remote}/${branch} could not be fetched, so it is used as last seen: ${stderr}`);
  }
  const [local, theirs] = [branches.tip(`refs/heads/${branch}`), remote && resolveCommit(root, tracking)];
  if (local && (!theirs || isAncestor(root, theirs, local))) return { name: branch, commit: local };
  return theirs ? { name: `${remote}/${branch}`, commit: theirs } : undefined;
}

/** HEAD's commit, if there is one yet, and its branch's ref, or `HEAD` for none. */
export type Head = { head?: string; headRef: string };

export function readHead(root: string): Head {
  const args = ["rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--"];
  const [head, ref] = tryGit(root, args)?.split("\n") ?? [];
  return { head, headRef: ref ?? currentRef(root) };
}
