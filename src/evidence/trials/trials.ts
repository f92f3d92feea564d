import { askGit } from "../../git/git.ts";
import { changedPaths } from "../../git/trees.ts";
import type { Change } from "../assess.ts";
import { holdsChangedTests, readChanges } from "../changed-files.ts";
import type { CheckRunner, Purpose, Trial } from "../check-runner.ts";
import { DEFAULT_TESTS, pathMatcher } from "../globs.ts";
import { allSucceed, type CheckResult, failsUnexplained, hasNames } from "../results.ts";
import { compareTests } from "../verdict/compare.ts";
import type { Observed } from "../verdict/observed.ts";
import { seeminglyFixed } from "../verdict/proof.ts";
import { hasPassed, type TalliedTest, testsOf, timesRun } from "../verdict/tally.ts";
import { isProductCode } from "../verdict/untested.ts";
import { newTestsOnOldCode, oldChecksOnNewCode, oldTestsOnNewCode } from "./mixtures.ts";
import { onlyAddsTests, testsTouchedBy } from "./selection.ts";

// A new test may loop on the old code. What the whole suite has needed tells how long to wait for it.
const BOUNDS = { leastMs: 20_000, leastBytes: 2 ** 30, times: 4 };

/** Runs every check on both ends of the change, and then only the tests that are needed to judge it. */
export async function observe(change: Change, runner: CheckRunner): Promise<Observed> {
  const { base, candidate, checks } = change;
  const { verify } = checks;
  const { store } = runner.checkouts.source;
  const isListed = pathMatcher(checks.tests ?? DEFAULT_TESTS);
  const before = await runner.results({ tree: base, commands: verify, purpose: "base" });
  const watch = changedPaths(store, base, candidate).filter((path) => isProductCode(path) && !isListed(path));
  const whole: Trial = {
    tree: candidate,
    commands: verify,
    purpose: "candidate",
    coverage: { watch, isTest: isListed },
  };
  // A failure that names no test is tried again, in case it comes and goes.
  const known = runner.observer.runsOn(candidate).at(-1);
  const after =
    known && (base === candidate || !known.some(failsUnexplained)) ? known : await runner.run(whole);

  const testFiles = new Set([before, after].flatMap(testsOf).map(({ file }) => file));
  const isTest = (path: string): boolean =>
    isListed(path) || (testFiles.has(path) && /test|spec|check/i.test(path) && !path.endsWith(".rs"));
  const files = readChanges(store, change, verify, isTest);
  const comparison = compareTests(before, after, files);
  const bounds = boundsFrom([...before, ...after]);
  const trial = async (tree: string, purpose: Purpose, tests: TalliedTest[], unnamed: CheckResult[] = []) => {
    const named = new Set(tests.map(({ command }) => command));
    const commands = verify.filter(
      (command) => named.has(command) || unnamed.some((each) => each.command === command),
    );
    return commands.length === 0
      ? undefined
      : runner.results({ tree, commands, purpose, only: selectionOf(tests), bounds });
  };
  // Whole files, since a test may depend on the one before it.
  const selectionOf = (tests: TalliedTest[]): Trial["only"] => {
    const chosen = new Set(tests.map(({ file }) => file));
    const titles = [before, after]
      .flatMap(testsOf)
      .flatMap(({ file, title }) => (chosen.has(file) && title ? title : []));
    return chosen.size === 0 || chosen.has("")
      ? undefined
      : { files: [...chosen].sort(), titles: [...new Set(titles)] };
  };
  const mixture = (tree: string, purpose: Purpose, tests: TalliedTest[], unnamed: CheckResult[]) =>
    tree === base ? before : tree === candidate ? after : trial(tree, purpose, tests, unnamed);
  const touchedBy = (changed: typeof files, tests: TalliedTest[], tree: string): TalliedTest[] =>
    testsTouchedBy(changed, tests, testFiles, (word) => filesWith(runner, tree, word));

  const retry = await trial(
    candidate,
    "the failing tests again",
    after.some(({ stoppedBy }) => stoppedBy) ? [] : comparison.broken,
  );
  const others = {
    before: runner.observer.runsOn(base).slice(),
    after: [...runner.observer.runsOn(candidate), retry ?? []],
  };
  const observed: Observed = { files, before, after, others };
  const passingUnnamed = after.filter((result) => !hasNames(result) && result.exitCode === 0);
  const isNamed = after.some(hasNames);
  if (!isNamed && !allSucceed(after)) return observed;

  if (files.some(({ isDefinition }) => isDefinition)) {
    const wasUnnamed = passingUnnamed.filter(
      ({ command }) => !before.some((each) => each.command === command && hasNames(each)),
    );
    observed.oldChecks = await trial(
      oldChecksOnNewCode(store, change, files),
      "old checks on the new code",
      [],
      wasUnnamed,
    );
  }

  const wasRed = new Set(
    [...comparison.gained, ...comparison.lost].flatMap(({ name, file }) =>
      comparison.earlier(name)?.failed ? file : [],
    ),
  );
  const edits = files.filter(
    (file) =>
      holdsChangedTests(file) &&
      (file.before
        ? wasRed.has(file.path) || !isNamed || !onlyAddsTests(file)
        : isNamed && file.isTest && !testFiles.has(file.path)),
  );
  if (edits.length > 0) {
    const turnedGreen = passingUnnamed.filter(
      ({ command }) => !isNamed || before.some((each) => each.command === command && each.exitCode !== 0),
    );
    const tests = touchedBy(edits, testsOf(before).filter(timesRun), candidate);
    observed.oldTests = await mixture(
      oldTestsOnNewCode(store, change, files),
      "old tests on the new code",
      tests,
      turnedGreen,
    );
  }

  const oldCode = newTestsOnOldCode(store, change, files);
  const tests = [...touchedBy(files, testsOf(after).filter(hasPassed), candidate), ...comparison.gained];
  observed.oldCode = await mixture(oldCode, "new tests on the old code", tests, isNamed ? [] : after);

  const fixed = seeminglyFixed(observed, comparison);
  if (fixed.length === 0) return observed;
  const asBefore = oldCode === base ? fixed.map((test) => comparison.earlier(test.name) ?? test) : fixed;
  const withoutIt = () => trial(oldCode, "the fixed tests on the old code again", asBefore);
  const withIt = () => trial(candidate, "the fixed tests on the new code again", fixed);
  // The side that ran last goes first, so that a test which fails every other time cannot pass for fixed.
  const [first = [], second = []] =
    oldCode === base ? [await withIt(), await withoutIt()] : [await withoutIt(), await withIt()];
  observed.repeats = oldCode === base ? { after: first, oldCode: second } : { oldCode: first, after: second };
  return observed;
}

function boundsFrom(results: readonly CheckResult[]): Trial["bounds"] {
  const finished = results.filter(({ stoppedBy }) => !stoppedBy);
  const most = (key: "elapsedMs" | "peakBytes"): number =>
    BOUNDS.times * Math.max(0, ...finished.map((each) => each[key] ?? 0));
  return {
    timeoutMs: BOUNDS.leastMs + most("elapsedMs"),
    memoryBytes: BOUNDS.leastBytes + most("peakBytes"),
  };
}

function filesWith({ checkouts }: CheckRunner, tree: string, word: string): string[] {
  const found = askGit(checkouts.source.store, ["grep", "-l", "-z", "-I", "-F", "-e", word, tree]) ?? "";
  return found.split("\0").map((line) => line.slice(tree.length + 1));
}
