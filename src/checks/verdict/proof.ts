import { holdsChangedTests } from "../edited-file.ts";
import { allSucceed, type CheckResult, couldNotRun, failsUnexplained, hasNames } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import type { TestComparison } from "./compare.ts";
import { hasPassed, type TalliedTest, tallyOf, testsOf, timesRun } from "./tally.ts";

/** The tests that pass now, and failed on the old code at the first try. */
export function seeminglyFixed(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const failsOnOldCode = failureTest(observed.oldCode ?? [], observed, comparison);
  return testsOf(observed.after).filter((test) => hasPassed(test) && failsOnOldCode(test));
}

/** Those of them that did the same again. */
export function fixedTests(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const { oldCode = [], after = [] } = observed.repeats ?? {};
  const failsAgain = failureTest(oldCode, observed, comparison);
  return seeminglyFixed(observed, comparison).filter(
    (test) => failsAgain(test) && hasPassed(tallyOf(after).get(test.name)),
  );
}

/** Null where it cannot be known. */
export function isProven(
  { before, after, oldCode }: Observed,
  fixed: readonly string[],
  isUnsure: boolean,
): boolean | null {
  const isUnknown = oldCode?.some(couldNotRun) ?? false;
  if ([...before, ...after].some(hasNames)) return fixed.length > 0 || (isUnknown ? null : false);
  if (!allSucceed(after) || !oldCode || allSucceed(oldCode)) return false;
  // In `lint && test`, the step that failed on the base may have been the linter.
  const mayBeAnotherStep = before.some(
    ({ command, exitCode }) => exitCode !== 0 && command.replace(/^cd \S+ && /, "").includes("&&"),
  );
  return isUnknown || isUnsure || mayBeAnotherStep ? null : true;
}

function failureTest(
  results: readonly CheckResult[],
  { files, before, oldCode }: Observed,
  comparison: TestComparison,
): (test: TalliedTest) => boolean {
  const tally = tallyOf(results);
  const tests = testsOf(results);
  const unloaded = new Set(tests.flatMap(({ file, isSetup }) => (isSetup ? file : [])));
  const crashed = new Set(
    results.flatMap((each) => (failsUnexplained(each) && !couldNotRun(each) ? each.command : [])),
  );
  const stopped = new Set(results.flatMap(({ command, stoppedBy }) => (stoppedBy ? command : [])));
  const ran = new Set(tests.flatMap((test) => (timesRun(test) > 0 ? test.command : [])));
  const carried = new Set(files.filter(holdsChangedTests).map(({ reportedAs }) => reportedAs));
  const cutOnBase = new Set(before.flatMap((each) => (failsUnexplained(each) ? each.command : [])));
  const hungOnBase = new Set(
    before.flatMap((each) => (each.stoppedBy && hasNames(each) ? each.command : [])),
  );

  return ({ name, file, command }) => {
    const old = comparison.earlier(name);
    const there = tally.get(oldCode === before ? (old?.name ?? name) : name);
    if (there && (timesRun(there) > 0 || !unloaded.has(file))) return there.failed > 0;
    // An absent test has failed only if something kept it from running, and if that is news.
    if (hasPassed(old)) return false;
    // Go does not load a package that fails `go vet`, which is an earlier step.
    if (unloaded.has(file)) return carried.has(file) || !file.endsWith(".go") || oldCode !== before;
    // A step that failed on the base, such as a linter, has kept it from running, and that is no failure of its own.
    if (cutOnBase.has(command)) return hungOnBase.has(command) && stopped.has(command);
    // A doc test comes with the code, so the old code never had it.
    const wasThere = carried.has(file) || (file === "" && carried.size > 0);
    return wasThere && (stopped.has(command) || (crashed.has(command) && !ran.has(command)));
  };
}
