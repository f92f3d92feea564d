import { readdirSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import * as z from "zod";
import { version } from "../package.ts";
import { orUndefined } from "../platform/errors.ts";
import { makePrivateFolder, namesIn, removeTree, stateHome, writeText } from "../platform/files.ts";
import { hash, parseJson } from "../platform/text.ts";
import type { CheckoutSource } from "../workspace/checkouts.ts";
import { allSucceed, type CheckResult, checkSchema } from "./results.ts";

const [KEEP_MS, MAX_ENTRIES] = [24 * 3_600_000, 200];
const OF_THE_TERMINAL =
  /^(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|(I?TERM|WT|XDG)_SESSION(_ID)?|TMUX(_PANE)?)$/;
// Every test run writes to these.
const TOOL_CACHES = /^(\.cache|\.vite(st|-temp)?|__pycache__)$/;

/**
 * Results by tree, so that a base is not tested again for each change to it. Only successes are kept: a
 * failure that has since been cured would let a change break that test unnoticed.
 */
export class ResultCache {
  readonly #folder: string;
  readonly #conditions: string;

  /** The results depend on the tree, on the commands, on the environment, and on each file that a checkout is given. */
  constructor({ store, dependencies }: CheckoutSource, commands: readonly string[]) {
    const { root } = store.repo;
    const { env, needs } = dependencies;
    const variables = Object.entries(env).filter(([name]) => !OF_THE_TERMINAL.test(name));
    const files = dependencies.sources.map((path) => hash(stampsUnder(resolve(root, path))));
    this.#folder = join(stateHome(), "results");
    this.#conditions = hash([version, process.version, root, commands, needs, variables.sort(), files]);
  }

  get(tree: string): CheckResult[] | undefined {
    const path = this.#path(tree);
    // Whatever is wrong with the entry, the checks can be run.
    if (!orUndefined(() => Date.now() - statSync(path).mtimeMs < KEEP_MS)) return undefined;
    return orUndefined(() => z.array(checkSchema).parse(parseJson(readFileSync(path, "utf8"))));
  }

  set(tree: string, results: readonly CheckResult[]): void {
    if (!allSucceed(results) || results.some(({ report }) => report?.problem)) return;
    try {
      makePrivateFolder(this.#folder);
      const kept = results.map((result) => ({ ...result, output: "", coverage: undefined }));
      writeText(this.#path(tree), JSON.stringify(kept));
      const paths = namesIn(this.#folder).map((name) => join(this.#folder, name));
      paths.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
      for (const path of paths.slice(MAX_ENTRIES)) removeTree(path);
    } catch {
      // A home that cannot be written to costs only time.
    }
  }

  #path(tree: string): string {
    return join(this.#folder, `${hash(tree + this.#conditions)}.json`);
  }
}

function stampsUnder(path: string): unknown {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return [stats?.size, stats?.ctimeMs];
  return readdirSync(path, { withFileTypes: true })
    .filter(({ name }) => !TOOL_CACHES.test(name))
    .map((entry) => {
      const below = join(path, entry.name);
      return [entry.name, entry.isSymbolicLink() ? readlinkSync(below) : stampsUnder(below)];
    });
}
