import { basename, join } from "node:path";
import * as z from "zod";
import { untrackedPaths } from "../git/status.ts";
import { changedPaths, listFolder, readIfListed } from "../git/trees.ts";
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
import { pathMatcher } from "./change/files.ts";
import { findStaleClients } from "./change/generated.ts";
import { findLeaks } from "./change/secrets.ts";
import { findUndeclared } from "./change/undeclared.ts";
import { checksNotRun } from "./detect/ci.ts";
import { type Read, staticChecks } from "./detect/commands.ts";
import { detectSetup } from "./detect/detect.ts";
import { WORKFLOWS } from "./detect/workflows.ts";
import type { CheckConfig } from "./resolve.ts";
import type { CheckResult, Concern, Evidence } from "./results.ts";
import {
  allSucceed,
  blockersAbout,
  checkSchema,
  concernsAbout,
  evidenceSchema,
  notChecked,
} from "./results.ts";
import type { RunnerCall } from "./runners/recording.ts";
import { CommandShell, type ShellLimits } from "./shell.ts";
import { runCheck } from "./trials/run-check.ts";
import { type Purpose, type Trial, type TrialRunner, trialName } from "./trials/trial.ts";
import { observe } from "./trials/trials.ts";
import { runBase } from "./trials/whole-runs.ts";
import { hasPassed, listTests, type TalliedTest, tallyTests } from "./verdict/tally.ts";
import { type Policy, verdictOn } from "./verdict/verdict.ts";

export interface TrialRecord {
  purpose: Purpose;
  /** What the results are kept under, unless they are of no use later. */
  tree?: string;
  checks: CheckResult[];
  /** For the base: the new files that the checks wrote. A folder that git ignores ends in `/`. */
  wrote?: string[];
  /** They are from an earlier command. */
  isCached?: boolean;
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
  /** Takes no result from an earlier command. */
  isFresh?: boolean;
}

/** `results` has the one that decided for each check, on the change. */
export type Assessment = { evidence: Evidence; results: CheckResult[] };

// Runners then leave watch mode, write no new snapshots, and start their own server in place of the person's.
// A task runner's cache, which may be shared, would replay a pass.
const AS_IN_CI = { CI: "true", TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true", NX_DAEMON: "false" };

const cachedRun = z.object({ checks: z.array(checkSchema), wrote: z.array(z.string()).optional() });
const cachedAssessment = z.object({ evidence: evidenceSchema, results: z.array(checkSchema) });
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

  #cache?: ResultCache;
  readonly #calls = new Map<string, RunnerCall[]>();
  #isBaseCached = false;
  /** The names of the trials that ran here, as opposed to those known from an earlier command. */
  readonly #fresh = new Set<string>();
  readonly #neededFiles = new Map<string, string[] | undefined>();

  constructor(
    source: CheckoutSource,
    private config: CheckConfig,
    private options: CheckerOptions,
  ) {
    const { guard, folder = guard.folder, head, timeoutMs } = options;
    const { isForeign, checkMemory } = config;
    const { privateFiles } = source.dependencies;
    this.checkouts = new Checkouts(source, folder, isForeign ? withoutSecrets(guard.env) : guard.env, head);
    this.secrets = knownSecrets(source.store.repo.root, privateFiles);
    this.limits = { timeoutMs, memoryBytes: checkMemory && checkMemory * 2 ** 20 };
  }

  /** The checks on the old code, which may fail. */
  baseline(tree: string, log: TrialLog): Promise<CheckResult[]> {
    this.#takeBase(tree, log);
    return runBase(this.#runner(log), tree, this.config.verify);
  }

  /** What can be known about the change between two trees. */
  async assess(base: string, candidate: string, policy: Policy, log: TrialLog): Promise<Assessment> {
    const { language, allowFailing, allowTestChanges } = policy;
    const { verify, tests, protect = [] } = this.config;
    const key = [base, candidate, language, Boolean(allowFailing), Boolean(allowTestChanges), tests];
    const known = verify.length > 0 ? this.#cached(key, cachedAssessment) : undefined;
    const { evidence, results } = known ?? (await this.#assess(base, candidate, policy, log));
    const isGreen = verify.length > 0 && allSucceed(results) && evidence.blockers.length === 0;
    if (known)
      evidence.notChecked = [...evidence.notChecked.filter(isNotReuse), notChecked(language, "reused")];
    else if (isGreen && !evidence.untried && !evidence.concerns.some(({ code }) => code === "flaky"))
      this.#results.set(key, { evidence, results: results.map(forCache) });
    evidence.concerns.unshift(...(await this.findSecrets(base, candidate, language)));
    evidence.protected = changedPaths(this.checkouts.source.store, base, candidate).filter(
      pathMatcher(protect),
    );
    return { evidence, results };
  }

  async #assess(base: string, candidate: string, policy: Policy, log: TrialLog): Promise<Assessment> {
    const { store, dependencies } = this.checkouts.source;
    const { verify: commands, tests, isForeign } = this.config;
    const { language } = policy;
    const change = new Change(store, [base, candidate], commands, tests);
    const hasChecks = commands.length > 0;
    if (hasChecks && base !== candidate) this.#takeBase(base, log);
    const observed = hasChecks
      ? await observe(change, this.#runner(log))
      : { files: change.files(), before: [], after: [] };
    const { files, before, after } = observed;

    const verdict = verdictOn(observed, policy, dependencies.withheld.filter(isEnvFile));
    const notRun = hasChecks
      ? checksNotRun(commands, listFolder(store, base, WORKFLOWS), this.#reader(base))
      : [];
    const failsOnBoth = !allSucceed(before) && !allSucceed(after);
    const needs = failsOnBoth && !isForeign ? await this.#findNeededFiles(base, before, log) : undefined;
    const isCached = this.#isBaseCached && !this.#fresh.has(base);
    const evidence = {
      ...verdict,
      tree: candidate,
      proven: hasChecks ? verdict.proven : null,
      blockers: [...verdict.blockers, ...blockersAbout(language, "needsFiles", needs ?? [])],
      concerns: [
        ...verdict.concerns,
        ...concernsAbout(language, "undeclared", findUndeclared(store, change, files)),
        ...concernsAbout(
          language,
          "staleClient",
          findStaleClients(files, dependencies, commands, this.#reader(base)),
        ),
      ],
      notChecked: compact([
        ...verdict.notChecked,
        notRun.length > 0 && notChecked(language, "scripts", notRun),
        isCached && notChecked(language, "reusedBase"),
        isForeign && dependencies.copied.length > 0 && notChecked(language, "withheld", dependencies.copied),
      ]),
      protected: [],
      needs,
    };
    return { evidence, results: after };
  }

  get #results(): ResultCache {
    this.#cache ??= new ResultCache(this.checkouts.source, this.config.verify);
    return this.#cache;
  }

  #cached<Value>(key: unknown, schema: z.ZodType<Value>): Value | undefined {
    // Made even then, so that it knows the person's packages as they were before the checks ran.
    const known = this.#results.get(key, schema);
    return this.options.isFresh ? undefined : known;
  }

  #takeBase(tree: string, log: TrialLog): void {
    const known = log.runsOn(tree).length === 0 && this.#cached(tree, cachedRun);
    if (!known) return;
    this.#isBaseCached = true;
    log.onResult({ purpose: "base", tree, ...known, isCached: true });
  }

  #reader(tree: string): Read {
    return (path) => readIfListed(this.checkouts.source.store, tree, path);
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

  /** One trial, in a clean checkout. */
  run(trial: Trial, log: TrialLog): Promise<CheckResult[]> {
    const { tree, commands, purpose, extra, testsOnly, callsOf } = trial;
    const isWhole = purpose === "base" || purpose === "candidate";
    const statics = staticChecks(this.config.verify, this.#reader(tree));
    const work = async ({ root, env, setup, keepInstalled }: CleanCheckout): Promise<CheckResult[]> => {
      const place = { root, env: { ...env, ...AS_IN_CI, NODE_TEST_CONTEXT: undefined } };
      const onStart = (command: string): void => log.onCommand(purpose, command);
      const shell = new CommandShell(place, { ...this.limits, signal: log.signal }, onStart);
      try {
        const failed = await shell.runUntilFailure(setup);
        if (!failed) keepInstalled();
        const check = async (command: string): Promise<CheckResult> => {
          if (failed) return setupFailure(command, failed);
          if (testsOnly && statics.includes(command))
            return { command, exitCode: 0, output: "", isPartial: true };
          const { result, calls } = await runCheck(shell, command, trial, this.#calls.get(callsOf + command));
          if (isWhole && calls?.length) this.#calls.set(tree + command, calls);
          return result;
        };
        const checks: CheckResult[] = [];
        for (const command of commands)
          checks.push({ ...(await check(command)), isStatic: statics.includes(command) || undefined });
        const wrote = isWhole ? untrackedPaths(root) : undefined;
        this.#fresh.add(trialName(trial));
        if (
          isWhole &&
          allSucceed(checks) &&
          checks.every(({ report, isUnhooked }) => !report?.problem && !isUnhooked)
        )
          this.#cache?.set(tree, { checks: checks.map(forCache), wrote });
        const kept = {
          tree: extra ? undefined : trialName(trial),
          wrote: purpose === "base" ? wrote : undefined,
        };
        log.onResult({ purpose, checks, ...kept });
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
      knowsCalls: (tree, command) => this.#calls.has(tree + command),
      runsOn: log.runsOn,
      isReused: (tree) => !this.#fresh.has(tree),
    };
  }

  /** The person's ignored files with which a failing base passes, or some of its failing tests do. */
  async #findNeededFiles(tree: string, failures: CheckResult[], log: TrialLog): Promise<Evidence["needs"]> {
    if (this.#neededFiles.has(tree)) return this.#neededFiles.get(tree);
    const { store, dependencies } = this.checkouts.source;
    const isSmall = (path: string): boolean => isSmallerThan(join(store.repo.root, path), MAX_NEEDED_BYTES);
    const [extra, purpose] = [dependencies.withheld.filter(isSmall), "the old code with your ignored files"];
    const trial = { tree, commands: this.config.verify, purpose, extra };
    const given = extra.length > 0 ? await this.run(trial, log) : failures;
    const isCured = ({ name, failed }: TalliedTest): boolean =>
      failed > 0 && hasPassed(tallyTests(given).get(name));
    const helps = allSucceed(given) || listTests(failures).some(isCured);
    const named = extra.filter((path) => JSON.stringify(failures).includes(basename(path)));
    this.#neededFiles.set(tree, helps ? (named.length > 0 ? named : extra) : undefined);
    return this.#neededFiles.get(tree);
  }
}

/** A log that lasts as long as the command does. */
export function memoryLog(signal: AbortSignal, shown?: Pick<TrialLog, "onCommand" | "onResult">): TrialLog {
  const runs = new Map<string | undefined, CheckResult[][]>();
  return {
    signal,
    runsOn: (name) => runs.get(name) ?? [],
    onCommand: (purpose, command) => shown?.onCommand(purpose, command),
    onResult(record) {
      runs.set(record.tree, [...(runs.get(record.tree) ?? []), record.checks]);
      shown?.onResult(record);
    },
  };
}

function forCache(result: CheckResult): CheckResult {
  return { ...result, output: "", coverage: undefined };
}

function isNotReuse({ code }: Evidence["notChecked"][number]): boolean {
  return code !== "reused-base";
}

function setupFailure(command: string, failed: CheckResult): CheckResult {
  const output = `The set-up failed: ${failed.command}\n${failed.output}`;
  return { command, exitCode: failed.exitCode, output, setupFailed: true };
}
