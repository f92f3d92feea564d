import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { branchesWith } from "../git/branches.ts";
import { configText } from "../git/config.ts";
import { git, NO_REPOSITORY, resolveCommit, tryGit } from "../git/git.ts";
import * as trees from "../git/trees.ts";
import { without } from "../platform/collections.ts";
import { encodeName, removeFile } from "../platform/file-versions.ts";
import { copyTree, makePrivateFolder, readText, removeTree } from "../platform/files.ts";
import { type CheckoutSource, removeSoon } from "./checkouts.ts";
import { CheckoutNeeds } from "./dependencies.ts";
import { isDisposable } from "./ecosystems.ts";
import { headCommit, moveHead } from "./repository.ts";
import { type Skips, type Snapshot, Snapshotter, type Staged } from "./snapshot.ts";
import { exportFiles, linkObjects, type Store, writeAlternates } from "./store.ts";
import { besideCheckout, pinnedObjects, type Workspace } from "./workspace.ts";

const PACKAGES = /(^|\/)(node_modules|\.?venv|target|vendor|\.tox)\/$/;
// Ignored paths that a build or a test run would make again.
const BUILD_OUTPUT =
  /(^|\/)(dist|build|_build|htmlcov|test-results|playwright-report|\.(?!env)[^/]+)\/|(^|\/)\.(coverage|eslintcache|pnp\.[^/]+)$|\.(tsbuildinfo|o|so|a|class|lock|map)$/;
const START_SUBJECT = "Not a real commit: the files as this run found them";

/** The repository in which a run's roles work. */
export class PrivateCopy {
  readonly root: string;
  latest?: Snapshot;
  /** The index of its first files. It is written last, and so says that the copy is whole. */
  readonly #index: string;
  #snapshotter: Snapshotter;
  /** By the tree of all files on disk, the tree that counts. */
  readonly #counted = new Map<string, string>();
  #lastStaged?: { stamp: string; staged: Staged };

  constructor(
    private store: Store,
    readonly workspace: Workspace,
    private skips: Skips,
  ) {
    this.root = workspace.root;
    this.#index = besideCheckout(this.root, "index");
    this.#snapshotter = new Snapshotter(store, this.root, this.#index);
  }

  get exists(): boolean {
    return fs.existsSync(this.#index) && fs.existsSync(this.root);
  }

  /** Makes the copy, with the files of `tree`. The person's uncommitted work is a commit there, which `git reset --hard` keeps. */
  create({ repositories, dependencies }: CheckoutSource, tree: string): void {
    const { root, head } = this.workspace;
    const { repo } = this.store;
    const pinned = pinnedObjects(root);
    for (const path of [this.#index, root]) removeTree(path);
    const commit = repositories.commitOf(tree, head, START_SUBJECT);
    this.#pinObjects();
    repositories.create(root, tree, { commit, branch: this.#branch }, [pinned]);
    linkObjects(join(repo.commonDir, "lfs/objects"), join(root, ".git/lfs/objects"));
    new CheckoutNeeds(dependencies, root).copy();
    fs.writeFileSync(besideCheckout(root, "owner"), repo.stateDir);
    fs.writeFileSync(besideCheckout(root, "start"), commit);
    copyTree(join(root, ".git/index"), `${this.#index}.part`);
    fs.renameSync(`${this.#index}.part`, this.#index);
    this.#snapshotter = new Snapshotter(this.store, root, this.#index, tree);
  }

  /** Puts back the settings that the guard reads, and adds what the person has installed since. */
  reopen({ repositories, dependencies }: CheckoutSource): void {
    const { root, baseline } = this.workspace;
    repositories.configure(root, baseline, [pinnedObjects(root)]);
    if (!fs.existsSync(join(root, ".git/HEAD"))) moveHead(root, { commit: this.#start });
    new CheckoutNeeds(dependencies, root).copy();
  }

  /** The environment for roles. `git config --global` writes to a file of the copy's, which includes the person's. */
  environment({ dependencies }: CheckoutSource, outer: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
    const { GIT_CONFIG_GLOBAL: chosen, XDG_CONFIG_HOME: settings = join(homedir(), ".config") } = outer;
    const theirs = chosen ? [chosen] : [join(settings, "git/config"), join(homedir(), ".gitconfig")];
    const file = join(makePrivateFolder(besideCheckout(this.root, "git")), "config");
    removeTree(file);
    fs.writeFileSync(file, configText(theirs.map((value) => ({ key: "include.path", value }))));
    return { ...dependencies.environment(this.root, outer), GIT_CONFIG_GLOBAL: file };
  }

  /** The files as they are. What the baseline's rules ignore stays out, whatever has become of .gitignore. */
  snapshot(): Snapshot {
    const seen = this.#snapshotter.take(this.skips, this.#staged());
    const tree = this.#counted.get(seen.tree) ?? this.#withoutIgnored(seen.tree);
    this.#counted.set(seen.tree, tree);
    this.latest = { ...seen, tree };
    return this.latest;
  }

  /** The ignored files that are neither the person's nor a tool's output, and that no commit will carry. */
  ignoredWork({ ignored, forced }: Snapshot): string[] {
    const isWork = (path: string): boolean =>
      !isDisposable(path) && !BUILD_OUTPUT.test(path) && !this.skips(path);
    const filesAt = (path: string): string[] => {
      if (!path.endsWith("/")) return [path];
      const entries = fs.readdirSync(join(this.root, path), { withFileTypes: true });
      const paths = entries.map((entry) => path + entry.name + (entry.isDirectory() ? "/" : ""));
      return paths.filter(isWork).flatMap(filesAt);
    };
    const isFile = (path: string): boolean =>
      !fs.lstatSync(encodeName(join(this.root, path))).isSymbolicLink();
    const files = ignored.filter(isWork).flatMap(filesAt);
    return files.filter((path) => !forced.includes(path) && isFile(path));
  }

  /** Removes its packages, apart from those in which one of the `edited` files lies. `reopen` brings them back. */
  dropPackages(edited: string[]): void {
    const { ignored } = this.latest ?? this.snapshot();
    const holdsEdit = (path: string): boolean => edited.some((each) => each.startsWith(path));
    const folders = ignored.filter((path) => PACKAGES.test(path) && !holdsEdit(path));
    const paths = folders.map((path) => resolve(this.root, path));
    removeSoon([...paths, besideCheckout(this.root, "venv")], dirname(dirname(this.root)));
  }

  /** Makes the files those of `tree`. Ignored files stay. */
  restore(tree: string): void {
    const all = trees.treeChanges(this.store, this.snapshot().tree, tree);
    const changes = all.filter((each) => !trees.isSubmodule(each));
    for (const { path, after } of changes) if (!after) removeFile(this.root, path);
    const paths = changes.flatMap(({ path, after }) => (after ? path : []));
    exportFiles(this.store, tree, paths, this.root);
    const { added, removed } = this.#staged();
    const staged = changes.filter(({ path }) => added.includes(path) || removed.includes(path));
    trees.setEntries(trees.withIndex(this.store, join(this.root, ".git/index")), staged);
  }

  /** Starts again from `tree`, in the same folder. */
  restart({ repositories }: CheckoutSource, tree: string): void {
    this.restore(tree);
    git(trees.withIndex(this.store, this.#index), ["read-tree", "--reset", "-i", tree]);
    this.#snapshotter = new Snapshotter(this.store, this.root, this.#index, tree);
    this.standOn(repositories.commitOf(tree, this.workspace.head, START_SUBJECT));
  }

  /** Makes git in the copy show this commit as the start. The files stay. */
  standOn(commit: string, branch = this.#branch): void {
    this.#pinObjects();
    moveHead(this.root, { branch, commit });
    fs.writeFileSync(besideCheckout(this.root, "start"), commit);
    removeTree(join(this.root, ".git/index.lock"));
    git(trees.withIndex(this.store, join(this.root, ".git/index")), ["read-tree", commit]);
  }

  /**
   * After a switch, a reset or a pull in the copy, the files differ from the start in ways that are nobody's
   * work. This gives the start with only the edits that were made on top of that other commit.
   */
  editsOnStart(): trees.MergedTree | undefined {
    const repo = { cwd: this.root, env: { ...NO_REPOSITORY, GIT_DIR: join(this.root, ".git") } };
    const [start, head] = [this.#start, headCommit(this.root)];
    if (!head || head === start) return undefined;
    const known = [start, "--remotes", "--tags"];
    const added = tryGit(repo, ["rev-list", "--first-parent", head, "--not", ...known, "--"]);
    const oldest = added?.split("\n").at(-1);
    const under = oldest ? resolveCommit(repo, `${oldest}^`) : head;
    const lineage = (id: string): string | undefined =>
      tryGit(repo, ["log", "-1", "--no-show-signature", "--format=%P %at %ae", id]);
    // An amended start still has the start's files.
    if (oldest && under !== start && lineage(oldest) === lineage(start)) return undefined;
    // A role's own commit looks like an old one once it is tagged.
    const isOwn = (id: string): boolean =>
      !trees.hasObject(this.store, id) &&
      branchesWith(this.root, id).every((name) => !name.startsWith("refs/remotes/"));
    if (!under || under === start || isOwn(under)) return undefined;
    linkObjects(join(this.root, ".git/objects"), this.store.objects);
    const treeAt = (commit: string): string => trees.resolveTree(this.store, commit);
    return trees.mergeTrees(this.store, treeAt(start), treeAt(under), this.snapshot().tree);
  }

  /** Takes such a move back, and gives the files in which the edits could not be merged. */
  returnToStart(): string[] | undefined {
    const moved = this.editsOnStart();
    if (!moved) return undefined;
    this.restore(moved.tree);
    this.standOn(this.#start);
    return moved.conflicts;
  }

  /** What roles have added to git's index and taken out of it. An index that cannot be read says nothing. */
  #staged(): Staged {
    const indexes = [this.#index, join(this.root, ".git/index")];
    const [first, stamp] = indexes
      .map((path) => fs.statSync(path, { throwIfNoEntry: false }))
      .map((stats) => stats && `${stats.size} ${Math.round(stats.mtimeMs)}`);
    if (!stamp || stamp === first) return { added: [], removed: [] };
    if (this.#lastStaged?.stamp === stamp) return this.#lastStaged.staged;
    const list = (index: string): string | undefined =>
      tryGit(trees.withIndex(this.store, index), ["ls-files", "-z"]);
    const [before = "", now = before] = indexes.map(list);
    const [old, current] = [before.split("\0"), now.split("\0")];
    this.#lastStaged = { stamp, staged: { added: without(current, old), removed: without(old, current) } };
    return this.#lastStaged.staged;
  }

  #pinObjects(): void {
    const { repo, objects } = this.store;
    const pinned = pinnedObjects(this.root);
    for (const folder of [join(repo.commonDir, "objects"), objects]) linkObjects(folder, pinned);
    // For a clone that was made with `--reference`.
    const lines = readText(join(repo.commonDir, "objects/info/alternates"))?.match(/.+/g) ?? [];
    const alternates = lines.map((line) => resolve(repo.commonDir, "objects", line));
    if (alternates.length > 0) writeAlternates(pinned, alternates);
  }

  get #branch(): string | undefined {
    const { branch, headRef = "" } = this.workspace;
    return branch ?? /^refs\/heads\/(.*)/.exec(headRef)?.[1];
  }

  get #start(): string {
    return fs.readFileSync(besideCheckout(this.root, "start"), "utf8");
  }

  #withoutIgnored(tree: string): string {
    const { baseline } = this.workspace;
    const changes = trees.treeChanges(this.store, baseline, tree);
    if (!changes.some(({ path }) => trees.isIgnoreFile(path))) return tree;
    const wasIgnored = trees.ignoredIn(this.store, baseline);
    const isIgnored = trees.ignoredIn(this.store, tree);
    // One that is still ignored has been added by force.
    const revealed = changes.filter(({ path, before }) => !before && wasIgnored(path) && !isIgnored(path));
    return trees.withEntries(this.store, tree, trees.reversed(revealed));
  }
}
