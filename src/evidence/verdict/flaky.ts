import { type CheckResult, couldNotRun, hasNames } from "../results.ts";
import type { Observed } from "./observed.ts";
import { hasPassed, testsOf } from "./tally.ts";

/** What gave both results on one tree: tests, and checks that name none. */
export function findFlaky({ before, after, oldCode, repeats, others }: Observed): {
  tests: string[];
  checks: string[];
} {
  const byTree = [
    [before, ...(others?.before ?? [])],
    [after, ...(others?.after ?? []), repeats?.after ?? []],
    [oldCode ?? [], repeats?.oldCode ?? []],
  ];
  return {
    tests: [...new Set(byTree.flatMap(flakyTests))],
    checks: [...new Set(byTree.flatMap(flakyChecks))],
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
  const results = runs.flat().filter((result) => !couldNotRun(result) && !hasNames(result));
  const failed = new Set(results.flatMap(({ command, exitCode }) => (exitCode === 0 ? [] : command)));
  return results.flatMap(({ command, exitCode }) => (exitCode === 0 && failed.has(command) ? command : []));
}
