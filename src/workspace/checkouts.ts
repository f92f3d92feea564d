import { existsSync, mkdtempSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { moveCargoBuilds } from "./cargo-builds.ts";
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

export interface CheckoutOptions {
  /** By default a commit of the tree itself, as in a fresh clone. */
  head?: HeadPlace;
  /** Ignored paths of the person's to add. */
  extra?: readonly string[];
}

/** Lends clean checkouts. Each is made for one use, since what one builds or caches would taint the next. */
export class Checkouts {
  readonly source: CheckoutSource;
  readonly #folder: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #parent?: string;

  /** They are made below `folder`, with the history of `parent`. */
  constructor(source: CheckoutSource, folder: string, env: NodeJS.ProcessEnv, parent: string | undefined) {
    this.source = source;
    this.#folder = folder;
    this.#env = env;
    this.#parent = parent;
  }

  async use<Value>(
    tree: string,
    work: (checkout: CleanCheckout) => Promise<Value>,
    { head, extra }: CheckoutOptions = {},
  ): Promise<Value> {
    const { store, repositories, dependencies } = this.source;
    // The same path each time, where it is free: Go and Jest key their caches by path and content.
    const usual = join(this.#folder, "c");
    const folder = existsSync(usual) ? mkdtempSync(usual) : makePrivateFolder(usual);
    const builds = join(this.#folder, "cargo");
    const root = join(folder, basename(store.repo.root));
    try {
      const standsOn = head ?? { commit: repositories.commitOf(tree, this.#parent, "The files under test") };
      repositories.create(root, tree, standsOn, [store.objects, ...store.borrowed]);
      dependencies.copyTo(root, extra);
      if (folder === usual) moveCargoBuilds(builds, join(root, "target"));
      const env = dependencies.environment(root, this.#env);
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
export interface CheckoutSource {
  store: Store;
  repositories: Repositories;
  dependencies: Dependencies;
}
