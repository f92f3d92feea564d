import type { EditedFile } from "../edited-file.ts";
import type { CheckResult } from "../results.ts";
import { findRenames } from "./renames.ts";
import { hasPassed, type TalliedTest, tallyOf, timesRun } from "./tally.ts";

export interface LostTest extends TalliedTest {
  wasRed: boolean;
  /** It is still reported, as skipped. */
  isSkipped: boolean;
}

/** The tests of the base beside those of the candidate. */
export interface TestComparison {
  /** They fail, and did not before. A new test that fails is one of them. */
  broken: TalliedTest[];
  stillFailing: TalliedTest[];
  /** They ran on the base, and no longer do. */
  lost: LostTest[];
  /** They pass, and did not before, if only because they are new. */
  gained: TalliedTest[];
  /** By a test's name on the base. */
  now(name: string): TalliedTest | undefined;
  /** By its name on the candidate. */
  earlier(name: string): TalliedTest | undefined;
}

export function compareTests(
  baseResults: readonly CheckResult[],
  candidateResults: readonly CheckResult[],
  files: readonly EditedFile[],
): TestComparison {
  const [before, after] = [tallyOf(baseResults), tallyOf(candidateResults)];
  const renames = findRenames(before, after, files);
  const oldNames = new Map([...renames].map(([old, name]) => [name, old]));
  const now = (name: string): TalliedTest | undefined => after.get(renames.get(name) ?? name);
  const earlier = (name: string): TalliedTest | undefined => before.get(oldNames.get(name) ?? name);
  const tests = [...after.values()];
  const failing = tests.filter(({ failed }) => failed > 0);
  const isOld = (test: TalliedTest): boolean => {
    const old = earlier(test.name);
    // Where tests share a name, one that is fixed must not make up for one that is broken.
    const hasSwapped =
      timesRun(old) === timesRun(test) && test.failedAt.some((at) => !old?.failedAt.includes(at));
    return test.failed <= (old?.failed ?? 0) && !hasSwapped;
  };
  const filesThatRan = new Set(tests.flatMap((test) => (timesRun(test) > 0 ? test.file : [])));

  const lost = [...before.values()].flatMap((old): LostTest[] => {
    const test = now(old.name);
    // A file that failed to load, and now has tests, has been fixed.
    if (timesRun(test) >= timesRun(old) || (old.isSetup && filesThatRan.has(old.file))) return [];
    const wasRed = (test?.failed ?? 0) < old.failed && (test?.passed ?? 0) <= old.passed;
    return [{ ...old, wasRed, isSkipped: (test?.skipped ?? 0) > old.skipped }];
  });
  return {
    broken: failing.filter((test) => !isOld(test)),
    stillFailing: failing.filter(isOld),
    lost,
    gained: tests.filter((test) => hasPassed(test) && !hasPassed(earlier(test.name))),
    now,
    earlier,
  };
}
