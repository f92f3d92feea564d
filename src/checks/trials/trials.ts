import { posix } from "node:path";
import type { Hunk } from "../../git/patches.ts";
import { unique } from "../../platform/collections.ts";
import { mayAssert } from "../change/assertions.ts";
import type { Change } from "../change/change.ts";
import type { EditedFile } from "../change/files.ts";
import { COMMENT, holdsChangedTests, IMPORT, OPENS_TEST, testHunks } from "../change/files.ts";
import { allSucceed, type CheckResult, commandsWhere, hasFailedTest, hasNames } from "../results.ts";
import { canGoOn } from "../runners/results.ts";
import type { TalliedTest, TestComparison } from "../verdict/tally.ts";
import { compareTests, hasPassed, listTests, tallyTests, timesRun } from "../verdict/tally.ts";
import { fixedTests, seeminglyFixed, verdictOn } from "../verdict/verdict.ts";
import { type Mutation, Mutator } from "./mutation.ts";
import { boundsFrom, type Purpose, type Trial, type TrialRunner, withBuilds } from "./trial.ts";
import { runWhole, type WholeRuns } from "./whole-runs.ts";

/** All that was seen of a change. Each trial holds only the checks and tests that it needed, which may be none. */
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
  mutation?: Mutation;
}

/** Runs every check on both ends of the change, and then only the tests that are needed to judge it. */
export async function observe(change: Change, runner: TrialRunner, mutatesAll = false): Promise<Observed> {
  const whole = await runWhole(runner, change);
  const testFiles = new Set([whole.before, whole.after].flatMap(listTests).map(({ file }) => file));
  const observed = { ...whole, files: change.files(testFiles), series: [] };
  return new Trials(change, runner, observed, testFiles).run(mutatesAll);
}

// A server whose handler returns nothing never answers, so mutants often hang.
const MUTANT_GRACE_MS = 2000;
const MAX_FILES_ALONE = 3;
const lacksSomething = ({ output }: TalliedTest): boolean =>
  /not (find|found|exist)|no (such|module)|ENOENT|refused|failed to (load|resolve)/i.test(output);

/** Empty where nothing had to be tried. */
type Results = Promise<CheckResult[]>;
type More = Partial<Trial> & { whole?: CheckResult[]; isExact?: boolean };

class Trials {
  readonly #comparison: TestComparison;
  /** Whether any check names its tests. */
  readonly #isNamed: boolean;
  /** The quick way to run the fixed tests, once it has been seen to work. */
  #directly?: More;
  /** The fixed tests behave otherwise without the other files, so a failure among fewer shows nothing. */
  #needsAll = false;

  constructor(
    private change: Change,
    private runner: TrialRunner,
    private observed: Observed,
    private testFiles: ReadonlySet<string>,
  ) {
    this.#comparison = compareTests(observed.before, observed.after, observed.files);
    this.#isNamed = observed.after.some(hasNames);
  }

  async run(mutatesAll: boolean): Promise<Observed> {
    const observed = this.observed;
    const { after } = observed;
    const files = withoutMoves(observed.files);
    const tests = [...this.#touchedBy(files, listTests(after).filter(hasPassed)), ...this.#comparison.gained];
    const mayProve = this.#isNamed || allSucceed(after);
    observed.oldChecks = await this.#oldChecks();
    if (mayProve) await this.#newTests(this.change.newTestsOnOldCode(files), tests);
    observed.oldTests = await this.#oldTests();
    if (mayProve) observed.mutation = await this.#mutate(tests, mutatesAll);
    return observed;
  }

  /**
   * Tries them on the old code, first without their script. The old code may need a build that the new does not.
   * So a failure counts there only if it speaks of nothing missing, in a file whose other tests can pass.
   */
  async #newTests(tree: string, tests: TalliedTest[]): Promise<void> {
    const [observed, comparison] = [this.observed, this.#comparison];
    const hasOldTests = tests.some(({ name }) => comparison.earlier(name));
    observed.oldCode = hasOldTests ? await this.#alone(tree, "new tests alone on the old code", tests) : [];
    if (allPassIn(observed.oldCode, tests)) return;
    const [found, failing] = [listTests(observed.oldCode), seeminglyFixed(observed, comparison)];
    const working = new Set(found.filter(hasPassed).map(({ file }) => file));
    const counts = failing.every(({ file }) => working.has(file)) && !found.some(lacksSomething);
    if (counts) observed.repeats = await this.#repeatDirectly(tree, failing);
    if (observed.repeats) return;
    const whole = this.#isNamed ? [] : observed.after.filter(({ isStatic }) => !isStatic);
    observed.oldCode = await this.#mixture(tree, "new tests on the old code", tests, { whole });
    // Those whose repeats have disagreed may be flaky.
    const tried = unique([...seeminglyFixed(observed, comparison), ...(counts ? failing : [])]);
    observed.repeats = await this.#repeatFixed(tree, tried);
  }

  /** The files of these tests, with their runner started directly. Only if they are few, since it may be in vain. */
  async #alone(tree: string, purpose: Purpose, tests: TalliedTest[]): Results {
    const { base, candidate } = this.change;
    const isFew = unique(tests.map(({ file }) => file)).length <= MAX_FILES_ALONE;
    const isWorth = isFew && tree !== base && tree !== candidate && this.runner.knowsCalls(candidate, tests);
    return isWorth ? this.#try(tree, purpose, tests, { callsOf: candidate }) : [];
  }

  /** Only for a proof, unless the person has asked for `all` of a change that passes. */
  async #mutate(touched: TalliedTest[], all: boolean): Promise<Mutation | undefined> {
    const { after, files, oldCode = [] } = this.observed;
    const lenient = { language: "en", allowFailing: true, allowTestChanges: true } as const;
    const { proven, tests, blockers } = verdictOn(this.observed, lenient);
    const triesAll = all && blockers.length === 0;
    if (!proven && !triesAll) return undefined;
    const whole = after.filter((each) => !each.isStatic && (hasNames(each) || !this.#isNamed));
    const againstAll = { whole, testsOnly: true, bails: !whole.some(hasFailedTest) };
    const passing = listTests(after).filter(hasPassed);
    const proving = passing.filter(({ name }) => tests.fixed.includes(name));
    const mutator = new Mutator(this.change, this.change.mutants(files), async (tree, purpose, selected) => {
      const usual = selected === proving ? this.observed.repeats?.after : undefined;
      const way = selected.length === 0 ? againstAll : usual && this.#directly;
      const bounds = boundsFrom(usual?.length ? usual : whole, MUTANT_GRACE_MS);
      return this.#try(tree, purpose, selected, { ...way, bounds });
    });
    const forProof = proven ? await mutator.tryForProof(proving, oldCode, mayAssert(files)) : {};
    return { ...forProof, ...(triesAll && (await mutator.tryAll([proving, touched], passing))) };
  }

  /** A weakened check shows in the tests that are lost, unless the base has named none or may have stopped early. */
  async #oldChecks(): Results {
    const { files, before, after } = this.observed;
    const tree = this.change.oldChecksOnNewCode(files);
    if (tree === this.change.candidate) return [];
    const mayHaveStopped = (old: CheckResult): unknown =>
      old.exitCode !== 0 && old.report?.runners.every(canGoOn) && this.#comparison.lost.length === 0;
    const isBlind = (old: CheckResult): unknown => !hasNames(old) || mayHaveStopped(old);
    const blind = after.filter((now, index) => now.exitCode === 0 && isBlind(before[index] ?? now));
    return this.#try(tree, "old checks on the new code", [], { whole: blind, goesOn: true });
  }

  async #oldTests(): Results {
    const { before, after } = this.observed;
    const { gained, lost, earlier } = this.#comparison;
    const files = lost.length > 0 ? this.observed.files : withoutMoves(this.observed.files);
    const titlesIn = ({ reportedAs }: EditedFile): string[] =>
      listTests(before).flatMap(({ file, title }) => (file === reportedAs ? title.split(/ > |\[/) : []));
    const wasRed = [...gained, ...lost].flatMap(({ name, file }) => (earlier(name)?.failed ? file : []));
    const mayAlterTests = (file: EditedFile): boolean =>
      file.before
        ? !this.#isNamed || wasRed.includes(file.reportedAs) || !onlyAddsTests(file, titlesIn(file))
        : this.#isNamed && file.isTest && !this.testFiles.has(file.reportedAs);
    const edits = files.filter((file) => holdsChangedTests(file) && mayAlterTests(file));
    if (edits.length === 0) return [];
    const ran = listTests(before).filter(timesRun);
    // A base that failed may have stopped before it came to an edited file.
    const seen = new Set(ran.map(({ file }) => file));
    const mayBeUnseen = edits.some(({ before, reportedAs }) => before && !seen.has(reportedAs));
    const whole = after.filter((now, index) => {
      const wasRed = before[index]?.exitCode !== 0;
      // A test that no longer runs may fail only after those of other files.
      const hasLost = lost.some(({ command }) => command === now.command);
      if (hasNames(now)) return hasLost || (wasRed && mayBeUnseen);
      return now.exitCode === 0 && (wasRed || !(this.#isNamed || now.isStatic));
    });
    const tree = this.change.oldTestsOnNewCode(files);
    const tests = this.#touchedBy(edits, ran);
    const mayGoAlone = this.#directly && whole.length === 0;
    const alone = mayGoAlone ? await this.#alone(tree, "old tests alone on the new code", tests) : [];
    // A failure may be for want of the script, so only a pass counts.
    if (allPassIn(alone, tests)) return alone;
    return this.#mixture(tree, "old tests on the new code", tests, { whole, goesOn: true });
  }

  /** The side that ran last goes first, so that a test which fails every other time cannot pass for fixed. */
  async #repeatFixed(tree: string, fixed: TalliedTest[]): Promise<Observed["repeats"]> {
    const { base, candidate } = this.change;
    const { before, after, oldCode: first = [] } = this.observed;
    const onNewCode = (): Results => this.#repeat(candidate, "new", fixed, after);
    if (tree === base) {
      const tests = fixed.map((test) => this.#comparison.earlier(test.name) ?? test);
      return { after: await onNewCode(), oldCode: await this.#repeat(base, "old", tests, before) };
    }
    const direct = await this.#repeatDirectly(tree, fixed);
    if (direct) return direct;
    const oldCode = await this.#try(tree, "the fixed tests on the old code again", fixed);
    this.observed.series?.push([first, oldCode]);
    const onNew = await onNewCode();
    const all = this.#needsAll && (await this.#try(tree, "all new tests on the old code", fixed));
    return { oldCode: all || oldCode, after: onNew };
  }

  /** Starts the runners alone, on these tests alone. Undefined if they need a build, a server or the tests beside them. */
  async #repeatDirectly(tree: string, fixed: TalliedTest[]): Promise<Observed["repeats"]> {
    const { candidate } = this.change;
    if (fixed.length === 0 || !this.runner.knowsCalls(candidate, fixed)) return undefined;
    const way = { callsOf: candidate, isExact: fixed.every(({ title }) => title) };
    const oldCode = await this.#try(tree, "the fixed tests alone on the old code", fixed, way);
    const after = await this.#try(candidate, "the fixed tests alone on the new code", fixed, way);
    const agrees = fixedTests({ ...this.observed, repeats: { oldCode, after } }, this.#comparison);
    if (agrees.length < fixed.length) return undefined;
    this.#directly = way;
    return { oldCode, after };
  }

  /** Tests that disagree with the `whole` run are flaky, or depend on other files. Only a whole run confirms those. */
  async #repeat(tree: string, side: string, tests: TalliedTest[], whole: CheckResult[]): Results {
    const purpose = `the fixed tests on the ${side} code again`;
    const passes = (results: CheckResult[]): string =>
      tests.map(({ name }) => hasPassed(tallyTests(results).get(name))).join();
    const agrees = (results: CheckResult[]): boolean => passes(results) === passes(whole);
    const first = await this.#try(tree, purpose, tests);
    if (agrees(first)) return first;
    const second = await this.#try(tree, purpose, tests, { attempt: "2" });
    this.observed.series?.push([first, second]);
    if (agrees(second)) return first;
    this.#needsAll = true;
    const all = { tree, commands: withBuilds(whole, tests), purpose: `all tests on the ${side} code again` };
    const again = await this.runner.results(all);
    this.observed.series?.push([whole, again]);
    return again;
  }

  async #mixture(tree: string, purpose: Purpose, tests: TalliedTest[], more: More): Results {
    if (tree === this.change.base) return this.observed.before;
    return tree === this.change.candidate ? this.observed.after : this.#try(tree, purpose, tests, more);
  }

  /** Runs the files of these tests, since one test may depend on another, and all of the `whole` checks. */
  async #try(tree: string, purpose: Purpose, tests: TalliedTest[], options: More = {}): Results {
    const { whole = [], isExact, ...more } = options;
    const { before, after } = this.observed;
    const needed = [...tests, ...whole].map(({ command }) => command);
    if (needed.length === 0) return [];
    const files = new Set(tests.map(({ file }) => file));
    const all = isExact ? [] : [before, after].flatMap(listTests);
    const inFiles = all.filter(({ file }) => file !== "" && files.has(file));
    const titles = [...inFiles, ...tests].flatMap(({ title }) => title || []);
    // A hook that names no file speaks of the whole run. A report may just not know the file.
    const isHooked = ({ command, report }: CheckResult): unknown =>
      needed.includes(command) && report?.runners.some(canGoOn);
    const needsAll = this.#needsAll || whole.some(hasNames) || (files.has("") && after.some(isHooked));
    const isNarrow = files.size > 0 && !needsAll;
    const isOneRunner = new Set(after.flatMap(({ report }) => report?.runners ?? [])).size === 1;
    const results = await this.runner.results({
      tree,
      commands: more.callsOf ? [...new Set(needed)] : withBuilds(after, [...tests, ...whole]),
      purpose,
      testsOnly: isNarrow && whole.length === 0,
      only: isNarrow ? { files: [...files].sort(), titles: unique(titles), isExact, isOneRunner } : undefined,
      unhooked: commandsWhere(after, ({ isUnhooked }) => isUnhooked),
      bounds: boundsFrom([...before, ...after]),
      ...more,
    });
    return results.filter(({ command }) => needed.includes(command));
  }

  /** Only these tests are run again. */
  #touchedBy(changed: EditedFile[], tests: TalliedTest[]): TalliedTest[] {
    const { testFiles, change } = this;
    const files = new Set<string>();
    for (const { path, reportedAs, isTest } of changed.filter(holdsChangedTests)) {
      const isOwn = testFiles.has(reportedAs) || !isTest;
      const users = isOwn ? [reportedAs] : findImporters(path, testFiles, change);
      // A runner may load it by itself, for every test.
      if (users.length === 0) return tests;
      for (const user of users) files.add(user);
    }
    return files.size === 0 ? [] : tests.filter(({ file }) => file === "" || files.has(file));
  }
}

function allPassIn(run: CheckResult[], tests: TalliedTest[]): boolean {
  return run.length > 0 && allSucceed(run) && tests.every(({ name }) => hasPassed(tallyTests(run).get(name)));
}

/** A test that has moved byte for byte is as it was. At its old place it might not find its code. */
function withoutMoves(files: readonly EditedFile[]): EditedFile[] {
  const gone = new Set(files.flatMap(({ before, after }) => (after ? [] : before)));
  const moved = new Set(files.flatMap(({ before, after }) => (!before && gone.has(after) ? after : [])));
  return files.filter(({ before, after }) => (before && after) || !moved.has(before ?? after));
}

/** The test files that a helper, a sample or a snapshot serves. */
function findImporters(path: string, testFiles: ReadonlySet<string>, change: Change): string[] {
  const [folder, name] = [posix.dirname(path), posix.basename(path)];
  const all = [...testFiles];
  if (name === "conftest.py" || name.endsWith("_test.go"))
    return all.filter((file) => folder === "." || file.startsWith(`${folder}/`));
  const owners = all.filter((file) => name.startsWith(`${posix.basename(file)}.`));
  if (owners.length > 0) return owners;
  const words = [name.replace(/\.[^.]*$/, ""), posix.basename(folder)];
  for (const word of words.filter((each) => !/^(\.|tests?|specs?|setup|index|)$/.test(each))) {
    const users = change.filesMentioning(word).filter((file) => testFiles.has(file));
    if (users.length > 0) return users;
  }
  return [];
}

/** Whether the edit leaves the tests that were there as they were, so that they need not be tried again. */
export function onlyAddsTests(file: EditedFile, oldTitles: readonly string[]): boolean {
  const hunks = testHunks(file);
  return hunks.length > 0 && hunks.every((hunk) => addsTest(hunk, oldTitles) || addsImport(hunk));
}

function addsTest({ added, removed }: Hunk, oldTitles: readonly string[]): boolean {
  const code = added.filter((line) => !COMMENT.test(line));
  const margin = code[0]?.search(/\S/) ?? 0;
  // A line beside the tests, such as a mock, acts on the old ones too. In Python, so does a name that is used again.
  const isTest = (line: string): boolean =>
    line.search(/\S/) > margin ||
    /^\s*([)\]}`]|(async )?fn )/.test(line) ||
    (OPENS_TEST.test(line) && !oldTitles.includes(/(?:def|class) (\w+)/.exec(line)?.[1] ?? "\n"));
  return removed.length === 0 && OPENS_TEST.test(code[0] ?? "") && code.every(isTest);
}

function addsImport({ added, removed }: Hunk): boolean {
  const words = (lines: string[]): string[] => lines.join(" ").match(/[\w./@-]+/g) ?? [];
  const kept = new Set(words(added));
  const areImports = removed.length === added.length && added.every((line) => IMPORT.test(line));
  return areImports && words(removed).every((word) => kept.has(word));
}
