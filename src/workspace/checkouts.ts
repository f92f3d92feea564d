import { existsSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import pLimit from "p-limit";
import { listGit } from "../git/git.ts";
import { changedPaths } from "../git/trees.ts";
import type { Room, Sandbox } from "../guard/sandbox.ts";
import type { Confinement } from "../platform/confine.ts";
import { decodeName, encodeName, kindAt } from "../platform/file-versions.ts";
import * as files from "../platform/files.ts";
import { CheckoutNeeds, type Dependencies } from "./dependencies.ts";
import { PackageFolder, removeSoon } from "./packages.ts";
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

  #track(path: string, restore?: (part: string) => void): PackageFolder {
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
