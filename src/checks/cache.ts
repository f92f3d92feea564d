import { readFileSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import * as z from "zod";
import { GUARD_VARIABLE } from "../guard/variables.ts";
import { version } from "../package.ts";
import { compact } from "../platform/collections.ts";
import { orUndefined } from "../platform/errors.ts";
import * as disk from "../platform/files.ts";
import { isInside, realPath } from "../platform/paths.ts";
import { findProgram } from "../platform/shell.ts";
import { hash, parseJson } from "../platform/text.ts";
import type { CheckoutSource } from "../workspace/checkouts.ts";
import { allSucceed, type CheckResult, checkSchema, evidenceSchema } from "./results.ts";

const [KEEP_MS, MAX_ENTRIES] = [24 * 3_600_000, 200];
const OF_THE_TERMINAL =
  /^(_|SHLVL|(OLD)?PWD|COLUMNS|LINES|WINDOWID|GPG_TTY|SSH_(TTY|CLIENT|CONNECTION)|(I?TERM|WT|XDG)_SESSION(_ID)?|TMUX(_PANE)?)$/;
// These differ between a terminal, a git hook and a hook of Copilot's, which share their results.
const OF_THE_CALLER =
  /^((AGENT_PATTERNS|COPILOT|GIT|BASH_FUNC)_.*|TMPDIR|TE?MP|CLAUDE_.*|PLUGIN_.*|npm_(command|lifecycle_.*))$/;
const TOOLS = ["node", "bun", "python3", "go", "cargo", "java", "cc"];
// Every test run writes to these.
const TOOL_CACHES = /^(\.cache|\.git|\.vite(st|-temp)?|__pycache__)$/;

const runSchema = z.object({ checks: z.array(checkSchema), wrote: z.array(z.string()) });
const assessmentSchema = z.object({ evidence: evidenceSchema, results: z.array(checkSchema) });

/** `wrote` are the new files that the checks left. */
type WholeRun = z.infer<typeof runSchema>;
/** `results` has the one that decided for each check, on the change. */
export type Assessment = z.infer<typeof assessmentSchema>;

/**
 * What checks have shown, for later runs, sessions and `check` alike. Only successes are kept: a failure that has
 * since been cured would let a change break that test unnoticed.
 */
export class ResultCache {
  readonly #folder = join(disk.stateHome(), "results");
  #conditions?: string;

  /** One that `isFresh` keeps results, and gives none. */
  constructor(
    private source: CheckoutSource,
    private commands: readonly string[],
    private isFresh = false,
    private sandbox?: object,
  ) {}

  getRun(tree: string): WholeRun | undefined {
    return this.#get(tree, runSchema);
  }

  setRun(tree: string, { checks, wrote }: WholeRun): void {
    if (allSucceed(checks) && !checks.some(({ report, isUnhooked }) => report?.problem || isUnhooked))
      this.#set(tree, { checks: checks.map(withoutOutput), wrote });
  }

  getAssessment(key: unknown): Assessment | undefined {
    return this.#get(key, assessmentSchema);
  }

  setAssessment(key: unknown, { evidence, results }: Assessment): void {
    const { blockers, untried, concerns } = evidence;
    const isFlaky = concerns.some(({ code }) => code === "flaky");
    if (allSucceed(results) && blockers.length === 0 && !untried && !isFlaky)
      this.#set(key, { evidence, results: results.map(withoutOutput) });
  }

  #get<Value>(key: unknown, schema: z.ZodType<Value>): Value | undefined {
    if (this.commands.length === 0) return undefined;
    // Asked for even if it is fresh, so that the person's packages are known as they were before any check ran.
    const path = this.#path(key);
    // Whatever is wrong with the entry, the checks can be run.
    if (this.isFresh || !orUndefined(() => Date.now() - statSync(path).mtimeMs < KEEP_MS)) return undefined;
    return orUndefined(() => schema.parse(parseJson(readFileSync(path, "utf8"))));
  }

  #set(key: unknown, value: object): void {
    if (!this.#conditions) return;
    try {
      disk.makePrivateFolder(this.#folder);
      disk.writeText(this.#path(key), JSON.stringify(value));
      const paths = disk.namesIn(this.#folder).map((name) => join(this.#folder, name));
      paths.sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs);
      for (const path of paths.slice(MAX_ENTRIES)) disk.removeTree(path);
    } catch {
      // A home that cannot be written to costs only time.
    }
  }

  #path(key: unknown): string {
    this.#conditions ??= conditionsOf(this.source, this.commands);
    return join(this.#folder, `${hash([key, this.#conditions, this.sandbox])}.json`);
  }
}

const withoutOutput = (result: CheckResult): CheckResult => ({ ...result, output: "", coverage: undefined });

/** Results depend on the commands, on the environment, and on each file that a checkout is given. */
function conditionsOf({ store, dependencies }: CheckoutSource, commands: readonly string[]): string {
  const { root } = store.repo;
  const { env, needs, sources } = dependencies;
  const isOurs = (folder: string): unknown => env[GUARD_VARIABLE] && folder.startsWith(env[GUARD_VARIABLE]);
  const PATH = env.PATH?.split(delimiter).filter((folder) => !isOurs(folder) && !folder.endsWith("git-core"));
  const variables = Object.entries({ ...env, PATH }).filter(
    ([name]) => !OF_THE_TERMINAL.test(name) && !OF_THE_CALLER.test(name),
  );
  const stamps = (path: string): string =>
    [...disk.stampsUnder(realPath(resolve(root, path)), TOOL_CACHES)].join();
  const files = sources.map((path) => hash(stamps(path)));
  // An upgrade replaces a program, or an entry of Python's folder of packages.
  const hasVenv = sources.some((path) => path.endsWith("venv"));
  const programs = TOOLS.map((name) => findProgram(name, env));
  const shared = [...programs, ...(hasVenv ? [] : dependencies.pythonPaths())];
  const outside = compact(shared).filter((path) => !isInside(root, path));
  const tools = outside.map((path) => statSync(path).mtimeMs);
  return hash([version, process.version, root, commands, needs, variables.sort(), files, tools]);
}
