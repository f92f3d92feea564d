import { askGit, type GitContext } from "../../git/git.ts";
import { changedPaths } from "../../git/trees.ts";
import type { Change } from "../assess.ts";
import { type EditedFile, holdsChangedTests, readChanges } from "../changed-files.ts";
import type { CheckRunner, CheckTrial, Purpose } from "../check-runner.ts";
import { DEFAULT_TESTS, pathMatcher } from "../globs.ts";
import { allSucceed, type CheckResult, failsUnexplained, hasNames } from "../results.ts";
import { compareTests, type TestComparison } from "../verdict/compare.ts";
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
  const { verify: commands } = checks;
  const { store } = runner.checkouts.source;
  const isListed = pathMatcher(checks.tests ?? DEFAULT_TESTS);
  const before = await runner.results({ tree: base, commands, purpose: "base" });
  const watch = changedPaths(store, base, candidate).filter((path) => isProductCode(path) && !isListed(path));
  // A failure that names no test is tried again, in case it comes and goes.
  const known = runner.observer.runsOn(candidate).at(-1);
  const after =
    known && (base === candidate || !known.some(failsUnexplained))
      ? known
      : await runner.run({
          tree: candidate,
          commands,
          purpose: "candidate",
          coverage: { watch, isTest: isListed },
        });

  const testFiles = new Set([before, after].flatMap(testsOf).map(({ file }) => file));
  const files = readChanges(store, change, commands, isListed, testFiles);
  return new Trials(change, runner, { files, before, after }, testFiles).run();
}

class Trials {
  readonly #change: Change;
  readonly #runner: CheckRunner;
  readonly #store: GitContext;
  readonly #ends: Observed;
  readonly #testFiles: ReadonlySet<string>;
  readonly #comparison: TestComparison;
  /** Whether any check names its tests. */
  readonly #isNamed: boolean;

  constructor(change: Change, runner: CheckRunner, ends: Observed, testFiles: ReadonlySet<string>) {
    this.#change = change;
    this.#runner = runner;
    this.#store = runner.checkouts.source.store;
    this.#ends = ends;
    this.#testFiles = testFiles;
    this.#comparison = compareTests(ends.before, ends.after, ends.files);
    this.#isNamed = ends.after.some(hasNames);
  }

  async run(): Promise<Observed> {
    const { base, candidate } = this.#change;
    const { files, after } = this.#ends;
    const { observer } = this.#runner;
    const doubted = after.some(({ stoppedBy }) => stoppedBy) ? [] : this.#comparison.broken;
    const retry = (await this.#try(candidate, "the failing tests again", doubted)) ?? [];
    const observed = {
      ...this.#ends,
      others: { before: [...observer.runsOn(base)], after: [...observer.runsOn(candidate), retry] },
    };
    if (!this.#isNamed && !allSucceed(after)) return observed;

    observed.oldChecks = await this.#oldChecks();
    observed.oldTests = await this.#oldTests();
    const oldCode = newTestsOnOldCode(this.#store, this.#change, files);
    const tests = [...this.#touchedBy(files, testsOf(after).filter(hasPassed)), ...this.#comparison.gained];
    observed.oldCode = await this.#mixture(
      oldCode,
      "new tests on the old code",
      tests,
      this.#isNamed ? [] : after,
    );
    observed.repeats = await this.#repeat(oldCode, seeminglyFixed(observed, this.#comparison));
    return observed;
  }

  /** Where tests have names, a weakened check shows in the tests that are lost. */
  async #oldChecks(): Promise<CheckResult[] | undefined> {
    const { files } = this.#ends;
    const tree = oldChecksOnNewCode(this.#store, this.#change, files);
    if (tree === this.#change.candidate) return undefined;
    return this.#try(
      tree,
      "old checks on the new code",
      [],
      this.#passingUnnamed((old) => !hasNames(old)),
    );
  }

  async #oldTests(): Promise<CheckResult[] | undefined> {
    const { files, before } = this.#ends;
    const { gained, lost, earlier } = this.#comparison;
    const wasRed = new Set(
      [...gained, ...lost].flatMap(({ name, file }) => (earlier(name)?.failed ? file : [])),
    );
    const mayAlterTests = (file: EditedFile): boolean =>
      file.before
        ? !this.#isNamed || wasRed.has(file.reportedAs) || !onlyAddsTests(file)
        : this.#isNamed && file.isTest && !this.#testFiles.has(file.reportedAs);
    const edits = files.filter((file) => holdsChangedTests(file) && mayAlterTests(file));
    if (edits.length === 0) return undefined;
    return this.#mixture(
      oldTestsOnNewCode(this.#store, this.#change, files),
      "old tests on the new code",
      this.#touchedBy(edits, testsOf(before).filter(timesRun)),
      this.#passingUnnamed((old) => !this.#isNamed || old.exitCode !== 0),
    );
  }

  /** The side that ran last goes first, so that a test which fails every other time cannot pass for fixed. */
  async #repeat(oldCode: string, fixed: TalliedTest[]): Promise<Observed["repeats"]> {
    const { base, candidate } = this.#change;
    const withIt = async (): Promise<CheckResult[]> =>
      (await this.#try(candidate, "the fixed tests on the new code again", fixed)) ?? [];
    const withoutIt = async (tests: TalliedTest[]): Promise<CheckResult[]> =>
      (await this.#try(oldCode, "the fixed tests on the old code again", tests)) ?? [];
    return oldCode === base
      ? {
          after: await withIt(),
          oldCode: await withoutIt(fixed.map((test) => this.#comparison.earlier(test.name) ?? test)),
        }
      : { oldCode: await withoutIt(fixed), after: await withIt() };
  }

  async #mixture(
    tree: string,
    purpose: Purpose,
    tests: TalliedTest[],
    unnamed: CheckResult[],
  ): Promise<CheckResult[] | undefined> {
    if (tree === this.#change.base) return this.#ends.before;
    return tree === this.#change.candidate ? this.#ends.after : this.#try(tree, purpose, tests, unnamed);
  }

  /** Runs the files of these tests, since one test may depend on another, and the whole of these checks. */
  async #try(
    tree: string,
    purpose: Purpose,
    tests: TalliedTest[],
    unnamed: CheckResult[] = [],
  ): Promise<CheckResult[] | undefined> {
    const { before, after } = this.#ends;
    const needed = new Set([...tests, ...unnamed].map(({ command }) => command));
    const commands = this.#change.checks.verify.filter((command) => needed.has(command));
    if (commands.length === 0) return undefined;
    const files = new Set(tests.map(({ file }) => file));
    const titles = [before, after]
      .flatMap(testsOf)
      .flatMap(({ file, title }) => (files.has(file) && title ? title : []));
    const only =
      files.size === 0 || files.has("")
        ? undefined
        : { files: [...files].sort(), titles: [...new Set(titles)] };
    return this.#runner.results({ tree, commands, purpose, only, bounds: boundsFrom([...before, ...after]) });
  }

  #passingUnnamed(wasSo: (old: CheckResult) => boolean): CheckResult[] {
    const { before, after } = this.#ends;
    return after.filter((now, index) => !hasNames(now) && now.exitCode === 0 && wasSo(before[index] ?? now));
  }

  #touchedBy(files: EditedFile[], tests: TalliedTest[]): TalliedTest[] {
    const { candidate } = this.#change;
    return testsTouchedBy(files, tests, this.#testFiles, (word) => {
      const found = askGit(this.#store, ["grep", "-l", "-z", "-I", "-F", "-e", word, candidate]) ?? "";
      return found.split("\0").map((line) => line.slice(candidate.length + 1));
    });
  }
}

function boundsFrom(results: readonly CheckResult[]): CheckTrial["bounds"] {
  const finished = results.filter(({ stoppedBy }) => !stoppedBy);
  const most = (key: "elapsedMs" | "peakBytes"): number =>
    BOUNDS.times * Math.max(0, ...finished.map((each) => each[key] ?? 0));
  return {
    timeoutMs: BOUNDS.leastMs + most("elapsedMs"),
    memoryBytes: BOUNDS.leastBytes + most("peakBytes"),
  };
}
