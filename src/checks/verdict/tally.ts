// The results of one or more runs, by test.

import { type CheckResult, commandsWhere, couldNotRun } from "../results.ts";
import { testName } from "../runners/results.ts";
import type { Observed } from "../trials/trials.ts";

/** All results under one name. Two tests may share it. */
export interface TalliedTest {
  name: string;
  file: string;
  title: string;
  /** The check that ran it. */
  command: string;
  passed: number;
  failed: number;
  skipped: number;
  /** Which of them failed, counted from 0 in the order in which they ran. */
  failedAt: number[];
  /** It is no test, but a failure to load a file or to run a hook. */
  isSetup: boolean;
  output: string;
}

export type TestTally = Map<string, TalliedTest>;

// One set of results is asked about many times.
const tallies = new WeakMap<readonly CheckResult[], TestTally>();

export function tallyTests(results: readonly CheckResult[]): TestTally {
  const known = tallies.get(results);
  if (known) return known;
  const tally: TestTally = new Map();
  for (const { command, report } of results)
    for (const { file, title, status, output, setup } of report?.tests ?? []) {
      const name = testName({ file, title });
      const counts = { passed: 0, failed: 0, skipped: 0, failedAt: [], isSetup: false, output: "" };
      const test: TalliedTest = tally.get(name) ?? { name, file, title, command, ...counts };
      if (status === "failed") test.failedAt.push(test.passed + test.failed + test.skipped);
      test[status]++;
      test.isSetup ||= status === "failed" && (setup === true || title === "");
      test.output ||= output ?? "";
      tally.set(name, test);
    }
  tallies.set(results, tally);
  return tally;
}

export function listTests(results: readonly CheckResult[]): TalliedTest[] {
  return [...tallyTests(results).values()];
}

/** A test that is absent or skipped has not passed. */
export function hasPassed(test: TalliedTest | undefined): boolean {
  return test !== undefined && test.passed > 0 && test.failed === 0;
}

export function timesRun(test: TalliedTest | undefined): number {
  return test ? test.passed + test.failed : 0;
}

export function testNames(tests: readonly TalliedTest[]): string[] {
  return tests.map(({ name }) => name);
}

/** Its own name, without its suites. */
export function ownTitle({ title }: TalliedTest): string {
  return title.split(/ > |::(?=\w+$)/).at(-1) ?? "";
}

/** What gave both results in runs of the same tests on the same files: tests, and checks where no test did. */
export function findFlaky(observed: Observed): Record<"tests" | "checks", string[]> {
  const { before, after, others, series = [] } = observed;
  const whole = [[before].concat(others?.before ?? []), [after].concat(others?.after ?? [])];
  return {
    tests: [...new Set([...whole, ...series].flatMap(flakyTests))],
    checks: [...new Set(whole.flatMap((runs) => (flakyTests(runs).length > 0 ? [] : flakyChecks(runs))))],
  };
}

function flakyTests(runs: CheckResult[][]): string[] {
  const tests = runs.flatMap(listTests);
  const failed = new Set(tests.flatMap(({ name, failed }) => (failed > 0 ? name : [])));
  // Where two tests share a name, one that is missing from a run is not one that passed.
  const most = new Map<string, number>();
  for (const { name, passed, failed } of tests)
    most.set(name, Math.max(most.get(name) ?? 0, passed + failed));
  const passes = tests.filter((test) => hasPassed(test) && test.passed === most.get(test.name));
  return testNames(passes).filter((name) => failed.has(name));
}

function flakyChecks(runs: CheckResult[][]): string[] {
  const results = runs.flat().filter((result) => !couldNotRun(result) && !result.isPartial);
  const failed = commandsWhere(results, ({ exitCode }) => exitCode !== 0);
  return commandsWhere(results, ({ command, exitCode }) => exitCode === 0 && failed.includes(command));
}

/** The files that could not be loaded, or whose hook failed. */
export function unloadedFiles(results: readonly CheckResult[]): Set<string> {
  return new Set(listTests(results).flatMap(({ file, isSetup }) => (isSetup ? file : [])));
}
