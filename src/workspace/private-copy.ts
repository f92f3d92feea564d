import { cpSync, existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { askGit, NO_REPOSITORY, runGit } from "../git/git.ts";
import { ignoredIn, isIgnoreFile } from "../git/ignore-rules.ts";
import type { Repo } from "../git/repo.ts";
import { inScratchFolder, isSubmodule, reversed, treeChanges, withEntries, withIndex } from "../git/trees.ts";
import { removeFile } from "../platform/file-versions.ts";
import { removeTree } from "../platform/folders.ts";
import { moveHead } from "./repository.ts";
import { type Skips, type Snapshot, Snapshotter } from "./snapshot.ts";
import type { CheckoutSource } from "./source.ts";
import { exportFiles, linkObjects, type Store } from "./store.ts";
import { besideCheckout, isCopyOf, type Workspace } from "./workspace.ts";

/** The person's objects as they were when the copy was made, so that their gc takes nothing from the run. */
export function pinnedObjects(root: string): string {
  return besideCheckout(root, "objects");
}

/** A journal names the folder, and a repository that arrives as an archive brings its own journals. */
export function removeCopy(repo: Repo, root: string): void {
  if (isCopyOf(repo, root)) removeTree(dirname(root));
}

/** The repository in which a run's roles work. */
export class PrivateCopy {
  readonly workspace: Workspace;
  readonly root: string;
  readonly #store: Store;
  readonly #skips: Skips;
  /** The index of its first files. It is written last, and so says that the copy is whole. */
  readonly #index: string;
  readonly #snapshotter: Snapshotter;
  /** By the tree of all files on disk, the tree that counts. */
  readonly #counted = new Map<string, string>();

  constructor(store: Store, workspace: Workspace, skips: Skips) {
    this.workspace = workspace;
    this.root = workspace.root;
    this.#store = store;
    this.#skips = skips;
    this.#index = besideCheckout(this.root, "index");
    this.#snapshotter = new Snapshotter(store, this.root, this.#index);
  }

  get exists(): boolean {
    return existsSync(this.#index) && existsSync(this.root);
  }

  /** Makes the copy, with the files of `tree`. The person's uncommitted work is a commit there, which `git reset --hard` keeps. */
  create({ repositories, dependencies }: CheckoutSource, tree: string): void {
    const { root, head, branch, headRef } = this.workspace;
    const { repo, objects } = this.#store;
    const pinned = pinnedObjects(root);
    for (const path of [this.#index, root]) removeTree(path);
    const commit = repositories.commitOf(tree, head, "Uncommitted work");
    for (const folder of [...this.#store.borrowed, objects])
      if (folder !== pinned) linkObjects(folder, pinned);
    const name = branch ?? /^refs\/heads\/(.*)/.exec(headRef ?? "")?.[1];
    repositories.create(root, tree, { commit, branch: name }, [pinned]);
    linkObjects(join(repo.commonDir, "lfs/objects"), join(root, ".git/lfs/objects"));
    dependencies.copyTo(root);
    writeFileSync(besideCheckout(root, "start"), commit);
    cpSync(join(root, ".git/index"), `${this.#index}.part`, { preserveTimestamps: true });
    renameSync(`${this.#index}.part`, this.#index);
  }

  /** Puts back the settings that the guard reads, whatever a role has done to git's folder. */
  reopen({ repositories }: CheckoutSource): void {
    const { root, baseline } = this.workspace;
    repositories.configure(root, baseline, [pinnedObjects(root)]);
    if (!existsSync(join(root, ".git/HEAD"))) moveHead(root, { commit: this.#start });
  }

  /** The files as they are. What the baseline's rules ignore stays out, whatever has become of .gitignore. */
  snapshot(): Snapshot {
    const seen = this.#snapshotter.take(this.#skips);
    const tree = this.#counted.get(seen.tree) ?? this.#withoutIgnored(seen.tree);
    this.#counted.set(seen.tree, tree);
    return { ...seen, tree };
  }

  /** Makes the files those of `tree`. Ignored files stay. */
  restore(tree: string): void {
    const changes = treeChanges(this.#store, this.snapshot().tree, tree).filter((each) => !isSubmodule(each));
    for (const { path, after } of changes) if (!after) removeFile(this.root, path);
    const paths = changes.flatMap(({ path, after }) => (after ? path : []));
    inScratchFolder((folder) => exportFiles(this.#store, tree, paths, this.root, join(folder, "index")));
  }

  /** So that git in the copy shows the run's commit, and no change. */
  standOn(branch: string, commit: string): void {
    linkObjects(this.#store.objects, pinnedObjects(this.root));
    moveHead(this.root, { branch, commit });
    // It is a courtesy, which a lock that a role has left must not turn into a failure.
    runGit(withIndex(this.#store, join(this.root, ".git/index")), ["read-tree", commit]);
  }

  /** Whether a role has switched or reset to a commit that lacks the files that the run began with. */
  hasLeftStart(): boolean {
    const repo = { cwd: this.root, env: NO_REPOSITORY };
    return this.exists && askGit(repo, ["merge-base", "--is-ancestor", this.#start, "HEAD"]) === undefined;
  }

  get #start(): string {
    return readFileSync(besideCheckout(this.root, "start"), "utf8");
  }

  #withoutIgnored(tree: string): string {
    const { baseline } = this.workspace;
    const changes = treeChanges(this.#store, baseline, tree);
    if (!changes.some(({ path }) => isIgnoreFile(path))) return tree;
    const wasIgnored = ignoredIn(this.#store, baseline);
    return withEntries(
      this.#store,
      tree,
      reversed(changes.filter(({ path, before }) => !before && wasIgnored(path))),
    );
  }
}
