import { posix } from "node:path";
import { addedLines, type EditedFile, holdsChangedTests, removedLines } from "../changed-files.ts";
import { type CheckResult, couldNotRun, failsUnexplained, hasNames } from "../results.ts";
import type { LostTest, TestComparison } from "./compare.ts";
import type { Observed } from "./observed.ts";
import { addedExits, adds, EXPECTED_FAILURE, FOCUS, SKIP } from "./signs.ts";
import { hasPassed, namesOf, ownTitle, tallyOf, testsOf } from "./tally.ts";

/** What the change did to the tests that there were. Where a runner gives no names, these are files. */
export interface TestChanges {
  /** They no longer run, although the change did not touch them. */
  silenced: string[];
  /** They failed, and were removed, skipped or marked as expected to fail. */
  redRemoved: string[];
  /** They passed, and were removed or skipped. */
  removed: string[];
  /** As they were, they fail on the new code. */
  weakened: string[];
  /** They lost lines, and could not be run as they were. */
  untried: string[];
}

export function findTestChanges(observed: Observed, comparison: TestComparison): TestChanges {
  const { files, before, after, oldTests = [] } = observed;
  const changed = new Map(files.map((file) => [file.reportedAs, file]));
  const altered = files.filter((file) => holdsChangedTests(file) && file.before);
  const isTouched = touchTest(files);
  // What a failure has kept from running comes back with its fix.
  const crashed = new Set(after.filter(failsUnexplained).map(({ command }) => command));
  const brokenFolders = new Set(comparison.broken.map(({ file }) => posix.dirname(file)));
  const lost = comparison.lost.filter(
    (test) => test.isSkipped || !(crashed.has(test.command) || brokenFolders.has(posix.dirname(test.file))),
  );
  const touched = lost.filter(isTouched);
  // A red test that passes as it was has been fixed, whatever became of it afterwards.
  const isRed = ({ name, wasRed, isSkipped }: LostTest): boolean =>
    wasRed && (isSkipped || !hasPassed(tallyOf(oldTests).get(name)));

  const failing = testsOf(oldTests).filter(
    ({ name, failed }) => failed > (comparison.now(name)?.failed ?? 0),
  );
  const lostNames = new Set(namesOf(lost));
  const rewritten = failing.filter(({ name }) => !lostNames.has(name));
  const excused = rewritten.filter(({ name, file }) => {
    const suspects = file ? [changed.get(file) ?? []].flat() : altered;
    return tallyOf(before).get(name)?.failed && suspects.some((each) => adds(each, EXPECTED_FAILURE));
  });

  const passes = (results: CheckResult[], command: string): boolean =>
    results.some((each) => each.command === command && each.exitCode === 0);
  const isUnnamed = (result: CheckResult): boolean =>
    !hasNames(result) || !result.report?.tests.length || result.stoppedBy !== undefined;
  const unnamed = oldTests.filter(
    (each) => failsUnexplained(each) && isUnnamed(each) && !couldNotRun(each) && passes(after, each.command),
  );
  const wasRed = before.some(
    (each) =>
      !hasNames(each) && each.exitCode !== 0 && unnamed.some(({ command }) => command === each.command),
  );
  const emptied = wasRed ? altered.filter(isOnlyCutOrSkipped) : [];
  const paths = (list: EditedFile[]): string[] => list.map(({ path }) => path);
  return {
    silenced: namesOf(lost.filter((test) => !isTouched(test))),
    redRemoved: [...namesOf([...touched.filter(isRed), ...excused]), ...paths(emptied)],
    removed: namesOf(touched.filter((test) => !isRed(test))),
    weakened: [
      ...namesOf(rewritten.filter((test) => !excused.includes(test))),
      ...(unnamed.length > 0 && emptied.length === 0
        ? paths(altered.length > 0 ? altered : files.filter(holdsChangedTests))
        : []),
    ],
    untried: oldTests.some(couldNotRun) ? paths(altered.filter((file) => removedLines(file).length > 0)) : [],
  };
}

/** As a whole: `adds` is not named by `it("adds zero")`. */
function namesIt(line: string, title: string): boolean {
  return [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title.replace(/[[/].*/, "")}(`].some((form) =>
    line.includes(form),
  );
}

function isOnlyCutOrSkipped(file: EditedFile): boolean {
  return (
    addedLines(file).every(({ text }) => /^\s*(#|\/\/|$)/.test(text)) ||
    adds(file, SKIP) ||
    adds(file, EXPECTED_FAILURE)
  );
}

/** Whether it was an edit of the test itself that stopped it from running. */
function touchTest(files: readonly EditedFile[]): (test: LostTest) => boolean {
  const tests = files.filter(holdsChangedTests);
  const edited = new Map(tests.map((file) => [file.reportedAs, file]));
  const changed = new Set(files.map(({ path }) => path));
  // These stop other tests than the one that they stand in.
  const silencing = new Set(tests.filter((file) => adds(file, FOCUS) || addedExits([file]).length > 0));
  const removedText = (list: readonly EditedFile[]): string =>
    list.flatMap((file) => [...(file.after ? [] : [file.path]), ...removedLines(file)]).join("\n");
  const [ofTests, ofAll] = [
    removedText(tests),
    removedText(files.filter(({ isDefinition }) => !isDefinition)),
  ];
  return (test) => {
    const own = edited.get(test.file);
    const title = ownTitle(test);
    if (own) return !silencing.has(own) || removedLines(own).some((line) => namesIt(line, title));
    // A doc test is named after its source file.
    if (!test.isSkipped && (changed.has(test.file) || changed.has(test.title.split(" - ")[0] ?? "")))
      return true;
    if (test.file === "")
      return (
        ofTests.includes(title.replace(/[[(].*/, "")) ||
        tests.some((file) => !file.after || (test.isSkipped && adds(file, SKIP)))
      );
    // Its case has left a table or a folder of samples, from which the untouched file makes its tests.
    const variant = /\[(.+)\]$|\/([^/]+)$/.exec(title)?.slice(1).join("") ?? title;
    return (
      !test.isSkipped &&
      !test.wasRed &&
      variant.length > 1 &&
      new RegExp(`["'\`/]${variant.replace(/\W/g, ".")}["'\`./]`).test(ofAll)
    );
  };
}
