// The results of one or more runs by test, and the tests of the base beside those of the candidate.

import { posix } from "node:path";
import { groupBy, toArray } from "../../platform/collections.ts";
import type { EditedFile } from "../change/files.ts";
import { type CheckResult, commandsWhere, couldNotRun } from "../results.ts";
import { testName } from "../runners/results.ts";
import type { Observed } from "../trials/trials.ts";

/** All results under one name. Two tests may share it. */
export interface TalliedTest {
  name: string;
  file: string;
  title: string;
  /** The first check in which it failed, or else the first that ran it. */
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

export function tallyTests(results: readonly CheckResult[]): TestTally {
  const known = tallies.get(results);
  if (known) return known;
  const tally: TestTally = new Map();
  for (const { command, report } of results)
    for (const { file, title, status, output, setup } of report?.tests ?? []) {
      const name = testName({ file, title });
      const counts = { passed: 0, failed: 0, skipped: 0, failedAt: [], isSetup: false, output: "" };
      const test: TalliedTest = tally.get(name) ?? { name, file, title, command, ...counts };
      if (status === "failed" && test.failed === 0) test.command = command;
      if (status === "failed") test.failedAt.push(test.passed + test.failed + test.skipped);
      test[status]++;
      test.isSetup ||= status === "failed" && (setup === true || title === "");
      test.output ||= output ?? "";
      tally.set(name, test);
    }
  tallies.set(results, tally);
  return tally;
}

export function listTests(results: readonly CheckResult[]): TalliedTest[] {
  return [...tallyTests(results).values()];
}

/** A test that is absent or skipped has not passed. */
export function hasPassed(test: TalliedTest | undefined): boolean {
  return test !== undefined && test.passed > 0 && test.failed === 0;
}

export function timesRun(test: TalliedTest | undefined): number {
  return test ? test.passed + test.failed : 0;
}

export function testNames(tests: readonly TalliedTest[]): string[] {
  return tests.map(({ name }) => name);
}

/** Its own name, without its suites. */
export function ownTitle({ title, file }: TalliedTest): string {
  // ctest names no file, and has GoogleTest's `Suite.Name/0`.
  return (file ? title : title.replace(/^[\w/]+\.(\w+)(\/.*)?$/, "$1")).split(/ > |::(?=\w+$)/).at(-1) ?? "";
}

/** What gave both results in runs of the same tests on the same files: tests, and checks where no test did. */
export function findFlaky(observed: Observed): Record<"tests" | "checks", string[]> {
  const { before, after, others, series = [] } = observed;
  const whole = [[before].concat(others?.before ?? []), [after].concat(others?.after ?? [])];
  return {
    tests: [...new Set([...whole, ...series].flatMap(flakyTests))],
    checks: [...new Set(whole.flatMap((runs) => (flakyTests(runs).length > 0 ? [] : flakyChecks(runs))))],
  };
}

function flakyTests(runs: CheckResult[][]): string[] {
  return [...groupBy(runs.flatMap(listTests), ({ name }) => name)].flatMap(([name, tries]) => {
    // Where two tests share a name, one that is missing from a run is not one that passed.
    const passesWhole = tries.some((it) => hasPassed(it) && it.passed === Math.max(...tries.map(timesRun)));
    return passesWhole && tries.some(({ failed }) => failed > 0) ? name : [];
  });
}

function flakyChecks(runs: CheckResult[][]): string[] {
  const results = runs.flat().filter((result) => !couldNotRun(result) && !result.isPartial);
  const failed = commandsWhere(results, ({ exitCode }) => exitCode !== 0);
  return commandsWhere(results, ({ command, exitCode }) => exitCode === 0 && failed.includes(command));
}

/** The files that could not be loaded, or whose hook failed. */
export function unloadedFiles(results: readonly CheckResult[]): Set<string> {
  return new Set(listTests(results).flatMap(({ file, isSetup }) => (isSetup ? file : [])));
}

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

export function compareTests(base: CheckResult[], head: CheckResult[], files: EditedFile[]): TestComparison {
  const [before, after] = [tallyTests(base), tallyTests(head)];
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
  const gained = tests.filter((test) => hasPassed(test) && !hasPassed(earlier(test.name)));
  const broken = failing.filter((test) => !isOld(test));
  return { broken, stillFailing: failing.filter(isOld), lost, gained, now, earlier };
}

type Side = "removed" | "added";
type Identity = (test: TalliedTest, side: Side) => string | false | undefined;

/** For each test of the base that has another name now, that name. A test that was moved or renamed is not lost. */
function findRenames(before: TestTally, after: TestTally, files: EditedFile[]): Map<string, string> {
  const changed = new Map(files.map((file) => [file.reportedAs, file]));
  const isChanged = ({ file }: TalliedTest): boolean =>
    changed.has(file) || (file === "" && files.some(({ isTest }) => isTest));
  const filesOf = ({ file }: TalliedTest): EditedFile[] => (file ? toArray(changed.get(file)) : files);
  const identities: Identity[] = [
    (test) => isChanged(test) && (test.title || posix.basename(test.file)),
    (test) => isChanged(test) && ownTitle(test),
    (test, side) => retitledAt(test, side, filesOf(test), /(["'`]).*\1/),
    // A passing test may be renamed together with what it calls.
    (test, side) =>
      (side === "added" || !test.failed) && retitledAt(test, side, filesOf(test), /(["'`]).*?\1|[a-z_]\w*/gi),
    // A test that has been given parameters.
    ({ file, title }, side) => `${file}\n${side === "added" ? title.replace(/\[.*/, "") : title}`,
    // pytest numbers the rows of a table, so a new row renames those after it.
    ({ file, title }) => `${file}\n${title.replace(/(?<=\[(.*-)?[a-z_]+)\d+(?=[\]-])/g, "")}`,
    // A time, a port or a random id.
    ({ file, title }) => `${file}\n${title.replace(/[\da-f:.-]*\d[\da-f:.-]{3,}/gi, "0")}`,
    // An untouched file takes its names from the code or the data that it tests.
    (test, side) => !isChanged(test) && (side === "added" || !test.failed) && test.file,
  ];
  const gone = new Set([...before.values()].filter(({ name, isSetup }) => !after.has(name) && !isSetup));
  const come = new Set([...after.values()].filter(({ name, isSetup }) => !before.has(name) && !isSetup));
  const renames = new Map<string, string>();
  for (const identify of identities) {
    const byIdentity = groupBy(gone.size > 0 ? come : [], (test) => identify(test, "added") || null);
    for (const old of gone) {
      const now = byIdentity.get(identify(old, "removed") || "")?.shift();
      // A plain script is no new name for a test that it used to hold.
      if (!now || Boolean(now.title) !== Boolean(old.title)) continue;
      renames.set(old.name, now.name);
      gone.delete(old);
      come.delete(now);
    }
  }
  return renames;
}

/** The place of a hunk in which nothing but the test's title, and what `mayDiffer` matches, has changed. */
function retitledAt(test: TalliedTest, side: Side, files: EditedFile[], mayDiffer: RegExp): string | false {
  const shape = (line = ""): string => line.replace(mayDiffer, "").trim();
  const [, title = "", variant] =
    /^(.*?)((?:\[|(?<=^Test\w+)\/| - should panic).*)?$/.exec(ownTitle(test)) ?? [];
  for (const { path, hunks } of title ? files : [])
    for (const hunk of hunks.filter(({ added, removed }) => added.length === removed.length)) {
      const index = hunk[side].findIndex((line) => line.includes(title));
      // In a longer hunk the body may have been replaced too.
      const isAlone =
        hunk[side].length === 1 || hunk.removed.every((line, at) => shape(line) === shape(hunk.added[at]));
      if (index >= 0 && isAlone)
        return `${path}:${hunk.line + index}\n${shape(hunk[side][index]?.replace(title, ""))}\n${variant}`;
    }
  return false;
}
