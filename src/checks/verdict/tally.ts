import type { CheckResult } from "../results.ts";
import { testName } from "../runners/results.ts";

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

export function tallyOf(results: readonly CheckResult[]): TestTally {
  const known = tallies.get(results);
  if (known) return known;
  const tally: TestTally = new Map();
  for (const { command, report } of results)
    for (const { file, title, status, output, setup } of report?.tests ?? []) {
      const name = testName({ file, title });
      const test = tally.get(name) ?? {
        name,
        file,
        title,
        command,
        passed: 0,
        failed: 0,
        skipped: 0,
        failedAt: [],
        isSetup: false,
        output: "",
      };
      if (status === "failed") test.failedAt.push(test.passed + test.failed + test.skipped);
      test[status]++;
      test.isSetup ||= status === "failed" && (setup === true || title === "");
      test.output ||= output ?? "";
      tally.set(name, test);
    }
  tallies.set(results, tally);
  return tally;
}

export function testsOf(results: readonly CheckResult[]): TalliedTest[] {
  return [...tallyOf(results).values()];
}

/** A test that is absent or skipped has not passed. */
export function hasPassed(test: TalliedTest | undefined): boolean {
  return test !== undefined && test.passed > 0 && test.failed === 0;
}

export function timesRun(test: TalliedTest | undefined): number {
  return test ? test.passed + test.failed : 0;
}

export function namesOf(tests: readonly TalliedTest[]): string[] {
  return tests.map(({ name }) => name);
}

/** Its own name, without its suites. */
export function ownTitle({ title }: TalliedTest): string {
  return title.split(/ > |::(?=\w+$)/).at(-1) ?? "";
}
