import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, removeTree } from "../platform/files.ts";
import type { Dependencies } from "./dependencies.ts";
import type { HeadPlace, Repositories } from "./repository.ts";
import type { Store } from "./store.ts";

/** A checkout that nobody has worked in. */
export interface CleanCheckout {
  root: string;
  /** The whole environment for commands in it. */
  env: NodeJS.ProcessEnv;
  /** The set-up commands that have yet to run there. */
  setup: string[];
}

/** By default HEAD is a commit of the tree itself. `extra` are ignored paths of the person's to add. */
type UseOptions = { head?: HeadPlace; extra?: string[] };

/** Lends clean checkouts. Each is made for one use, since what one builds or caches would taint the next. */
export class Checkouts {
  /** They are made below `folder`, with the history of `parent`. */
  constructor(
    readonly source: CheckoutSource,
    private folder: string,
    private env: NodeJS.ProcessEnv,
    private parent?: string,
  ) {}

  async use<T>(tree: string, work: (checkout: CleanCheckout) => Promise<T>, options: UseOptions): Promise<T> {
    const { head, extra } = options;
    const { store, repositories, dependencies } = this.source;
    // The same path each time, where it is free: Go and Jest key their caches by path and content.
    const usual = join(this.folder, "c");
    const folder = existsSync(usual) ? mkdtempSync(usual) : makePrivateFolder(usual);
    const builds = join(this.folder, "cargo");
    const root = join(folder, basename(store.repo.root));
    try {
      const standsOn = head ?? { commit: repositories.commitOf(tree, this.parent, "The files under test") };
      repositories.create(root, tree, standsOn);
      dependencies.copyTo(root, extra);
      if (folder === usual) moveCargoBuilds(builds, join(root, "target"));
      const env = dependencies.environment(root, this.env);
      return await work({ root, env, setup: dependencies.setupFor(root) });
    } finally {
      if (folder === usual) {
        removeTree(builds);
        moveCargoBuilds(join(root, "target"), builds);
      }
      removeTree(folder);
    }
  }
}

/** All that a checkout is made from: the trees, the person's git settings, and what they have installed. */
export type CheckoutSource = { store: Store; repositories: Repositories; dependencies: Dependencies };

// Cargo would compile every dependency again in each checkout. So what it has compiled goes from one checkout to
// the next. That cannot make old code pass: Cargo rebuilds a crate whose files are newer than its build, and
// all files of a checkout are. Finished programs stay behind, since nothing would remove a stale one.

const CARGO_BUILDS = ["debug/deps", "debug/build", "debug/incremental", "debug/.fingerprint"];

/** From one folder of builds to another. */
function moveCargoBuilds(from: string, to: string): void {
  if (!existsSync(join(from, "debug/.fingerprint")) || existsSync(join(to, "debug"))) return;
  for (const part of CARGO_BUILDS.filter((each) => existsSync(join(from, each)))) {
    mkdirSync(dirname(join(to, part)), { recursive: true });
    renameSync(join(from, part), join(to, part));
  }
}
