import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { configText, readGitConfig, type Setting } from "../git/config.ts";
import { type GitContext, git, listGit, NO_REPOSITORY, resolveCommit, runGit, tryGit } from "../git/git.ts";
import { commitIdSchema } from "../git/pulls.ts";
import { type MergedTree, resolveTree } from "../git/trees.ts";
import { copyTree, inScratchFolder, readText, removeTree } from "../platform/files.ts";
import { linkObjects, overFiles, type Store, writeAlternates } from "./store.ts";

// These describe the person's own folder, or lead back to it.
const NOT_CARRIED =
  /^(core\.(bare|worktree|repositoryformatversion|hookspath|fsmonitor|splitindex)|(extensions|include|includeif|maintenance)\..*|lfs\.storage|index\.sparse)$/;
// A global file may give these through `includeIf`, which would not match in another folder.
const PERSONAL =
  /^((user|author|committer|commit|gpg|filter|hook)\.|core\.(autocrlf|eol|excludesfile|attributesfile)$)/;
// What git, git-crypt and transcrypt keep in git's folder, and need in order to read and write files.
const GIT_FILES = "shallow info/exclude info/attributes info/sparse-checkout git-crypt crypt".split(" ");

const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "agent-patterns"],
    [`GIT_${who}_EMAIL`, "agent-patterns@localhost"],
  ]),
);

/** Where a new repository's HEAD stands. */
export type HeadPlace = { commit?: string; branch?: string };

/** Makes repositories that work as the person's does, each with refs, config, stash and index of its own. */
export class Repositories {
  readonly #refs: string;
  #settings?: Setting[];

  constructor(private store: Store) {
    // Not the person's branches, which may be private.
    const format = "--format=%(objectname) %(refname) %(symref)";
    this.#refs = git(store.repo.root, ["for-each-ref", format, "refs/tags", "refs/remotes"]);
  }

  /** A checkout of `tree` in `root`, which reads its history from the `objects` folders. An index there spares work. */
  create(root: string, tree: string, head: HeadPlace, objects?: string[]): void {
    const { repo, borrowed } = this.store;
    this.configure(root, tree, objects ?? [this.store.objects, ...borrowed]);
    const lines = this.#refs.split("\n").map((line) => line.split(" "));
    const packed = lines.flatMap(([id, ref, target]) => (ref && !target ? `${id} ${ref}\n` : []));
    // A clone has its default branch, which checks compare with. It is the remote's, since the person's may be ahead.
    const usual = lines.flatMap(([id, ref = ""]) => {
      const name = /^refs\/remotes\/origin\/(main|master|trunk|develop)$/.exec(ref)?.[1];
      return name ? `${id} refs/heads/${name}\n` : [];
    });
    writeGitFile(root, "packed-refs", [...usual, ...packed].join(""));
    for (const [, ref = "", target] of lines) if (target) writeGitFile(root, ref, `ref: ${target}\n`);
    moveHead(root, head);
    git(overFiles(this.store, root, join(root, ".git/index")), ["read-tree", "-u", "--reset", tree]);
    copySubmodules(repo.root, root);
  }

  /** Writes all of git's folder but its refs and its index. `id` is any object's, and tells the hash function. */
  configure(root: string, id: string, objects: readonly string[]): void {
    const { commonDir, gitDir } = this.store.repo;
    mkdirSync(join(root, ".git/refs"), { recursive: true });
    writeAlternates(join(root, ".git/objects"), objects);
    this.#settings ??= this.#carried();
    const isSha256 = id.length > 40;
    const own = [
      { key: "core.repositoryformatversion", value: isSha256 ? "1" : "0" },
      ...(isSha256 ? [{ key: "extensions.objectformat", value: "sha256" }] : []),
      // Windows allows 260 characters without it, and the copy lies deeper than most work trees.
      { key: "core.longpaths", value: "true" },
      { key: "gc.auto", value: "0" },
      { key: "maintenance.auto", value: "false" },
    ];
    writeGitFile(root, "config", configText([...this.#settings, ...own]));
    for (const name of GIT_FILES) {
      const from = [gitDir, commonDir].map((folder) => join(folder, name)).find((path) => existsSync(path));
      if (from) copyTree(from, join(root, ".git", name), { followLinks: true });
    }
  }

  /** A commit of `tree` on top of `parent`, or `parent` itself if that is its tree. */
  commitOf(tree: string, parent: string | undefined, subject: string): string {
    if (parent && resolveTree(this.store, parent) === tree) return parent;
    const args = ["commit-tree", "--no-gpg-sign", "-m", subject, ...(parent ? ["-p", parent] : []), tree];
    return git(this.store, args, { env: IDENTITY });
  }

  #carried(): Setting[] {
    const { root } = this.store.repo;
    const isCarried = ({ scope, key }: Setting): boolean =>
      ["local", "worktree"].includes(scope) ? !NOT_CARRIED.test(key) : PERSONAL.test(key);
    const isRelative = ({ key, value }: Setting): boolean =>
      /^remote\..*\.(push)?url$/.test(key) && !isAbsolute(value) && !/^(~|[^/]*:)/.test(value);
    const carried = readGitConfig(root).filter(isCarried);
    return carried.map((each) => (isRelative(each) ? { ...each, value: resolve(root, each.value) } : each));
  }
}

/** Leaves the files and the index as they are. */
export function moveHead(root: string, { commit, branch }: HeadPlace): void {
  if (branch && commit) writeGitFile(root, `refs/heads/${branch}`, `${commit}\n`);
  writeGitFile(root, "HEAD", branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`);
}

/** The commit of a repository that we made. Git is asked only once it has packed the ref. */
export function headCommit(root: string): string | undefined {
  const read = (name: string): string | undefined => readText(join(root, ".git", name))?.trim();
  const head = read("HEAD");
  const id = head?.startsWith("ref: ") ? read(head.slice(5)) : head;
  const repo = { cwd: root, env: { ...NO_REPOSITORY, GIT_DIR: join(root, ".git") } };
  return commitIdSchema.safeParse(id).data ?? resolveCommit(repo, "HEAD");
}

function writeGitFile(root: string, name: string, text: string | Buffer): void {
  const path = join(root, ".git", name);
  mkdirSync(dirname(path), { recursive: true });
  // A role may have made it a link.
  removeTree(path);
  writeFileSync(path, text);
}

const REMOTE_REFS = "+refs/remotes/*:refs/remotes/*";

/** Gives a new checkout the submodules that `origin` has checked out, from there and with no network. */
export function copySubmodules(origin: string, root: string): void {
  if (!existsSync(join(root, ".gitmodules"))) return;
  const listed = git(root, ["ls-files", "--stage", "-z"]);
  for (const [, commit = "", path = ""] of listed.matchAll(/(?:^|\0)160000 (\w+) \d\t([^\0]+)/g)) {
    const [from, to] = [join(origin, path), join(root, path)];
    if (!existsSync(join(from, ".git"))) continue;
    removeTree(to);
    git(root, ["clone", "--quiet", "--no-checkout", "--origin=origin", "--", from, to]);
    // The copy knows the real remote, and so can tell which commits are published.
    git(to, ["fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", from, REMOTE_REFS]);
    const url = tryGit(from, ["config", "remote.origin.url"]);
    git(to, url ? ["remote", "set-url", "--", "origin", url] : ["remote", "remove", "origin"]);
    // The person may never have fetched the commit that the tree names.
    git(to, ["checkout", "--quiet", "--detach", resolveCommit(to, commit) ?? "HEAD"]);
    copySubmodules(from, to);
  }
}

type Scratch = Exclude<GitContext, string>;

// What git would otherwise do to other branches, or take from an earlier resolution.
const PLAIN_REBASE = ["rerere.enabled=false", "rebase.updateRefs=false", "rebase.autoSquash=false"];

/**
 * The commits from `from` to `tip`, replayed on `onto` by `git rebase` in a repository of its own, so that they
 * keep their authors and messages, and follow a file that has been renamed. Undefined unless that is clean.
 */
export function replayCommits(store: Store, from: string, tip: string, onto: string): string | undefined {
  // A rebase drops a merge, and with it whatever was changed there.
  if (git(store, ["rev-list", "--merges", `${from}..${tip}`, "--"])) return undefined;
  return withCheckout(store, tip, (scratch) => {
    const { ok } = runGit(scratch, ["rebase", "--quiet", "--merge", "--onto", onto, from]);
    return ok ? resolveCommit(scratch, "HEAD") : undefined;
  });
}

/** The tree that merging `tip` into `base` gives, as GitHub would test it. `git merge-tree` can do this only since 2.38. */
export function mergeCommits(store: Store, base: string, tip: string): Partial<MergedTree> {
  return withCheckout(store, base, (scratch) => {
    const flags = ["--quiet", "--no-commit", "--no-ff", "--no-verify-signatures"];
    git(scratch, ["merge", ...flags, tip], { env: IDENTITY, tolerate: 1 });
    const conflicts = listGit(scratch, ["diff", "--name-only", "--diff-filter=U", "-z"]);
    return { conflicts, tree: conflicts.length === 0 ? git(scratch, ["write-tree"]) : undefined };
  });
}

/** The objects that `work` makes end up in the store. */
export function withCheckout<T>(store: Store, commit: string, work: (scratch: Scratch) => T): T {
  return inScratchFolder((root) => {
    new Repositories(store).create(root, resolveTree(store, commit), { commit });
    const config = [...PLAIN_REBASE, "core.hooksPath=/dev/null"];
    const value = work({ cwd: root, env: NO_REPOSITORY, config });
    linkObjects(join(root, ".git/objects"), store.objects);
    return value;
  });
}
