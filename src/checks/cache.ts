import { readFileSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import type * as z from "zod";
import { GUARD_VARIABLE } from "../guard/variables.ts";
import { version } from "../package.ts";
import { orUndefined } from "../platform/errors.ts";
import { makePrivateFolder, namesIn, removeTree, stateHome, writeText } from "../platform/files.ts";
import { realPath } from "../platform/paths.ts";
import { hash, parseJson } from "../platform/text.ts";
import type { CheckoutSource } from "../workspace/checkouts.ts";
import { stampsUnder } from "../workspace/packages.ts";

const [KEEP_MS, MAX_ENTRIES] = [24 * 3_600_000, 200];
const OF_THE_TERMINAL =
  /^(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|(I?TERM|WT|XDG)_SESSION(_ID)?|TMUX(_PANE)?)$/;
// These differ between a terminal, a git hook and a hook of Copilot's, which share their results.
const OF_THE_CALLER =
  /^((AGENT_PATTERNS|COPILOT|GIT|BASH_FUNC)_.*|TMPDIR|TE?MP|CLAUDE_.*|PLUGIN_.*|npm_(command|lifecycle_.*))$/;
// Every test run writes to these.
const TOOL_CACHES = /^(\.cache|\.git|\.vite(st|-temp)?|__pycache__)$/;

/**
 * What checks have shown, for later runs, sessions and `check` alike. Callers keep only successes: a failure that
 * has since been cured would let a change break that test unnoticed.
 */
export class ResultCache {
  readonly #folder = join(stateHome(), "results");
  readonly #conditions: string;

  /** The results depend on the commands, on the environment, and on each file that a checkout is given. */
  constructor({ store, dependencies }: CheckoutSource, commands: readonly string[]) {
    const { root } = store.repo;
    const { env, needs } = dependencies;
    const isOurs = (folder: string): unknown => env[GUARD_VARIABLE] && folder.startsWith(env[GUARD_VARIABLE]);
    const PATH = env.PATH?.split(delimiter).filter(
      (folder) => !isOurs(folder) && !folder.endsWith("git-core"),
    );
    const variables = Object.entries({ ...env, PATH }).filter(
      ([name]) => !OF_THE_TERMINAL.test(name) && !OF_THE_CALLER.test(name),
    );
    const stamps = (path: string): string =>
      [...stampsUnder(realPath(resolve(root, path)), TOOL_CACHES)].join();
    const files = dependencies.sources.map((path) => hash(stamps(path)));
    this.#conditions = hash([version, process.version, root, commands, needs, variables.sort(), files]);
  }

  get<Value>(key: unknown, schema: z.ZodType<Value>): Value | undefined {
    const path = this.#path(key);
    // Whatever is wrong with the entry, the checks can be run.
    if (!orUndefined(() => Date.now() - statSync(path).mtimeMs < KEEP_MS)) return undefined;
    return orUndefined(() => schema.parse(parseJson(readFileSync(path, "utf8"))));
  }

  set(key: unknown, value: object): void {
    try {
      makePrivateFolder(this.#folder);
      writeText(this.#path(key), JSON.stringify(value));
      const paths = namesIn(this.#folder).map((name) => join(this.#folder, name));
      paths.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
      for (const path of paths.slice(MAX_ENTRIES)) removeTree(path);
    } catch {
      // A home that cannot be written to costs only time.
    }
  }

  #path(key: unknown): string {
    return join(this.#folder, `${hash([key, this.#conditions])}.json`);
  }
}
