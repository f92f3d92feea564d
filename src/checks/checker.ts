import { basename, join } from "node:path";
import { changedPaths, grepTree, listFolder, pathMatcher, readIfListed } from "../git/trees.ts";
import type { Guard } from "../guard/guard.ts";
import type { Sandbox } from "../guard/sandbox.ts";
import { compact, unique, without } from "../platform/collections.ts";
import { isSmallerThan } from "../platform/files.ts";
import { withoutSecrets } from "../platform/secrets.ts";
import type { Env } from "../platform/system.ts";
import type { Language } from "../platform/templates.ts";
import { joinParts } from "../platform/text.ts";
import { type CheckoutSource, Checkouts } from "../workspace/checkouts.ts";
import { Dependencies } from "../workspace/dependencies.ts";
import { Repositories } from "../workspace/repository.ts";
import { isEnvFile, knownSecrets, type Secret } from "../workspace/secrets.ts";
import type { Store } from "../workspace/store.ts";
import { type Assessment, ResultCache } from "./cache.ts";
import { Change } from "./change/change.ts";
import { findLeaks } from "./change/secrets.ts";
import { loadGrammars } from "./change/syntax.ts";
import { findStaleClients, findUndeclared } from "./change/undeclared.ts";
import { checksNotRun } from "./detect/ci.ts";
import type { Read } from "./detect/commands.ts";
import { detectChecks } from "./detect/detect.ts";
import { WORKFLOWS } from "./detect/workflows.ts";
import { blockersAbout, type Concern, concernsAbout, notChecked } from "./findings.ts";
import { refusedWrites, sandboxRefusal } from "./refusals.ts";
import type { CheckConfig } from "./resolve.ts";
import { allSucceed, type CheckResult, type Evidence } from "./results.ts";
import type { ShellLimits } from "./shell.ts";
import { CheckoutRunner, memoryLog, type Trial, type TrialLog, type TrialRecord } from "./trials/trial.ts";
import { observe } from "./trials/trials.ts";
import { runBase } from "./trials/whole-runs.ts";
import { hasPassed, listTests, type TalliedTest, tallyTests } from "./verdict/tally.ts";
import { type Policy, verdictOn } from "./verdict/verdict.ts";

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
  sandbox?: Sandbox;
  /** A tree of the person's own code. No other is ever tried outside the sandbox. */
  ownTree?: string;
}

const MAX_NEEDED_BYTES = 50_000_000;

/** What the checkouts are made from. `given` is from `--setup`. */
export function sourceFor(store: Store, config: CheckConfig, env: Env, given?: string[]): CheckoutSource {
  const ownSetup = given ?? [];
  const { copy = [], setup = [], isSetupDetected, isForeign } = config;
  const needs = { copy, setup: isSetupDetected && ownSetup.length > 0 ? [] : setup, ownSetup, isForeign };
  const detectSetup = (root: string): string[] => detectChecks(root).setup;
  const dependencies = new Dependencies(store.repo.root, { ...needs, detectSetup }, env);
  return { store, repositories: new Repositories(store), dependencies };
}

/** Runs a project's checks in clean checkouts. Runs, sessions, `check`, `eval` and `runs rebase` all use it. */
export class Checker {
  readonly checkouts: Checkouts;
  /** The person's, and those that a change has been found to hold. */
  readonly secrets: Secret[];
  readonly limits: Omit<ShellLimits, "signal">;

  readonly #store: Store;
  readonly #cache: ResultCache;
  readonly #runner: CheckoutRunner;
  readonly #neededFiles = new Map<string, string[] | undefined>();
  #isBaseCached = false;

  constructor(
    source: CheckoutSource,
    private config: CheckConfig,
    private options: CheckerOptions,
  ) {
    const { guard, folder = guard.folder, head, timeoutMs, sandbox } = options;
    const { isForeign, checkMemory } = config;
    const { origin, ignored, copied } = source.dependencies;
    const env = isForeign ? withoutSecrets(guard.env) : guard.env;
    this.checkouts = new Checkouts(source, folder, env, head, sandbox);
    this.#store = source.store;
    this.secrets = knownSecrets(origin, [...ignored, ...copied]);
    this.limits = { timeoutMs, memoryBytes: checkMemory && checkMemory * 2 ** 20 };
    this.#cache = new ResultCache(source, config.verify, options.isFresh, sandbox && { ...config.sandbox });
    this.#runner = new CheckoutRunner(this.checkouts, config.verify, this.limits, this.#cache);
  }

  /** One trial, in a clean checkout. */
  run(trial: Trial, log: TrialLog): Promise<CheckResult[]> {
    return this.#runner.withLog(log).run(trial);
  }

  /** The checks on the old code, which may fail. */
  async baseline(tree: string, log: TrialLog): Promise<CheckResult[]> {
    const [{ sandbox, ownTree }, { verify: commands }] = [this.options, this.config];
    this.#takeBase(tree, log);
    if (!sandbox || tree !== ownTree || log.runsOn(tree).length > 0)
      return runBase(this.#runner.withLog(log), tree, commands);
    // Held back, since what the sandbox has made fail must not be kept as an old failure.
    const records: TrialRecord[] = [];
    const held = memoryLog(log.signal, { onCommand: log.onCommand, onResult: (it) => records.push(it) });
    const results = await runBase(this.#runner.withLog(held), tree, commands);
    const rerun = (purpose: string, isUnconfined: boolean): Promise<CheckResult[]> =>
      this.run({ tree, commands, purpose, testsOnly: true, isUnconfined }, held);
    if (!allSucceed(results) && isCuredIn(await rerun("the old code outside the sandbox", true), results)) {
      // Once more, or a flaky test would be blamed on the sandbox.
      const again = await rerun("the old code again", false);
      const users = (name: string): string[] => grepTree(this.#store, tree, ["-wF", "-e", name]);
      const isUsed = (name: string): boolean => users(name).some((path) => !/^\.github\/|\.md$/.test(path));
      if (!isCuredIn(again, results)) throw sandboxRefusal(again, sandbox, isUsed);
    }
    for (const record of records) log.onResult(record);
    return results;
  }

  /** What can be known about the change between two trees. */
  async assess(base: string, candidate: string, policy: Policy, log: TrialLog): Promise<Assessment> {
    const { language, allowFailing, allowTestChanges } = policy;
    const { tests, mutate, protect = [] } = this.config;
    const key = [base, candidate, language, Boolean(allowFailing), Boolean(allowTestChanges), tests, mutate];
    const known = this.#cache.getAssessment(key);
    const { evidence, results } = known ?? (await this.#assess(base, candidate, policy, log));
    if (known) {
      const others = evidence.notChecked.filter(({ code }) => code !== "reused-base");
      evidence.notChecked = [...others, notChecked(language, "reused")];
    } else this.#cache.setAssessment(key, { evidence, results });
    // These depend on more than the checks do, and cost little.
    evidence.concerns.unshift(...(await this.findSecrets(base, candidate, language)));
    const paths = changedPaths(this.#store, base, candidate);
    return { evidence: { ...evidence, protected: paths.filter(pathMatcher(protect)) }, results };
  }

  /** The secrets that the change would publish. No message holds a value. */
  async findSecrets(base: string, candidate: string, language: Language): Promise<Concern[]> {
    const { secrets, config } = this;
    const { leaks, exposed } = await findLeaks(this.#store, [base, candidate], secrets, config.allowSecrets);
    for (const { secret } of leaks) if (!secrets.includes(secret)) secrets.push(secret);
    const origin = ({ file, name }: Secret): string => joinParts([file, name], ": ");
    const places = leaks.map(({ path, secret }) => `${path} (${origin(secret)})`);
    const unignored = concernsAbout(language, "secretUnignored", exposed);
    return [...concernsAbout(language, "secretValue", places), ...unignored];
  }

  async #assess(base: string, candidate: string, policy: Policy, log: TrialLog): Promise<Assessment> {
    const { store, dependencies } = this.checkouts.source;
    const { verify: commands, tests, isForeign } = this.config;
    const { language } = policy;
    const change = new Change(store, [base, candidate], commands, tests);
    const runner = this.#runner.withLog(log);
    await loadGrammars(change.paths);
    const hasChecks = commands.length > 0;
    if (base !== candidate) this.#takeBase(base, log);
    if (base !== candidate && hasChecks && this.options.sandbox) await this.baseline(base, log);
    const observed = hasChecks
      ? await observe(change, runner, this.config.mutate)
      : { files: change.files(), before: [], after: [] };
    const { files, before, after } = observed;

    const settings = dependencies.withheld.filter(isEnvFile);
    const verdict = verdictOn(observed, policy, settings);
    const read: Read = (path) => readIfListed(store, base, path);
    const notRun = hasChecks ? checksNotRun(commands, listFolder(store, base, WORKFLOWS), read) : [];
    const failsOnBoth = !allSucceed(before) && !allSucceed(after);
    const needs = failsOnBoth && !isForeign ? await this.#findNeededFiles(base, before, log) : undefined;
    const wanted = failsOnBoth && isForeign ? settings : [];
    const withheld = unique([...without(dependencies.copied, dependencies.given), ...wanted]);
    const evidence = {
      ...verdict,
      tree: candidate,
      proven: hasChecks ? verdict.proven : null,
      blockers: [
        ...verdict.blockers,
        ...blockersAbout(language, "needsFiles", needs ?? []),
        ...blockersAbout(language, "sandbox", this.options.sandbox ? refusedWrites(after) : []),
      ],
      concerns: [
        ...verdict.concerns,
        ...concernsAbout(language, "undeclared", findUndeclared(store, change, files)),
        ...concernsAbout(language, "staleClient", findStaleClients(change, dependencies, read)),
      ],
      notChecked: compact([
        ...verdict.notChecked,
        notRun.length > 0 && notChecked(language, "scripts", notRun),
        this.#isBaseCached && runner.isReused(base) && notChecked(language, "reusedBase"),
        withheld.length > 0 && notChecked(language, "withheld", withheld),
      ]),
      protected: [],
      needs,
    };
    return { evidence, results: after };
  }

  #takeBase(tree: string, log: TrialLog): void {
    const known = log.runsOn(tree).length === 0 && this.#cache.getRun(tree);
    if (!known) return;
    this.#isBaseCached = true;
    log.onResult({ purpose: "base", tree, ...known, isCached: true });
  }

  /** The person's ignored files with which a failing base passes, or some of its failing tests do. */
  async #findNeededFiles(tree: string, failures: CheckResult[], log: TrialLog): Promise<Evidence["needs"]> {
    if (this.#neededFiles.has(tree)) return this.#neededFiles.get(tree);
    const { store, dependencies } = this.checkouts.source;
    const isSmall = (path: string): boolean => isSmallerThan(join(store.repo.root, path), MAX_NEEDED_BYTES);
    const [extra, purpose] = [dependencies.withheld.filter(isSmall), "the old code with your ignored files"];
    const trial = { tree, commands: this.config.verify, purpose, extra };
    const given = extra.length > 0 ? await this.run(trial, log) : failures;
    const helps = isCuredIn(given, failures);
    const named = extra.filter((path) => JSON.stringify(failures).includes(basename(path)));
    this.#neededFiles.set(tree, helps ? (named.length > 0 ? named : extra) : undefined);
    return this.#neededFiles.get(tree);
  }
}

/** Whether the checks that had these `failures` now succeed, or one of their failing tests does. */
function isCuredIn(results: CheckResult[], failures: CheckResult[]): boolean {
  const isCured = ({ name, failed }: TalliedTest): boolean =>
    failed > 0 && hasPassed(tallyTests(results).get(name));
  return allSucceed(results) || listTests(failures).some(isCured);
}
