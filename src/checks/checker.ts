import { basename, join } from "node:path";
import { untrackedPaths } from "../git/status.ts";
import { readIfListed } from "../git/trees.ts";
import type { Guard } from "../guard/guard.ts";
import { compact } from "../platform/collections.ts";
import { isSmallerThan } from "../platform/files.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { Env } from "../platform/system.ts";
import type { Language } from "../platform/templates.ts";
import { joinParts } from "../platform/text.ts";
import { type CheckoutSource, Checkouts, type CleanCheckout } from "../workspace/checkouts.ts";
import { Dependencies } from "../workspace/dependencies.ts";
import { Repositories } from "../workspace/repository.ts";
import { isEnvFile, knownSecrets, type Secret } from "../workspace/secrets.ts";
import type { Store } from "../workspace/store.ts";
import { ResultCache } from "./cache.ts";
import { Change } from "./change/change.ts";
import { uncalledScripts } from "./change/definitions.ts";
import { pathMatcher } from "./change/files.ts";
import { findLeaks } from "./change/secrets.ts";
import { findUndeclared } from "./change/undeclared.ts";
import { detectSetup } from "./detect/detect.ts";
import type { CheckConfig } from "./resolve.ts";
import type { CheckResult, Concern, Evidence } from "./results.ts";
import { allSucceed, concernsAbout, notChecked } from "./results.ts";
import { Recording } from "./runners/recording.ts";
import { CommandShell, type ShellLimits } from "./shell.ts";
import { type Purpose, type Trial, type TrialRunner, trialName } from "./trials/trial.ts";
import { observe } from "./trials/trials.ts";
import { runBase } from "./trials/whole-runs.ts";
import { type Policy, verdictOn } from "./verdict/verdict.ts";

export interface TrialRecord {
  purpose: Purpose;
  /** What the results are kept under, unless they are of no use later. */
  tree?: string;
  checks: CheckResult[];
  /** For the base: the new files that the checks wrote. A folder that git ignores ends in `/`. */
  wrote?: string[];
}

/** Whoever asks for evidence keeps the results, shows the progress, and may stop it. */
export interface TrialLog {
  signal: AbortSignal;
  /** The results that are kept under this name, oldest first. It includes those that `onResult` was given. */
  runsOn(name: string): readonly CheckResult[][];
  onCommand(purpose: Purpose, command: string): void;
  onResult(record: TrialRecord): void;
}

export interface CheckerOptions {
  /** Checks run under the guard, since a test script may well end in a release. */
  guard: Pick<Guard, "folder" | "env">;
  /** Where the checkouts are made, if not in the guard's folder. */
  folder?: string;
  /** The commit whose history the checkouts have. */
  head?: string;
  timeoutMs: number;
  /** Green results are kept for later commands. */
  usesCache?: boolean;
}

/** `results` has the one that decided for each check, on the change. */
export type Assessment = { evidence: Evidence; results: CheckResult[] };

// Runners then leave watch mode, write no new snapshots, and start their own server in place of the person's.
const AS_IN_CI = { CI: "true" };
const MAX_NEEDED_BYTES = 50_000_000;

/** What the checkouts are made from. `given` is from `--setup`. */
export function sourceFor(store: Store, config: CheckConfig, env: Env, given?: string[]): CheckoutSource {
  const ownSetup = given ?? [];
  const { copy = [], setup = [], isSetupDetected, isForeign } = config;
  const needs = { copy, setup: isSetupDetected && ownSetup.length > 0 ? [] : setup, ownSetup, isForeign };
  const dependencies = new Dependencies(store.repo.root, { ...needs, detectSetup }, env);
  return { store, repositories: new Repositories(store), dependencies };
}

/** Runs a project's checks in clean checkouts. Runs, sessions, `check`, `eval` and `runs rebase` all use it. */
export class Checker {
  readonly checkouts: Checkouts;
  /** The person's, and those that a change has been found to hold. */
  readonly secrets: Secret[];
  readonly limits: Omit<ShellLimits, "signal">;

  readonly #cache?: ResultCache;
  /** The names of the trials that ran here, as opposed to those known from an earlier command. */
  readonly #fresh = new Set<string>();
  readonly #neededFiles = new Map<string, string[] | undefined>();

  constructor(
    source: CheckoutSource,
    private config: CheckConfig,
    options: CheckerOptions,
  ) {
    const { guard, folder = guard.folder, head, timeoutMs } = options;
    const { isForeign, checkMemory } = config;
    const { privateFiles } = source.dependencies;
    this.checkouts = new Checkouts(source, folder, isForeign ? withoutSecrets(guard.env) : guard.env, head);
    this.secrets = knownSecrets(source.store.repo.root, privateFiles);
    this.limits = { timeoutMs, memoryBytes: checkMemory && checkMemory * 2 ** 20 };

    if (options.usesCache) this.#cache = new ResultCache(source, config.verify);
  }

  /** The checks on the old code, which may fail. */
  baseline(tree: string, log: TrialLog): Promise<CheckResult[]> {
    return runBase(this.#runner(log), tree, this.config.verify);
  }

  /** What can be known about the change between two trees. */
  async assess(base: string, candidate: string, policy: Policy, log: TrialLog): Promise<Assessment> {
    const { store, dependencies } = this.checkouts.source;
    const { verify: commands, tests, protect = [], isForeign } = this.config;
    const { language } = policy;
    const change = new Change(store, [base, candidate], commands, tests);
    const cached = base === candidate ? undefined : this.#cache?.get(base);
    if (cached) log.onResult({ purpose: "base", tree: base, checks: cached });
    const runner = this.#runner(log);
    const observed =
      commands.length > 0 ? await observe(change, runner) : { files: change.files(), before: [], after: [] };
    const { files, before, after } = observed;
    this.#cache?.set(candidate, after);
    if (this.#fresh.has(base)) this.#cache?.set(base, before);

    const verdict = verdictOn(observed, policy, dependencies.withheld.filter(isEnvFile));
    const scripts =
      commands.length > 0 ? uncalledScripts(commands, (path) => readIfListed(store, base, path)) : [];
    const failsOnBoth = verdict.blockers.length > 0 && !allSucceed(before) && !allSucceed(after);
    const evidence = {
      ...verdict,
      tree: candidate,
      proven: commands.length > 0 ? verdict.proven : null,
      concerns: [
        ...(await this.findSecrets(base, candidate, language)),
        ...verdict.concerns,
        ...concernsAbout(language, "undeclared", findUndeclared(store, change, files)),
      ],
      notChecked: compact([
        ...verdict.notChecked,
        scripts.length > 0 && notChecked(language, "scripts", scripts),
        cached && !this.#fresh.has(base) && notChecked(language, "reusedBase"),
        isForeign && dependencies.copied.length > 0 && notChecked(language, "withheld", dependencies.copied),
      ]),
      protected: files.map(({ path }) => path).filter(pathMatcher(protect)),
      needs: failsOnBoth && !isForeign ? await this.#findNeededFiles(base, before, log) : undefined,
    };
    return { evidence, results: after };
  }

  /** The secrets that the change would publish. No message holds a value. */
  async findSecrets(base: string, candidate: string, language: Language): Promise<Concern[]> {
    const { store } = this.checkouts.source;
    const { secrets, config } = this;
    const { leaks, exposed } = await findLeaks(store, [base, candidate], secrets, config.allowSecrets);
    for (const { secret } of leaks) if (!secrets.includes(secret)) secrets.push(secret);
    const places = leaks.map(
      ({ path, secret: { file, name } }) => `${path} (${joinParts([file, name], ": ")})`,
    );
    const unignored = concernsAbout(language, "secretUnignored", exposed);
    return [...concernsAbout(language, "secretValue", places), ...unignored];
  }

  /** One trial, in a checkout of its own. */
  run(trial: Trial, log: TrialLog): Promise<CheckResult[]> {
    const { tree, commands, purpose, extra } = trial;
    const work = async ({ root, env, setup }: CleanCheckout): Promise<CheckResult[]> => {
      const place = { root, env: { ...env, ...AS_IN_CI, NODE_TEST_CONTEXT: undefined } };
      const onStart = (command: string): void => log.onCommand(purpose, command);
      const shell = new CommandShell(place, { ...this.limits, signal: log.signal }, onStart);
      try {
        const failed = await shell.runUntilFailure(setup);
        const checks: CheckResult[] = [];
        for (const command of commands)
          checks.push(failed ? setupFailure(command, failed) : await runCheck(shell, command, trial));
        const wrote = purpose === "base" ? untrackedPaths(root) : undefined;
        this.#fresh.add(trialName(trial));
        log.onResult({ purpose, tree: extra ? undefined : trialName(trial), checks, wrote });
        return checks;
      } finally {
        await shell.close();
      }
    };
    return this.checkouts.use(tree, work, { extra });
  }

  #runner(log: TrialLog): TrialRunner {
    return {
      run: (trial) => this.run(trial, log),
      results: async (trial) => log.runsOn(trialName(trial)).at(-1) ?? this.run(trial, log),
      runsOn: log.runsOn,
      isReused: (tree) => !this.#fresh.has(tree),
    };
  }

  /** The person's ignored files with which a failing base passes, if there are any. */
  async #findNeededFiles(tree: string, failures: CheckResult[], log: TrialLog): Promise<Evidence["needs"]> {
    if (this.#neededFiles.has(tree)) return this.#neededFiles.get(tree);
    const { store, dependencies } = this.checkouts.source;
    const isSmall = (path: string): boolean => isSmallerThan(join(store.repo.root, path), MAX_NEEDED_BYTES);
    const [extra, purpose] = [dependencies.withheld.filter(isSmall), "the old code with your ignored files"];
    const trial = { tree, commands: this.config.verify, purpose, extra };
    const helps = extra.length > 0 && allSucceed(await this.run(trial, log));
    const named = extra.filter((path) => failures.some(({ output }) => output.includes(basename(path))));
    this.#neededFiles.set(tree, helps ? (named.length > 0 ? named : extra) : undefined);
    return this.#neededFiles.get(tree);
  }
}

/** A log that lasts as long as the command does. */
export function memoryLog(signal: AbortSignal, onCommand: TrialLog["onCommand"] = () => {}): TrialLog {
  const runs = new Map<string | undefined, CheckResult[][]>();
  return {
    signal,
    runsOn: (name) => runs.get(name) ?? [],
    onCommand,
    onResult: ({ tree, checks }) => void runs.set(tree, [...(runs.get(tree) ?? []), checks]),
  };
}

function setupFailure(command: string, failed: CheckResult): CheckResult {
  const output = `The set-up failed: ${failed.command}\n${failed.output}`;
  return { command, exitCode: failed.exitCode, output, setupFailed: true };
}

async function runCheck(shell: CommandShell, command: string, trial: Trial): Promise<CheckResult> {
  const [{ root, env }, { only, goesOn, unhooked, coverage, bounds }] = [shell.place, trial];
  if (unhooked?.includes(command)) return { ...(await shell.run(command, bounds)), isUnhooked: true };
  const recording = await Recording.start({ root, only, goesOn, watch: coverage?.watch ?? [] }, env);
  try {
    const onStdout = (chunk: Buffer): void => recording.takeStdout(chunk);
    const result = await shell.run(command, { ...bounds, env: recording.env, onStdout });
    const report = recording.report();
    return { ...result, report, coverage: coverage && recording.coverage(coverage.isTest) };
  } finally {
    recording.close();
  }
}
