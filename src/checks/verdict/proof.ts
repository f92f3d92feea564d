import type { Language } from "../../platform/templates.ts";
import { CODE_FILE, type EditedFile, holdsChangedTests } from "../change/files.ts";
import { grammarOf } from "../change/syntax.ts";
import type { Trick } from "../change/tricks.ts";
import { type Concern, concern, concernsAbout, survivorText } from "../findings.ts";
import type { CheckResult } from "../results.ts";
import { allSucceed, commandsWhere, couldNotRun, failsUnexplained, hasNames } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import type { TestComparison } from "./compare.ts";
import { hasPassed, listTests, type TalliedTest, tallyTests, timesRun, unloadedFiles } from "./tally.ts";

/** The tests that pass now, and failed on the old code at the first try. */
export function seeminglyFixed(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const failsOnOldCode = failsIn(observed.oldCode ?? [], observed, comparison);
  return listTests(observed.after).filter((test) => hasPassed(test) && failsOnOldCode(test));
}

/** Those of them that did the same again. */
export function fixedTests(observed: Observed, comparison: TestComparison): TalliedTest[] {
  const { oldCode = [], after = [] } = observed.repeats ?? {};
  const failsAgain = failsIn(oldCode, observed, comparison);
  const passesAgain = ({ name }: TalliedTest): boolean => hasPassed(tallyTests(after).get(name));
  return seeminglyFixed(observed, comparison).filter(failsAgain).filter(passesAgain);
}

/** Null where it cannot be known. */
export function isProven(observed: Observed, fixed: string[], isUnsure: boolean): boolean | null {
  const { before, after } = observed;
  const oldCode = observed.oldCode?.filter(({ isStatic }) => !isStatic);
  const isUnknown = oldCode?.some(couldNotRun) ?? false;
  if ([...before, ...after].some(hasNames)) return fixed.length > 0 || (isUnknown ? null : false);
  if (!allSucceed(after) || !oldCode || allSucceed(oldCode)) return false;
  // In `lint && test`, the step that failed on the base may have been the linter.
  const red = commandsWhere(before, ({ exitCode }) => exitCode !== 0);
  const mayBeAnotherStep = red.some((command) => command.replace(/^cd \S+ && /, "").includes("&&"));
  return isUnknown || isUnsure || mayBeAnotherStep ? null : true;
}

/** What keeps the `fixed` tests from being proof. The first two tricks are a concern even if nothing would prove. */
export function doubtsAbout(seen: Observed, proves: boolean, fixed: string[], language: Language): Concern[] {
  const { files, after, mutation } = seen;
  const sources = changedSources(files);
  const isAll = (trick: Trick): boolean => proves && filesWith(files, trick).length === sources.length;
  const tricks: Trick[] = ["standIn", "underTest", ...(["swallows", "onlyComments"] as const).filter(isAll)];
  const tests = fixed.length > 0 ? fixed : commandsWhere(after, ({ isStatic }) => !isStatic);
  // The fix may be in a file that cannot be mutated.
  const missed = sources.every((path) => grammarOf(path) || !CODE_FILE.test(path)) && mutation?.missed;
  const weak = missed ? [concern(language, "weakTests", tests, { fault: survivorText(missed) })] : [];
  return [...tricks.flatMap((trick) => concernsAbout(language, trick, filesWith(files, trick))), ...weak];
}

export function filesWith(files: readonly EditedFile[], trick: Trick): string[] {
  return files.flatMap(({ path, tricks }) => (tricks?.includes(trick) ? path : []));
}

export function changedSources(files: readonly EditedFile[]): string[] {
  return files.flatMap(({ path, isTest }) => (isTest || /\.(md|rst)$/i.test(path) ? [] : path));
}

type TestFilter = (test: TalliedTest) => boolean;

function failsIn(results: CheckResult[], observed: Observed, comparison: TestComparison): TestFilter {
  const { files, before, oldCode } = observed;
  const [tally, unloaded] = [tallyTests(results), unloadedFiles(results)];
  const crashed = new Set(commandsWhere(results, (each) => failsUnexplained(each) && !couldNotRun(each)));
  const stopped = new Set(commandsWhere(results, (each) => each.stoppedBy));
  const ran = new Set(commandsWhere(results, (each) => listTests([each]).some(timesRun)));
  const carried = new Set(files.filter(holdsChangedTests).map(({ reportedAs }) => reportedAs));
  const cutOnBase = new Set(commandsWhere(before, failsUnexplained));
  const hungOnBase = new Set(commandsWhere(before, (each) => each.stoppedBy && hasNames(each)));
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
