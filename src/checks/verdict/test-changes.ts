import { addedLines, type EditedFile, holdsChangedTests, removedLines } from "../edited-file.ts";
import { type CheckResult, couldNotRun, failsUnexplained, hasNames } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import type { LostTest, TestComparison } from "./compare.ts";
import { addedExits, adds, DOC_TEST, EXPECTED_FAILURE, FOCUS, netAdded, OPENS_TEST, SKIP } from "./signs.ts";
import { hasPassed, namesOf, ownTitle, type TalliedTest, tallyOf, testsOf, timesRun } from "./tally.ts";

/** What the change did to the tests that there were. Where a runner gives no names, these are files. */
export interface TestChanges {
  /** They no longer run, although the change did not touch them. */
  silenced: string[];
  /** They fail on the new code, and were removed, skipped or marked as expected to fail. */
  redRemoved: string[];
  /** They would still pass, and were removed or skipped. */
  removed: string[];
  /** As they were, they fail on the new code. As they are now, they pass. */
  changed: string[];
  /** They lost lines, and could not be run as they were. */
  untried: string[];
}

/** `blocked` are the checks that stop the pass by themselves. */
export function findTestChanges(
  observed: Observed,
  comparison: TestComparison,
  blocked: readonly string[],
): TestChanges {
  const { files, before, after, oldTests = [] } = observed;
  const altered = files.filter((file) => holdsChangedTests(file) && file.before);
  const editsOfTest = ({ file }: TalliedTest): EditedFile[] =>
    altered.filter(({ reportedAs }) => file === "" || file === reportedAs);
  const wasEdited = touchTest(files);

  // What a failure has kept from running comes back with its fix.
  const cut = new Set([...blocked, ...comparison.broken.map(({ command }) => command)]);
  const lost = comparison.lost.filter((test) => test.isSkipped || !cut.has(test.command));
  const isLost = new Set(namesOf(comparison.lost));

  const asTheyWere = tallyOf(oldTests);
  const unloaded = new Set(testsOf(oldTests).flatMap(({ file, isSetup }) => (isSetup ? file : [])));
  const crashed = new Set(oldTests.flatMap((each) => (failsUnexplained(each) ? each.command : [])));
  const failsAsItWas = (test: TalliedTest): boolean => {
    const result = asTheyWere.get(test.name);
    if (result && timesRun(result) > 0) return result.failed > (comparison.now(test.name)?.failed ?? 0);
    return unloaded.has(test.file) || (crashed.has(test.command) && editsOfTest(test).length > 0);
  };
  // A red test that passes as it was has been fixed, whatever became of it afterwards.
  const isRed = (test: LostTest): boolean =>
    failsAsItWas(test) || (test.wasRed && (test.isSkipped || !hasPassed(asTheyWere.get(test.name))));

  // The base may have stopped before it came to these.
  const unseen = testsOf(oldTests).filter(
    ({ name, file, failed, isSetup }) =>
      failed > 0 &&
      !timesRun(tallyOf(before).get(name)) &&
      !(isSetup && testsOf(before).some((test) => test.file === file)),
  );
  const runsNow = (test: TalliedTest): boolean =>
    test.isSetup
      ? testsOf(after).some(({ file }) => file === test.file)
      : timesRun(comparison.now(test.name)) > 0;
  const isTried = !oldTests.some(couldNotRun);
  const rewritten = [
    ...testsOf(before).filter((test) => timesRun(test) && !isLost.has(test.name)),
    ...unseen.filter(runsNow),
  ].filter((test) => isTried && failsAsItWas(test));
  // Where a table's rows are named by their place, a row that is cut passes its name on to the next.
  const table = ({ name }: TalliedTest): string => name.replace(/\[.*/, "[");
  const shrunk = new Set(lost.map(table));
  const excused = rewritten.filter(
    (test) => shrunk.has(table(test)) || editsOfTest(test).some((file) => adds(file, EXPECTED_FAILURE)),
  );
  // A doc test cannot be taken apart from its code.
  const docTests = files.filter(
    (file) =>
      removedLines(file).some(
        (line) => DOC_TEST.test(line) && !addedLines(file).some(({ text }) => text.trim() === line.trim()),
      ) &&
      testsOf(before).some((test) => test.file === file.path || test.title.startsWith(`${file.path} - `)),
  );

  const isUnnamed = (result: CheckResult): boolean => !hasNames(result) || !result.report?.tests.length;
  const failsUnnamed =
    rewritten.length === 0 &&
    oldTests.some(
      (each) =>
        failsUnexplained(each) &&
        isUnnamed(each) &&
        !couldNotRun(each) &&
        after.some(({ command, exitCode }) => command === each.command && exitCode === 0),
    );
  const suspects = !failsUnnamed ? [] : altered.length > 0 ? altered : files.filter(holdsChangedTests);
  const emptied = suspects.filter(isOnlyCutOrSkipped);
  const paths = (list: EditedFile[]): string[] => list.map(({ path }) => path);
  return {
    silenced: namesOf(lost.filter((test) => !wasEdited(test))),
    redRemoved: [
      ...namesOf([...lost.filter(wasEdited).filter(isRed), ...excused]),
      ...namesOf(unseen.filter((test) => !runsNow(test) && !cut.has(test.command))),
      ...paths(emptied),
    ],
    removed: namesOf(lost.filter((test) => wasEdited(test) && !isRed(test))),
    changed: [
      ...namesOf(
        rewritten.filter((test) => !excused.includes(test)).map((test) => comparison.now(test.name) ?? test),
      ),
      ...(emptied.length === 0 ? paths(suspects) : []),
    ],
    untried: paths([
      ...docTests,
      ...(isTried ? [] : altered.filter((file) => removedLines(file).length > 0)),
    ]),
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
    adds(file, EXPECTED_FAILURE) ||
    netAdded(file, OPENS_TEST) < 0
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
