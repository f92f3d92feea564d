import { existsSync, lstatSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join, sep } from "node:path";
import pLimit from "p-limit";
import { listGit } from "../git/git.ts";
import { changedPaths } from "../git/trees.ts";
import type { Room, Sandbox } from "../guard/sandbox.ts";
import { HOOK_PROGRAM } from "../package.ts";
import type { Confinement } from "../platform/confine.ts";
import { orUndefined } from "../platform/errors.ts";
import { decodeName, encodeName, kindAt } from "../platform/file-versions.ts";
import * as files from "../platform/files.ts";
import { runUnattended } from "../platform/processes.ts";
import { CheckoutNeeds, type Dependencies } from "./dependencies.ts";
import type { HeadPlace, Repositories } from "./repository.ts";
import { overFiles, type Store } from "./store.ts";

/** A checkout with no trace of its earlier uses. */
export interface CleanCheckout {
  root: string;
  /** The whole environment for commands in it. */
  env: NodeJS.ProcessEnv;
  /** Where commands run there, if there is a sandbox. */
  confine(purpose: "set-up" | "check"): Confinement | undefined;
  /** The set-up commands that have yet to run there. */
  setup: string[];
  /** To call once they have succeeded, so that what they installed serves later uses too. */
  keepInstalled(): void;
}

/** All that a checkout is made from: the trees, the person's git settings, and what they have installed. */
export type CheckoutSource = { store: Store; repositories: Repositories; dependencies: Dependencies };

/** By default HEAD is a commit of the tree itself. `extra` are ignored paths of the person's to add. */
type UseOptions = { head?: HeadPlace; extra?: string[] };

/** `isInstalled` says that a set-up made them. Otherwise they are copies of the person's. */
type Packages = { folders: PackageFolder[]; isInstalled?: boolean };

/** Lends one checkout, and resets it before each use. Its path stays, since Go and Jest key their caches by it. */
export class Checkouts {
  readonly #root: string;
  readonly #inTurn = pLimit(1);
  /** By what a tree's manifests ask for. */
  readonly #packages = new Map<string, Packages>();
  #shelves = 0;
  #tree?: string;

  /** It is made below `folder`, with the history of `parent`. Whoever owns that folder removes it. */
  constructor(
    readonly source: CheckoutSource,
    private folder: string,
    private env: NodeJS.ProcessEnv,
    private parent?: string,
    private sandbox?: Sandbox,
  ) {
    this.#root = join(folder, "c", basename(source.store.repo.root));
  }

  use<T>(tree: string, work: (checkout: CleanCheckout) => Promise<T>, options: UseOptions): Promise<T> {
    return this.#inTurn(() => {
      const [root, { dependencies }] = [this.#root, this.source];
      for (const { folders } of this.#packages.values()) for (const each of folders) each.shelve();
      const builds = join(this.folder, "cargo");
      if (this.#tree) moveCargoBuilds(join(root, "target"), builds);
      else copyCargoBuilds(join(this.source.store.repo.root, "target"), builds);
      this.#reset(tree, options.head);
      moveCargoBuilds(builds, join(root, "target"));

      const needs = new CheckoutNeeds(dependencies, root, tree);
      const kept = this.#packages.get(needs.key);
      const folders = kept?.folders.filter((each) => each.putBack()) ?? [];
      const isInstalled = kept?.isInstalled && folders.length === kept.folders.length;
      const copies = needs.copy(options.extra).map(({ to, restore }) => this.#track(to, restore));
      this.#packages.set(needs.key, { folders: [...folders, ...copies], isInstalled });

      const keepInstalled = (): void => {
        if (isInstalled || !needs.hasReusableInstall()) return;
        const installed = needs.installed().map((path) => this.#track(path));
        this.#packages.set(needs.key, { folders: installed, isInstalled: true });
      };
      const env = dependencies.environment(root, this.env);
      const { objects, borrowed } = this.source.store;
      const room: Room = { name: "checks", root, read: [objects, ...borrowed], write: [dirname(root)] };
      const confine: CleanCheckout["confine"] = (purpose) =>
        this.sandbox?.confine({ ...room, isCheck: purpose === "check" });
      return work({ root, env, confine, setup: needs.setup(isInstalled), keepInstalled });
    });
  }

  discard = (): void => {
    const large = ["c", "shelf", "cargo"].map((name) => join(this.folder, name));
    removeSoon(large, dirname(this.folder));
  };

  #track(path: string, restore?: Restore): PackageFolder {
    return new PackageFolder(path, join(this.folder, "shelf", String(this.#shelves++)), restore);
  }

  /** Git writes only the files that differ from an index of ours, which no trial has touched. */
  #reset(tree: string, head?: HeadPlace): void {
    const [root, { store, repositories }] = [this.#root, this.source];
    const [parent, name, index] = [dirname(root), basename(root), join(this.folder, "index")];
    // With other attributes, a file that has not changed may be written differently.
    const changed = this.#tree && changedPaths(store, this.#tree, tree);
    const isReused =
      changed &&
      kindAt(parent, name) === "folder" &&
      !changed.some((path) => path.endsWith(".gitattributes"));
    for (const each of files.namesIn(parent))
      files.removeTree(join(parent, each, isReused && each === name ? ".git" : ""));
    files.makePrivateFolder(parent);
    if (isReused) {
      const options = { encoding: "latin1" } as const;
      const others = listGit(overFiles(store, root, index), ["ls-files", "-z", "-o", "--directory"], options);
      for (const path of others) files.removeTree(encodeName(join(root, decodeName(path))));
      files.copyTree(index, join(root, ".git/index"));
    }
    const standsOn = head ?? { commit: repositories.commitOf(tree, this.parent, "The files under test") };
    this.#tree = undefined;
    repositories.create(root, tree, standsOn);
    files.copyTree(join(root, ".git/index"), index);
    this.#tree = tree;
  }
}

// Cargo would compile every dependency again for each trial. So it starts from the person's builds, which then go
// from one trial to the next. That cannot make old code pass: Cargo rebuilds a crate whose files are newer than its
// build, as all that git writes are. Finished programs stay behind, since nothing would remove a stale one.

const CARGO_BUILDS = ["debug/deps", "debug/build", "debug/.fingerprint", "debug/incremental"];
const MAX_COPIED_BUILDS = 2 * 2 ** 30;

function cargoBuilds(target: string): string[] {
  const parts = CARGO_BUILDS.filter((part) => kindAt(target, part) === "folder");
  return parts.includes("debug/.fingerprint") ? parts : [];
}

function copyCargoBuilds(from: string, to: string): void {
  const parts = cargoBuilds(from).filter((part) => part !== "debug/incremental");
  if (parts.length === 0 || existsSync(to)) return;
  if (!files.isSmallerThan(join(from, "debug/deps"), MAX_COPIED_BUILDS)) return;
  for (const part of parts) files.copyTree(join(from, part), join(to, part));
}

function moveCargoBuilds(from: string, to: string): void {
  if (kindAt(dirname(from), basename(from)) !== "folder" || existsSync(join(to, "debug/.fingerprint")))
    return;
  for (const part of cargoBuilds(from)) {
    mkdirSync(dirname(join(to, part)), { recursive: true });
    renameSync(join(from, part), join(to, part));
  }
}

/** Writes one file or folder anew, by its path from the top. */
type Restore = (part: string) => void;

/** A folder of packages that serves trial after trial. Finding what one has changed is far cheaper than a new copy. */
class PackageFolder {
  readonly #stamps: files.Stamps;
  #isShelved = false;

  /** It waits at `shelf` between trials. What a set-up has installed has no `restore`, and is lost if it changes. */
  constructor(
    readonly path: string,
    private shelf: string,
    private restore?: Restore,
  ) {
    this.#stamps = files.stampsUnder(path);
  }

  shelve(): void {
    // Another folder at this path may be the person's own, behind a link that a trial has made.
    const inode = orUndefined(() => lstatSync(this.path).ino);
    if (this.#isShelved || !this.#stamps.get("")?.startsWith(`${inode} `)) return;
    mkdirSync(dirname(this.shelf), { recursive: true });
    renameSync(this.path, this.shelf);
    this.#isShelved = true;
  }

  /** Puts it back as it first was. False if that cannot be done, and then it is gone. */
  putBack(): boolean {
    const isTaken = (): unknown => lstatSync(this.path, { throwIfNoEntry: false });
    const isFree = orUndefined(() => lstatSync(dirname(this.path)).isDirectory() && !isTaken());
    if (!this.#isShelved || !isFree) return false;
    renameSync(this.shelf, this.path);
    this.#isShelved = false;
    if (this.#repair()) return true;
    files.removeTree(this.path);
    return false;
  }

  #repair(): boolean {
    const [first, now] = [this.#stamps, files.stampsUnder(this.path)];
    let repaired: string | undefined;
    // Both list a folder just before what is in it.
    const isTop = (part: string): boolean => repaired === undefined || !part.startsWith(repaired + sep);
    for (const part of now.keys())
      if (!first.has(part) && isTop(part)) {
        files.removeTree(this.path + part);
        repaired = part;
      }
    repaired = undefined;
    for (const [part, stamp] of [...first]) {
      if (now.get(part) === stamp || !isTop(part)) continue;
      if (!this.restore) return false;
      files.removeTree(this.path + part);
      this.restore(part);
      files.stampsUnder(this.path, undefined, part, first);
      repaired = part;
    }
    return true;
  }
}

const MAX_REMOVED_AT_ONCE = 8_000_000;

/** Removing many files takes seconds, for which nobody should wait. So they are moved below `parent`, and go from there. */
export function removeSoon(paths: string[], parent: string): void {
  const large = paths.filter((path) => !files.isSmallerThan(path, MAX_REMOVED_AT_ONCE));
  const trash = large.length > 0 && files.makeTempFolder("agent-patterns-trash-", parent);
  for (const [index, path] of paths.entries())
    if (trash && large.includes(path)) renameSync(path, join(trash, String(index)));
    else files.removeTree(path);
  if (trash) runUnattended([process.execPath, HOOK_PROGRAM, "remove", trash]);
}
