import { type CheckResult, couldNotRun } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import { hasPassed, testsOf } from "./tally.ts";

/** What gave both results in runs of the same tests on the same files: tests, and checks where no test did. */
export function findFlaky({ before, after, others, series = [] }: Observed): {
  tests: string[];
  checks: string[];
} {
  const whole = [
    [before, ...(others?.before ?? [])],
    [after, ...(others?.after ?? [])],
  ];
  return {
    tests: [...new Set([...whole, ...series].flatMap(flakyTests))],
    checks: [...new Set(whole.flatMap((runs) => (flakyTests(runs).length > 0 ? [] : flakyChecks(runs))))],
  };
}

function flakyTests(runs: CheckResult[][]): string[] {
  const tests = runs.flatMap(testsOf);
  const failed = new Set(tests.flatMap(({ name, failed }) => (failed > 0 ? name : [])));
  // Where two tests share a name, one that is missing from a run is not one that passed.
  const most = new Map<string, number>();
  for (const { name, passed, failed } of tests)
    most.set(name, Math.max(most.get(name) ?? 0, passed + failed));
  return tests.flatMap((test) =>
    hasPassed(test) && failed.has(test.name) && test.passed === most.get(test.name) ? test.name : [],
  );
}

function flakyChecks(runs: CheckResult[][]): string[] {
  const results = runs.flat().filter((result) => !couldNotRun(result));
  const failed = new Set(results.flatMap(({ command, exitCode }) => (exitCode === 0 ? [] : command)));
  return results.flatMap(({ command, exitCode }) => (exitCode === 0 && failed.has(command) ? command : []));
}
