import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { allSucceed, type CheckResult, checkSchema } from "../evidence/results.ts";
import { version } from "../package.ts";
import { makePrivateFolder, namesIn, writeText } from "../platform/files.ts";
import { removeTree, stateHome } from "../platform/folders.ts";

const [KEEP_MS, MOST_ENTRIES] = [24 * 3_600_000, 200];

/**
 * Results by tree, so that a base is not tested again for each change to it. Only successes are kept: a
 * failure that has since been cured would let a change break that test unnoticed.
 */
export class ResultCache {
  readonly #folder: string;
  readonly #conditions: string;

  /** `conditions` is all besides the tree that the results depend on. */
  constructor(env: NodeJS.ProcessEnv, conditions: unknown) {
    this.#folder = join(stateHome(env), "results");
    this.#conditions = JSON.stringify([version, process.version, conditions]);
  }

  get(tree: string): CheckResult[] | undefined {
    try {
      const path = this.#path(tree);
      return Date.now() - statSync(path).mtimeMs > KEEP_MS
        ? undefined
        : z.array(checkSchema).parse(JSON.parse(readFileSync(path, "utf8")));
    } catch {
      return undefined; // Whatever is wrong with it, the checks can be run.
    }
  }

  set(tree: string, results: readonly CheckResult[]): void {
    if (!allSucceed(results) || results.some(({ report }) => report?.problem)) return;
    try {
      makePrivateFolder(this.#folder);
      writeText(
        this.#path(tree),
        JSON.stringify(results.map((result) => ({ ...result, output: "", coverage: undefined }))),
      );
      const entries = namesIn(this.#folder)
        .map((name) => join(this.#folder, name))
        .map((path) => ({ path, at: statSync(path).mtimeMs }));
      for (const { path } of entries.sort((a, b) => b.at - a.at).slice(MOST_ENTRIES)) removeTree(path);
    } catch {
      // A home that cannot be written to costs only time.
    }
  }

  #path(tree: string): string {
    return join(
      this.#folder,
      `${createHash("sha256")
        .update(tree + this.#conditions)
        .digest("hex")}.json`,
    );
  }
}
