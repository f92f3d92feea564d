import { UserError } from "../platform/errors.ts";
import { settingsOf } from "./config.ts";
import { askGit, commitOf, git } from "./git.ts";

const USUAL_DEFAULTS = ["main", "master", "trunk", "develop"];

/** A repository's remotes and branches at one moment. Reading them takes two processes at most, whatever is asked. */
export class Branches {
  readonly #root: string;
  #settings?: Map<string, string>;
  #refs?: Map<string, { commit: string; target: string }>;

  constructor(root: string) {
    this.#root = root;
  }

  get remotes(): string[] {
    const names = [...this.#config().keys()].flatMap((key) => /^remote\.(.+)\.[^.]+$/.exec(key)?.[1] ?? []);
    return [...new Set(names)].sort();
  }

  /** The key's section and name are in lower case. */
  setting(key: string): string | undefined {
    return this.#config().get(key);
  }

  tip(ref: string): string | undefined {
    return this.#tips().get(ref)?.commit;
  }

  isOnRemote(branch: string): boolean {
    return this.remotes.some((remote) => this.tip(`refs/remotes/${remote}/${branch}`));
  }

  namesUnder(prefix: string): string[] {
    const refs = [...this.#tips().keys()].filter((ref) => ref.startsWith(prefix));
    return refs.map((ref) => ref.slice(prefix.length)).filter((name) => name !== "HEAD");
  }

  /** The remote that `git push` would choose for the branch. */
  pushRemote(branch: string): string {
    const { remotes } = this;
    const configured = [`branch.${branch}.pushremote`, "remote.pushdefault"].map((key) => this.setting(key));
    // Not the branch's upstream first: a branch begun from upstream/main still belongs in the fork.
    const candidates = [...configured, "origin", this.setting(`branch.${branch}.remote`), ...remotes];
    const remote = candidates.find((name) => name && remotes.includes(name));
    if (remote) return remote;
    throw new UserError({
      code: "no-remote",
      message: "This repository has no remote to publish to.",
      hint: "Add one with `git remote add origin <url>`.",
    });
  }

  /** As far as can be told with no network. Approval asks the remote itself. */
  get default(): string | undefined {
    const prefix = `refs/remotes/${this.remotes.includes("origin") ? "origin" : this.remotes[0]}/`;
    const head = this.#tips().get(`${prefix}HEAD`)?.target;
    if (head) return head.slice(prefix.length);

    // Only a clone sets the remote's HEAD.
    const usual = [...USUAL_DEFAULTS, this.setting("init.defaultbranch")];
    const among = (names: string[]): string | undefined =>
      usual.find((name) => name && names.includes(name)) ?? (names.length === 1 ? names[0] : undefined);
    return among(this.namesUnder(prefix)) ?? among(this.namesUnder("refs/heads/"));
  }

  /** The base as last seen on the remote, since commits that are only on the local one get published too. */
  baseCommit(branch: string, base = this.default): string | undefined {
    if (base === undefined) return undefined;
    const remotes = this.remotes.length > 0 ? [this.pushRemote(branch), ...this.remotes] : [];
    const refs = [...remotes.map((remote) => `refs/remotes/${remote}/${base}`), `refs/heads/${base}`];
    return refs.map((ref) => this.tip(ref)).find(Boolean);
  }

  #config(): Map<string, string> {
    this.#settings ??= new Map(settingsOf(this.#root).map(({ key, value }) => [key, value]));
    return this.#settings;
  }

  #tips(): Map<string, { commit: string; target: string }> {
    const args = [
      "for-each-ref",
      "--format=%(refname) %(objectname) %(symref)",
      "refs/heads",
      "refs/remotes",
    ];
    this.#refs ??= new Map(
      [...git(this.#root, args).matchAll(/^([^ \n]+) (\w+) (.*)$/gm)].map(
        ([, ref = "", commit = "", target = ""]) => [ref, { commit, target }],
      ),
    );
    return this.#refs;
  }
}

export function remotesOf(root: string): string[] {
  return new Branches(root).remotes;
}

export function pushRemoteOf(root: string, branch: string): string {
  return new Branches(root).pushRemote(branch);
}

export function defaultBranchOf(root: string): string | undefined {
  return new Branches(root).default;
}

export function baseCommitOf(root: string, branch: string, base?: string): string | undefined {
  return new Branches(root).baseCommit(branch, base);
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
