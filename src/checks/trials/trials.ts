import { type EditedFile, holdsChangedTests } from "../edited-file.ts";
import { allSucceed, type CheckResult, hasNames } from "../results.ts";
import { canGoOn } from "../runners/results.ts";
import { compareTests, type TestComparison } from "../verdict/compare.ts";
import { seeminglyFixed } from "../verdict/proof.ts";
import { hasPassed, type TalliedTest, tallyOf, testsOf, timesRun } from "../verdict/tally.ts";
import type { Change } from "./mixtures.ts";
import { onlyAddsTests, testsTouchedBy } from "./selection.ts";
import { boundsFrom, type Purpose, type Trial, type TrialRunner, withBuilds } from "./trial.ts";
import { runWhole, type WholeRuns } from "./whole-runs.ts";

/** All that was seen of a change. Each trial holds only the checks and tests that it needed, and is absent if none. */
export interface Observed extends Pick<WholeRuns, "before" | "after">, Partial<Pick<WholeRuns, "others">> {
  files: EditedFile[];
  /** The change's tests on the old code. It is `before` itself if the change touches no test. */
  oldCode?: CheckResult[];
  /** The tests as they were, on the new code. */
  oldTests?: CheckResult[];
  /** The checks as they were defined, on the new code. */
  oldChecks?: CheckResult[];
  /** The tests that seem to be fixed, once more on each side. */
  repeats?: { oldCode: CheckResult[]; after: CheckResult[] };
  /** Each holds runs of one selection of tests on one tree, which should all agree. */
  series?: CheckResult[][][];
}

/** Runs every check on both ends of the change, and then only the tests that are needed to judge it. */
export async function observe(change: Change, runner: TrialRunner): Promise<Observed> {
  const whole = await runWhole(runner, change);
  const testFiles = new Set([whole.before, whole.after].flatMap(testsOf).map(({ file }) => file));
  return new Trials(change, runner, { ...whole, files: change.files(testFiles) }, testFiles).run();
}

class Trials {
  readonly #change: Change;
  readonly #runner: TrialRunner;
  readonly #observed: Observed;
  readonly #testFiles: ReadonlySet<string>;
  readonly #comparison: TestComparison;
  /** Whether any check names its tests. */
  readonly #isNamed: boolean;

  constructor(change: Change, runner: TrialRunner, ends: Observed, testFiles: ReadonlySet<string>) {
    this.#change = change;
    this.#runner = runner;
    this.#observed = { ...ends, series: [] };
    this.#testFiles = testFiles;
    this.#comparison = compareTests(ends.before, ends.after, ends.files);
    this.#isNamed = ends.after.some(hasNames);
  }

  async run(): Promise<Observed> {
    const observed = this.#observed;
    const { after } = observed;
    const files = withoutMoves(observed.files);
    observed.oldChecks = await this.#oldChecks();
    observed.oldTests = await this.#oldTests();
    if (!this.#isNamed && !allSucceed(after)) return observed;
    const oldCode = this.#change.newTestsOnOldCode(files);
    const tests = [...this.#touchedBy(files, testsOf(after).filter(hasPassed)), ...this.#comparison.gained];
    observed.oldCode = await this.#mixture(
      oldCode,
      "new tests on the old code",
      tests,
      this.#isNamed ? [] : after,
    );
    observed.repeats = await this.#repeatFixed(oldCode, seeminglyFixed(observed, this.#comparison));
    return observed;
  }

  /** A weakened check shows in the tests that are lost, unless the base has named none or may have stopped early. */
  async #oldChecks(): Promise<CheckResult[] | undefined> {
    const { files, before, after } = this.#observed;
    const tree = this.#change.oldChecksOnNewCode(files);
    if (tree === this.#change.candidate) return undefined;
    const isBlind = (old: CheckResult): boolean =>
      !hasNames(old) ||
      (old.exitCode !== 0 &&
        old.report?.runners.every(canGoOn) === true &&
        this.#comparison.lost.length === 0);
    const blind = after.filter((now, index) => now.exitCode === 0 && isBlind(before[index] ?? now));
    return this.#try(tree, "old checks on the new code", [], blind, { goesOn: true });
  }

  async #oldTests(): Promise<CheckResult[] | undefined> {
    const { before, after } = this.#observed;
    const { gained, lost, earlier } = this.#comparison;
    const files = lost.length > 0 ? this.#observed.files : withoutMoves(this.#observed.files);
    const titlesIn = ({ reportedAs }: EditedFile): string[] =>
      testsOf(before).flatMap(({ file, title }) => (file === reportedAs ? title.split(/ > |\[/) : []));
    const wasRed = new Set(
      [...gained, ...lost].flatMap(({ name, file }) => (earlier(name)?.failed ? file : [])),
    );
    const mayAlterTests = (file: EditedFile): boolean =>
      file.before
        ? !this.#isNamed || wasRed.has(file.reportedAs) || !onlyAddsTests(file, titlesIn(file))
        : this.#isNamed && file.isTest && !this.#testFiles.has(file.reportedAs);
    const edits = files.filter((file) => holdsChangedTests(file) && mayAlterTests(file));
    if (edits.length === 0) return undefined;
    const ran = testsOf(before).filter(timesRun);
    // A base that failed may have stopped before it came to an edited file.
    const mayBeUnseen = edits.some(
      (edit) => edit.before && !ran.some(({ file }) => file === edit.reportedAs),
    );
    const whole = after.filter((now, index) => {
      const wasRed = before[index]?.exitCode !== 0;
      // A test that no longer runs may fail only after those of other files.
      const hasLost = lost.some(({ command }) => command === now.command);
      return hasNames(now)
        ? hasLost || (wasRed && mayBeUnseen)
        : now.exitCode === 0 && (wasRed || !this.#isNamed);
    });
    const tree = this.#change.oldTestsOnNewCode(files);
    return this.#mixture(tree, "old tests on the new code", this.#touchedBy(edits, ran), whole, {
      goesOn: true,
    });
  }

  /** The side that ran last goes first, so that a test which fails every other time cannot pass for fixed. */
  async #repeatFixed(oldCode: string, fixed: TalliedTest[]): Promise<Observed["repeats"]> {
    const { base, candidate } = this.#change;
    const { before, after, oldCode: first = [] } = this.#observed;
    const onNewCode = (): Promise<CheckResult[]> => this.#repeat(candidate, "new", fixed, after);
    if (oldCode === base) {
      const tests = fixed.map((test) => this.#comparison.earlier(test.name) ?? test);
      return { after: await onNewCode(), oldCode: await this.#repeat(base, "old", tests, before) };
    }
    const again = (await this.#try(oldCode, "the fixed tests on the old code again", fixed)) ?? [];
    this.#observed.series?.push([first, again]);
    return { oldCode: again, after: await onNewCode() };
  }

  /** Tests that disagree with the `whole` run are flaky, or depend on other files. Only a whole run confirms those. */
  async #repeat(
    tree: string,
    side: string,
    tests: TalliedTest[],
    whole: CheckResult[],
  ): Promise<CheckResult[]> {
    const purpose = `the fixed tests on the ${side} code again`;
    const agrees = (results: CheckResult[]): boolean =>
      tests.every(
        ({ name }) => hasPassed(tallyOf(results).get(name)) === hasPassed(tallyOf(whole).get(name)),
      );
    const first = (await this.#try(tree, purpose, tests)) ?? [];
    if (agrees(first)) return first;
    const second = (await this.#try(tree, purpose, tests, [], { attempt: "2" })) ?? [];
    this.#observed.series?.push([first, second]);
    if (agrees(second)) return first;
    const commands = withBuilds(
      whole,
      tests.map(({ command }) => command),
    );
    const again = await this.#runner.results({
      tree,
      commands,
      purpose: `all tests on the ${side} code again`,
    });
    this.#observed.series?.push([whole, again]);
    return again;
  }

  async #mixture(
    tree: string,
    purpose: Purpose,
    tests: TalliedTest[],
    whole: CheckResult[],
    more?: Partial<Trial>,
  ): Promise<CheckResult[] | undefined> {
    if (tree === this.#change.base) return this.#observed.before;
    return tree === this.#change.candidate
      ? this.#observed.after
      : this.#try(tree, purpose, tests, whole, more);
  }

  /** Runs the files of these tests, since one test may depend on another, and all of the `whole` checks. */
  async #try(
    tree: string,
    purpose: Purpose,
    tests: TalliedTest[],
    whole: CheckResult[] = [],
    more: Partial<Trial> = {},
  ): Promise<CheckResult[] | undefined> {
    const { before, after } = this.#observed;
    const needed = [...tests, ...whole].map(({ command }) => command);
    if (needed.length === 0) return undefined;
    const files = new Set(tests.map(({ file }) => file));
    const titles = [before, after]
      .flatMap(testsOf)
      .flatMap(({ file, title }) => (files.has(file) && title ? title : []));
    const isNarrow = files.size > 0 && !files.has("") && !whole.some(hasNames);
    const results = await this.#runner.results({
      tree,
      commands: withBuilds(after, needed),
      purpose,
      only: isNarrow ? { files: [...files].sort(), titles: [...new Set(titles)] } : undefined,
      unhooked: after.flatMap(({ command, isUnhooked }) => (isUnhooked ? command : [])),
      bounds: boundsFrom([...before, ...after]),
      ...more,
    });
    return results.filter(({ command }) => needed.includes(command));
  }

  #touchedBy(files: EditedFile[], tests: TalliedTest[]): TalliedTest[] {
    return testsTouchedBy(files, tests, this.#testFiles, this.#change.filesMentioning);
  }
}

/** A test that has moved byte for byte is as it was. At its old place it might not find its code. */
function withoutMoves(files: readonly EditedFile[]): EditedFile[] {
  const gone = new Set(files.flatMap(({ before, after }) => (after ? [] : before)));
  const moved = new Set(files.flatMap(({ before, after }) => (!before && gone.has(after) ? after : [])));
  return files.filter(({ before, after }) => (before && after) || !moved.has(before ?? after));
}
