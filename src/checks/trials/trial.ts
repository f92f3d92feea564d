import { delimiter, join } from "node:path";
import { untrackedPaths } from "../../git/status.ts";
import { readIfListed } from "../../git/trees.ts";
import { hash, joinParts } from "../../platform/text.ts";
import type { Checkouts, CleanCheckout } from "../../workspace/checkouts.ts";
import type { ResultCache } from "../cache.ts";
import { partsOf, type Read, staticChecks } from "../detect/commands.ts";
import { type CheckResult, commandsWhere, hasNames } from "../results.ts";
import type { RecordingRequest } from "../runners/channel.ts";
import { Recording, type RunnerCall } from "../runners/recording.ts";
import { type Bounds, CommandShell, type ShellLimits } from "../shell.ts";

/** What a trial is for. Any other text than these two says what it tries. */
export type Purpose = "base" | "candidate" | (string & {});

/** One run of some checks, in a clean checkout. */
export interface Trial extends Pick<RecordingRequest, "only" | "goesOn" | "bails" | "testsOnly"> {
  tree: string;
  commands: readonly string[];
  purpose: Purpose;
  /** Tells a repeat from an earlier try, whose results would otherwise answer it. */
  attempt?: string;
  /** In place of each command, its runners are started as they were on this tree, with no set-up or step before them. */
  callsOf?: string;
  /** The commands to run exactly as the person would, with no hook of ours in them. */
  unhooked?: readonly string[];
  coverage?: { watch: string[]; isTest(path: string): boolean };
  /** Tighter than the usual ones. They do not apply to the set-up. */
  bounds?: Bounds;
  /** Ignored paths of the person's to run them with. */
  extra?: string[];
  /** Only for the person's own code, before any other has run. */
  isUnconfined?: boolean;
}

/** Where trials run. */
export interface TrialRunner {
  run(trial: Trial): Promise<CheckResult[]>;
  /** The results that this trial has had, or else new ones. */
  results(trial: Trial): Promise<CheckResult[]>;
  /** Whether it is known how the checks of these tests have started their runners on this tree. */
  knowsCalls(tree: string, tests: readonly { command: string }[]): boolean;
  /** Every run of all the checks on this tree, oldest first. */
  runsOn(tree: string): readonly CheckResult[][];
  /** Whether the latest of those dates from before this command, since when the machine may have changed. */
  isReused(tree: string): boolean;
}

/** Whether it runs all the checks on one end of a change. */
export function isWhole({ purpose }: Pick<Trial, "purpose">): boolean {
  return purpose === "base" || purpose === "candidate";
}

/** What its results are kept under. */
export function trialName({ tree, commands, purpose, attempt, only, unhooked, callsOf }: Trial): string {
  if (isWhole({ purpose })) return tree;
  return `${tree}/${hash([purpose, attempt, commands, only, unhooked, callsOf]).slice(0, 16)}`;
}

// A new test may loop on the old code. What the whole suite has needed tells how long to wait for it.
const BOUNDS = { minMs: 20_000, minBytes: 2 ** 30, times: 4 };

export function boundsFrom(results: readonly CheckResult[], graceMs = BOUNDS.minMs): Bounds {
  const finished = results.filter(({ stoppedBy }) => !stoppedBy);
  const most = (key: "elapsedMs" | "peakBytes"): number =>
    BOUNDS.times * Math.max(0, ...finished.map((each) => each[key] ?? 0));
  return { timeoutMs: graceMs + most("elapsedMs"), memoryBytes: BOUNDS.minBytes + most("peakBytes") };
}

/** The needed commands, after those before them that name no tests: one of them may be their build. */
export function withBuilds(results: CheckResult[], users: { command: string }[]): string[] {
  const isNeeded = ({ command }: CheckResult): boolean => users.some((user) => user.command === command);
  const upToLast = results.slice(0, results.findLastIndex(isNeeded) + 1);
  return commandsWhere(upToLast, (each) => isNeeded(each) || !(hasNames(each) || each.isStatic));
}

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

// Runners then leave watch mode, write no new snapshots, and start their own server in place of the person's.
// A task runner's cache, which may be shared, would replay a pass.
const AS_IN_CI = { CI: "true", TURBO_FORCE: "true", NX_SKIP_NX_CACHE: "true", NX_DAEMON: "false" };

/** Runs trials in a clean checkout, and reads the result of each test. */
export class CheckoutRunner {
  /** By tree and command. They hold the whole environment, and so are never stored. */
  readonly #calls = new Map<string, RunnerCall[]>();
  /** The names of the trials that ran here, as opposed to those known from an earlier command. */
  readonly #fresh = new Set<string>();
  #wrote?: string[];

  constructor(
    private checkouts: Checkouts,
    private commands: readonly string[],
    private limits: Omit<ShellLimits, "signal">,
    private cache: ResultCache,
  ) {}

  withLog(log: TrialLog): TrialRunner {
    const run = (trial: Trial): Promise<CheckResult[]> =>
      this.checkouts.use(trial.tree, (checkout) => this.#run(trial, checkout, log), trial);
    return {
      run,
      results: async (trial) => log.runsOn(trialName(trial)).at(-1) ?? run(trial),
      knowsCalls: (tree, tests) => tests.every(({ command }) => this.#calls.has(tree + command)),
      runsOn: log.runsOn,
      isReused: (tree) => !this.#fresh.has(tree),
    };
  }

  async #run(trial: Trial, checkout: CleanCheckout, log: TrialLog): Promise<CheckResult[]> {
    const { tree, purpose, extra, testsOnly } = trial;
    const { root } = checkout;
    const setup = trial.callsOf ? [] : checkout.setup;
    const read: Read = (path) => readIfListed(this.checkouts.source.store, tree, path);
    const statics = staticChecks(this.commands, read);
    const own = { ...AS_IN_CI, ...activated(this.commands, checkout), NODE_TEST_CONTEXT: undefined };
    // Tests that are made from a set would otherwise swap their names from one run to the next.
    const env = { PYTHONHASHSEED: "1", ...checkout.env, ...own };
    const onStart = (command: string): void => log.onCommand(purpose, command);
    const limits = { ...this.limits, signal: log.signal };
    const shellFor = (use: "set-up" | "check"): CommandShell => {
      const confinement = trial.isUnconfined ? undefined : checkout.confine(use);
      return new CommandShell({ root, env, confinement }, limits, onStart);
    };
    const [installer, shell] = [shellFor("set-up"), shellFor("check")];
    try {
      const failed = await installer.runUntilFailure(setup);
      if (!failed && !trial.callsOf) checkout.keepInstalled();
      const checks: CheckResult[] = [];
      for (const command of trial.commands) {
        if (failed) checks.push(setupFailure(command, failed));
        else if (!statics.includes(command)) checks.push(await this.#runCheck(shell, command, trial));
        else if (testsOnly)
          checks.push({ command, exitCode: 0, output: "", isStatic: true, isPartial: true });
        else checks.push({ ...(await shell.run(command, trial.bounds)), isStatic: true });
      }
      // Looking takes long among many files, and the checks write the same on both ends.
      if (purpose === "base" || (isWhole(trial) && !this.#wrote)) this.#wrote = untrackedPaths(root);
      const wrote = this.#wrote;
      if (wrote && isWhole(trial)) this.cache.setRun(tree, { checks, wrote });
      this.#fresh.add(trialName(trial));
      const name = extra ? undefined : trialName(trial);
      log.onResult({ purpose, checks, tree: name, wrote: purpose === "base" ? wrote : undefined });
      return checks;
    } finally {
      await shell.close();
      if (setup.length > 0) await installer.close();
    }
  }

  async #runCheck(shell: CommandShell, command: string, trial: Trial): Promise<CheckResult> {
    const { root, env } = shell.place;
    const { only, goesOn, bails, testsOnly, unhooked, coverage, bounds, callsOf } = trial;
    if (unhooked?.includes(command)) return { ...(await shell.run(command, bounds)), isUnhooked: true };
    const [watch, isDirect] = [coverage?.watch ?? [], callsOf !== undefined];
    const recording = new Recording({ root, only, goesOn, bails, testsOnly, watch, isDirect }, env);
    try {
      const onStdout = (chunk: Buffer): void => recording.takeStdout(chunk);
      const options = { ...bounds, shownAs: command, onStdout };
      const direct: CheckResult[] = [];
      for (const call of (callsOf && this.#calls.get(callsOf + command)) || [])
        direct.push(await shell.run(call.words, { ...options, ...recording.placeOf(call) }));
      const line = recording.narrowed(command);
      const deciding = direct.find(({ exitCode }) => exitCode !== 0) ?? direct[0];
      const result = deciding ?? (await shell.run(line, { ...options, env: recording.env }));
      const calls = isWhole(trial) ? recording.calls() : [];
      if (calls.length > 0) this.#calls.set(trial.tree + command, calls);
      return {
        ...result,
        report: recording.report(),
        coverage: coverage && recording.coverage(coverage.isTest),
        isPartial: recording.hasSkippedLinter || undefined,
      };
    } finally {
      recording.close();
    }
  }
}

/** Whoever tests with a project's own Python has activated it, and so its tests find the project's programs. */
function activated(commands: readonly string[], { root, env }: CleanCheckout): NodeJS.ProcessEnv {
  const [folder] = commands.flatMap((it) => /^\.?venv\/\w+(?=\/python)/.exec(partsOf(it).line) ?? []);
  return folder ? { PATH: joinParts([join(root, folder), env.PATH], delimiter) } : {};
}

function setupFailure(command: string, failed: CheckResult): CheckResult {
  const output = `The set-up failed: ${failed.command}\n${failed.output}`;
  return { command, exitCode: failed.exitCode, output, setupFailed: true };
}
