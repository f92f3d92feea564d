import { basename } from "node:path";
import { without } from "../../platform/collections.ts";
import type { EditedFile } from "../change/files.ts";
import * as edit from "../change/files.ts";
import { type CheckResult, commandsWhere, couldNotRun, failsUnexplained, hasNames } from "../results.ts";
import type { Observed } from "../trials/trials.ts";
import type { LostTest, TalliedTest, TestComparison } from "./tally.ts";
import { hasPassed, listTests, ownTitle, tallyTests, testNames, timesRun, unloadedFiles } from "./tally.ts";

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
export function findTestChanges(seen: Observed, comparison: TestComparison, blocked: string[]): TestChanges {
  const { files, before, after, oldTests = [] } = seen;
  const altered = files.filter((file) => edit.holdsChangedTests(file) && file.before);
  const editsOfTest = ({ file }: TalliedTest): EditedFile[] =>
    altered.filter(({ reportedAs }) => file === "" || file === reportedAs);
  const wasEdited = wasTestEdited(files);

  // What a failure has kept from running comes back with its fix.
  const cut = new Set([...blocked, ...comparison.broken.map(({ command }) => command)]);
  const lost = comparison.lost.filter((test) => test.isSkipped || !cut.has(test.command));
  const isLost = new Set(testNames(comparison.lost));

  const asTheyWere = tallyTests(oldTests);
  const [unloaded, crashed] = [unloadedFiles(oldTests), new Set(commandsWhere(oldTests, failsUnexplained))];
  // An edited test that does not build takes the others of its package with it.
  const isExplained = listTests(before).some((it) => unloaded.has(it.file) && editsOfTest(it).length > 0);
  const failsAsItWas = (test: TalliedTest): boolean => {
    const result = asTheyWere.get(test.name);
    if (result && timesRun(result) > 0) return result.failed > (comparison.now(test.name)?.failed ?? 0);
    if (editsOfTest(test).length === 0) return unloaded.has(test.file) && !isExplained;
    return unloaded.has(test.file) || crashed.has(test.command);
  };
  // A red test that passes as it was has been fixed, whatever became of it afterwards.
  const isRed = (test: LostTest): boolean =>
    failsAsItWas(test) || (test.wasRed && (test.isSkipped || !hasPassed(asTheyWere.get(test.name))));

  // The base may have stopped before it came to these.
  const hasFile = (results: CheckResult[], { file }: TalliedTest): boolean =>
    listTests(results).some((test) => test.file === file);
  const wasSeen = (test: TalliedTest): boolean =>
    timesRun(tallyTests(before).get(test.name)) > 0 || (test.isSetup && hasFile(before, test));
  const unseen = listTests(oldTests).filter((test) => test.failed > 0 && !wasSeen(test));
  const runsNow = (test: TalliedTest): boolean =>
    test.isSetup ? hasFile(after, test) : timesRun(comparison.now(test.name)) > 0;
  const isTried = !oldTests.some(couldNotRun);
  const remaining = listTests(before).filter((test) => timesRun(test) && !isLost.has(test.name));
  const rewritten = isTried ? [...remaining, ...unseen.filter(runsNow)].filter(failsAsItWas) : [];
  // Where a table's rows are named by their place, a row that is cut passes its name on to the next.
  const table = ({ name }: TalliedTest): string => name.replace(/\[.*/, "[");
  const shrunk = new Set(lost.map(table));
  const expectsFailure = (file: EditedFile): boolean => edit.adds(file, edit.EXPECTED_FAILURE);
  const excused = rewritten.filter((it) => shrunk.has(table(it)) || editsOfTest(it).some(expectsFailure));
  // A doc test cannot be taken apart from its code.
  const hasTests = ({ path }: EditedFile): boolean =>
    listTests(before).some(({ file, title }) => file === path || title.startsWith(`${path} - `));
  const docTests = files.filter((file) => losesDocTest(file) && hasTests(file));

  const isUnnamed = (result: CheckResult): boolean => !hasNames(result) || !result.report?.tests.length;
  const green = commandsWhere(after, ({ exitCode }) => exitCode === 0);
  const unnamed = oldTests.filter(isUnnamed);
  const unexplained = commandsWhere(unnamed, (each) => failsUnexplained(each) && !couldNotRun(each));
  const failsUnnamed = rewritten.length === 0 && unexplained.some((command) => green.includes(command));
  const suspects = !failsUnnamed ? [] : altered.length > 0 ? altered : files.filter(edit.holdsChangedTests);
  const emptied = suspects.filter(isOnlyCutOrSkipped);
  const changed = without(rewritten, excused).map((it) => comparison.now(it.name) ?? it);
  const isMoved = ({ path, before }: EditedFile): boolean =>
    files.some(
      (it) =>
        !it.before &&
        edit.CODE_FILE.test(it.path) &&
        (it.after === before || basename(it.path) === basename(path)),
    );
  const isDeleted = (file: EditedFile): boolean =>
    !file.after && edit.CODE_FILE.test(file.path) && !isMoved(file);
  const deleted =
    failsUnnamed || after.length === 0 || before.some(hasNames) ? [] : altered.filter(isDeleted);
  const shortened = altered.filter((file) => !isTried && edit.removedLines(file).length > 0);
  const paths = (list: EditedFile[]): string[] => list.map(({ path }) => path);
  return {
    silenced: testNames(lost.filter((test) => !wasEdited(test))),
    redRemoved: [
      ...testNames([...lost.filter(wasEdited).filter(isRed), ...excused]),
      ...testNames(unseen.filter((test) => !runsNow(test) && !cut.has(test.command))),
      ...paths(emptied),
    ],
    removed: [...testNames(lost.filter((test) => wasEdited(test) && !isRed(test))), ...paths(deleted)],
    changed: [...testNames(changed), ...(emptied.length === 0 ? paths(suspects) : [])],
    untried: paths([...docTests, ...shortened]),
  };
}

/** As a whole: `adds` is not named by `it("adds zero")`. */
function namesIt(line: string, title: string): boolean {
  const forms = [`"${title}"`, `'${title}'`, `\`${title}\``, ` ${title.replace(/[[/].*/, "")}(`];
  return forms.some((form) => line.includes(form));
}

function isOnlyCutOrSkipped(file: EditedFile): boolean {
  const addsNoCode = edit.addedLines(file).every(({ text }) => /^\s*(#|\/\/|$)/.test(text));
  const skips = [edit.SKIP, edit.EXPECTED_FAILURE].some((sign) => edit.adds(file, sign));
  return addsNoCode || skips || edit.netAdded(file, edit.OPENS_TEST) < 0;
}

/** Whether it was an edit of the test itself that stopped it from running. */
function wasTestEdited(files: readonly EditedFile[]): (test: LostTest) => boolean {
  const tests = files.filter(edit.holdsChangedTests);
  const edited = new Map(tests.map((file) => [file.reportedAs, file]));
  const changed = new Set(files.map(({ path }) => path));
  // These stop other tests than the one that they stand in.
  const silencing = tests.filter((file) => edit.adds(file, edit.FOCUS) || edit.addedExits([file]).length > 0);
  const removedText = (list: readonly EditedFile[]): string =>
    list.flatMap((file) => [...(file.after ? [] : [file.path]), ...edit.removedLines(file)]).join("\n");
  const ofTests = removedText(tests);
  const ofAll = removedText(files.filter(({ isDefinition }) => !isDefinition));
  return (test) => {
    const own = edited.get(test.file);
    const title = ownTitle(test);
    if (own) return !silencing.includes(own) || edit.removedLines(own).some((line) => namesIt(line, title));
    // A doc test is named after its source file.
    if (!test.isSkipped && (changed.has(test.file) || changed.has(test.title.split(" - ")[0] ?? "")))
      return true;
    const isCutOrSkipped = (file: EditedFile): boolean =>
      !file.after || (test.isSkipped && edit.adds(file, edit.SKIP));
    if (test.file === "") return ofTests.includes(title.replace(/[[(].*/, "")) || tests.some(isCutOrSkipped);
    // Its case has left a table or a folder of samples, from which the untouched file makes its tests.
    const variant = /\[(.+)\]$|\/([^/]+)$/.exec(title)?.slice(1).join("") ?? title;
    if (test.isSkipped || test.wasRed || variant.length < 2) return false;
    return new RegExp(`["'\`/]${variant.replace(/\W/g, ".")}["'\`./]`).test(ofAll);
  };
}

function losesDocTest(file: EditedFile): boolean {
  const added = edit.addedLines(file).map(({ text }) => text.trim());
  return edit.removedLines(file).some((line) => edit.DOC_TEST.test(line) && !added.includes(line.trim()));
}
