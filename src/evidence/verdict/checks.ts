import { type CheckResult, couldNotRun, failsUnexplained, hasFailedTest, hasNames } from "../results.ts";
import type { Observed } from "./observed.ts";

/** What the checks' own endings say, beyond the results of their tests. Each list holds commands. */
export interface CheckFindings {
  failed: string[];
  /** They failed before as well, and name no test that would tell whether it is the same failure. */
  stillFailing: string[];
  /** With the reason. */
  unreadable: string[];
  baseUnreadable: string[];
  /** They succeed, although their runner ended before its tests had. */
  unfinished: string[];
  /** They succeed, although tests fail. */
  masked: string[];
  /** They succeed only as the change defines them. */
  weakened: string[];
}

export function findCheckFaults({ before, after, oldChecks = [] }: Observed): CheckFindings {
  const where = (holds: (now: CheckResult, old: CheckResult) => unknown): string[] =>
    after.flatMap((now, index) => (holds(now, before[index] ?? now) ? now.command : []));
  const problems = (results: CheckResult[]): string[] =>
    results.flatMap(({ command, report }) => (report?.problem ? `${command}: ${report.problem}` : []));
  // Some runners fail when they find no test.
  const isEmpty = (result: CheckResult): boolean =>
    hasNames(result) && !result.report?.tests.length && !result.report?.unfinished;
  const fails = (now: CheckResult, old: CheckResult): boolean =>
    failsUnexplained(now) &&
    !(isEmpty(now) && isEmpty(old) && now.exitCode === old.exitCode && !buildsTests(now));
  const isOld = (now: CheckResult, old: CheckResult): boolean =>
    failsUnexplained(old) && !now.stoppedBy && !couldNotRun(now) && !couldNotRun(old);
  const hides = (result: CheckResult): boolean => result.exitCode === 0 && hasFailedTest(result);
  return {
    failed: where((now, old) => fails(now, old) && !isOld(now, old)),
    stillFailing: where((now, old) => fails(now, old) && isOld(now, old)),
    unreadable: problems(after),
    baseUnreadable: problems(before),
    unfinished: where(
      (now, old) =>
        now.exitCode === 0 && now.report?.unfinished && !(old.exitCode === 0 && old.report?.unfinished),
    ),
    masked: where((now, old) => hides(now) && old.exitCode !== 0),
    weakened: oldChecks.flatMap((result) =>
      result.exitCode === 0 || couldNotRun(result) ? [] : result.command,
    ),
  };
}

/** With these, no test and a failure mean that the code does not compile. */
function buildsTests({ report }: CheckResult): boolean {
  return report?.runners.some((runner) => ["cargo", "go"].includes(runner)) ?? false;
}
