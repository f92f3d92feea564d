import { hash } from "../../platform/text.ts";
import { type CheckResult, commandsWhere, hasNames } from "../results.ts";
import type { RecordingRequest } from "../runners/channel.ts";
import type { Bounds } from "../shell.ts";

/** What a trial is for. Any other text than these two says what it tries. */
export type Purpose = "base" | "candidate" | (string & {});

/** One run of some checks, in a clean checkout. */
export interface Trial {
  tree: string;
  commands: readonly string[];
  purpose: Purpose;
  /** Tells a repeat from an earlier try, whose results would otherwise answer it. */
  attempt?: string;
  only?: RecordingRequest["only"];
  /** Failing tests do not fail their runner, so the steps after it run too. */
  goesOn?: boolean;
  /** Linters are left out, also those inside a script. */
  testsOnly?: boolean;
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
  /** Whether it is known how this check has started its runners on this tree. */
  knowsCalls(tree: string, command: string): boolean;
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
