import { posix } from "node:path";
import type { Hunk } from "../../git/patches.ts";
import { type EditedFile, holdsChangedTests } from "../edited-file.ts";
import { COMMENT, OPENS_TEST } from "../verdict/signs.ts";
import type { TalliedTest } from "../verdict/tally.ts";

// Which tests a change touches. Only those are run again.

const IMPORT = /^\s*(import\b|from \S+ import\b|use |(const|let|var) .* = require\()/;

/** `mentioning` gives the files that hold a word. */
export function testsTouchedBy(
  changed: readonly EditedFile[],
  tests: readonly TalliedTest[],
  testFiles: ReadonlySet<string>,
  mentioning: (word: string) => string[],
): TalliedTest[] {
  const files = new Set<string>();
  for (const { path, reportedAs, isTest } of changed.filter(holdsChangedTests)) {
    const users = testFiles.has(reportedAs) || !isTest ? [reportedAs] : usersOf(path, testFiles, mentioning);
    // A runner may load it by itself, for every test.
    if (users.length === 0) return [...tests];
    for (const user of users) files.add(user);
  }
  return files.size === 0 ? [] : tests.filter(({ file }) => file === "" || files.has(file));
}

/** The test files that a helper, a sample or a snapshot serves. */
function usersOf(
  path: string,
  testFiles: ReadonlySet<string>,
  mentioning: (word: string) => string[],
): string[] {
  const [folder, name] = [posix.dirname(path), posix.basename(path)];
  const all = [...testFiles];
  if (name === "conftest.py" || name.endsWith("_test.go"))
    return all.filter((file) => folder === "." || file.startsWith(`${folder}/`));
  const owners = all.filter((file) => name.startsWith(`${posix.basename(file)}.`));
  if (owners.length > 0) return owners;
  const words = [name.replace(/\.[^.]*$/, ""), posix.basename(folder)].filter(
    (word) => !/^(\.|tests?|specs?|setup|index|)$/.test(word),
  );
  for (const word of words) {
    const users = mentioning(word).filter((file) => testFiles.has(file));
    if (users.length > 0) return users;
  }
  return [];
}

/** Whether the edit leaves the tests that were there as they were, so that they need not be tried again. */
export function onlyAddsTests({ hunks, inlineTests }: EditedFile, oldTitles: readonly string[]): boolean {
  const lines = inlineTests
    ? hunks.filter(({ line }) => inlineTests.some(([first, last]) => line >= first - 1 && line <= last))
    : hunks;
  return lines.length > 0 && lines.every((hunk) => addsTest(hunk, oldTitles) || addsImport(hunk));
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
  return (
    removed.length === added.length &&
    added.every((line) => IMPORT.test(line)) &&
    words(removed).every((word) => kept.has(word))
  );
}
