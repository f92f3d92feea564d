import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { basename, join, posix } from "node:path";
import { type CommitRequest, commitTree, hasHooks } from "./commit.ts";
import { askGit, commitOf, git } from "./git.ts";
import { copyPaths, untrackedMatching } from "./ignored.ts";
import { type ChangedFile, changedFiles, type FilePatch, filePatches } from "./patches.ts";
import { GitWatch } from "./roles/watch.ts";
import { createScratchCheckout } from "./scratch.ts";
import { type Snapshot, Snapshotter } from "./snapshot.ts";
import { type TreeChange, treeChanges, treeOf, withEntries, writeEntries } from "./trees.ts";
import { runRef, type Workspace } from "./workspace.ts";

/** What a checkout needs to know of its run. */
export interface CheckoutOwner {
  id: string;
  origin: string;
  record: string;
  workspace: Workspace;
  copy?: string[];
}

const RECORD_NAME = /^\d{8}-\d{6}-.*\.md$/;

/** Records, this run's or another's, are no part of the work. */
export function isRecord(path: string, record: string): boolean {
  return posix.dirname(path) === posix.dirname(record) && RECORD_NAME.test(posix.basename(path));
}

/** A run's files, in place or in a worktree. A run calls git only through this folder. */
export class Checkout {
  readonly workspace: Workspace;
  readonly root: string;
  readonly roles: GitWatch;
  readonly #owner: CheckoutOwner;
  readonly #folder: string;
  readonly #byproducts: ReadonlyMap<string, TreeChange>;
  #snapshotter?: Snapshotter;
  #latest?: Snapshot;

  /** `folder` is private to the run. `byproducts` are what its checks wrote, which no snapshot shows. */
  constructor(owner: CheckoutOwner, folder: string, byproducts: ReadonlyMap<string, TreeChange> = new Map()) {
    this.workspace = owner.workspace;
    this.root = owner.workspace.root;
    this.roles = new GitWatch(owner.id, this.root, owner.origin, folder);
    this.#owner = owner;
    this.#folder = folder;
    this.#byproducts = byproducts;
  }

  /** The files as last seen, or as they are now after `forget`. Undefined for a team that cannot change them. */
  snapshot(): Snapshot | undefined {
    const { baseline, ignored = [] } = this.workspace;
    if (!baseline || this.#latest) return this.#latest;
    const folders = ignored.filter((path) => path.endsWith("/"));
    const files = new Set(ignored);
    const isByproduct = (path: string): boolean =>
      this.#byproducts.has(path) && !this.#byproducts.get(path)?.before;
    this.#snapshotter ??= new Snapshotter(this.root, join(this.#folder, "snapshots"), baseline);
    const seen = this.#snapshotter.take(
      (path) =>
        isRecord(path, this.#owner.record) ||
        isByproduct(path) ||
        files.has(path) ||
        folders.some((folder) => path.startsWith(folder)),
    );
    this.#latest = { ...seen, tree: this.#withoutRewrites(baseline, seen.tree) };
    return this.#latest;
  }

  /** Takes a snapshot that was made a moment ago as the files' present state. */
  assume(snapshot: Snapshot): void {
    this.#latest = snapshot;
  }

  /** Call once anything may have changed the files. */
  forget(): void {
    this.#latest = undefined;
  }

  /** A file that still holds what a check wrote counts as it was before. */
  #withoutRewrites(baseline: string, tree: string): string {
    const rewrites = [...this.#byproducts.values()].filter(({ before }) => before);
    if (rewrites.length === 0) return tree;
    const now = new Map(this.changes(baseline, tree).map(({ path, after }) => [path, after]));
    const standing = rewrites.filter(({ path, after }) => now.has(path) && now.get(path) === after);
    return this.treeWith(
      tree,
      standing.map(({ path, before }) => ({ path, after: before })),
    );
  }

  changes(from: string, to: string): TreeChange[] {
    return treeChanges(this.root, from, to);
  }

  stats(from: string, to: string): ChangedFile[] {
    return changedFiles(this.root, from, to);
  }

  patches(from: string, to: string): FilePatch[] {
    return filePatches(this.root, from, to);
  }

  treeWith(tree: string, changes: readonly TreeChange[]): string {
    return withEntries(this.root, this.#folder, tree, changes);
  }

  treeOf(commit: string | undefined): string {
    return treeOf(this.root, commit);
  }

  commitOf(ref: string): string | undefined {
    return commitOf(this.root, ref);
  }

  read(tree: string, path: string): string | undefined {
    return askGit(this.root, ["cat-file", "blob", `${tree}:${path}`]);
  }

  /** Every path that any of the commits after `from` touches. */
  pathsInCommits(from: string | undefined, to: string): string[] {
    const flags = ["--format=", "--name-only", "--no-renames", "--no-show-signature", "-m", "-z"];
    return [
      ...new Set(git(this.root, ["log", ...flags, from ? `${from}..${to}` : to, "--"]).split("\0")),
    ].filter(Boolean);
  }

  /** Gives these files on disk their `after`. The files as they are, `tree`, stay within reach. */
  write(changes: readonly TreeChange[], tree: string): void {
    if (changes.length === 0) return;
    git(this.root, ["update-ref", runRef("undone", this.#owner.id), tree]);
    writeEntries(this.root, this.#folder, changes);
    this.forget();
  }

  /** The untracked files that the config's `copy` names. */
  copied(): string[] {
    return untrackedMatching(this.#owner.origin, this.#owner.copy ?? []);
  }

  /** Lends `work` a fresh checkout of `tree` below `parent`, with the `copy` files and any `extra` ones from here. */
  async inScratch<Value>(
    parent: string,
    tree: string,
    extra: readonly string[],
    work: (root: string) => Promise<Value>,
  ): Promise<Value> {
    const folder = mkdtempSync(join(parent, "checkout-"));
    const root = join(folder, basename(this.#owner.origin));
    try {
      createScratchCheckout(this.root, root, tree, this.workspace.head);
      copyPaths(
        this.#owner.origin,
        root,
        this.copied().filter((path) => !existsSync(join(root, path))),
      );
      copyPaths(this.root, root, extra);
      return await work(root);
    } finally {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  async commit(request: CommitRequest): Promise<string> {
    try {
      return await commitTree(this.root, this.#folder, request);
    } finally {
      if (hasHooks(this.root)) this.forget();
    }
  }

  /** Makes a worktree stand on the run's commit, on a branch that may have a better name than its first. */
  standOn(branch: string): void {
    const first = this.workspace.branch;
    if (!first) return;
    git(this.root, ["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    git(this.root, ["reset", "--quiet"]);
    if (first !== branch) this.setBranch(first, undefined);
  }

  setBranch(branch: string, commit: string | undefined): void {
    const ref = `refs/heads/${branch}`;
    git(this.root, ["update-ref", ...(commit ? [ref, commit] : ["-d", ref])]);
  }

  /** Keeps git from pruning the run's files, which are in no commit yet. */
  hold(tree: string): void {
    git(this.root, ["update-ref", runRef("held", this.#owner.id, "files"), tree]);
  }
}
