import type { GitContext } from "../git/git.ts";
import { changedHunks, type Hunk } from "../git/patches.ts";
import { readFile, type TreeChange, treeChanges } from "../git/trees.ts";
import { definitionTest } from "./definitions.ts";
import { inlineTestsOf } from "./inline-tests.ts";

const BUILD_FOLDER = /(^|\/)[._]?(dist|build|out|lib|te?mp|compiled)[^/]*\/.*\.[cm]?js$/;

/** One file of a change, and the part that it plays. */
export interface EditedFile extends TreeChange {
  hunks: Hunk[];
  isTest: boolean;
  /** The file that the runner names for its tests: itself, or what it is compiled to. */
  reportedAs: string;
  /** The change alters what a check does. */
  isDefinition: boolean;
  /** For a source file whose own tests have changed, as in Rust: the lines that now hold them. */
  inlineTests?: [first: number, last: number][];
}

/** `testFiles` are those in which the runners have found tests. */
export function readChanges(
  repo: GitContext,
  { base, candidate }: { base: string; candidate: string },
  commands: readonly string[],
  isListed: (path: string) => boolean,
  testFiles: ReadonlySet<string> = new Set(),
): EditedFile[] {
  // A source file with a doc test or an inline one is still source.
  const isTest = (path: string): boolean =>
    isListed(path) || (testFiles.has(path) && /test|spec|check/i.test(path) && !path.endsWith(".rs"));
  const built = [...testFiles].filter((file) => BUILD_FOLDER.test(file));
  const hunks = changedHunks(repo, base, candidate);
  const defines = definitionTest(commands, (path) => readFile(repo, base, path), isTest);
  return treeChanges(repo, base, candidate).map((change) => {
    const { path } = change;
    const inline = path.endsWith(".rs") && !isTest(path);
    const [before, after] = inline
      ? [base, candidate].map((tree) => inlineTestsOf(readFile(repo, tree, path) ?? ""))
      : [];
    return {
      ...change,
      hunks: hunks.get(path) ?? [],
      isTest: isTest(path),
      reportedAs: (isTest(path) && !testFiles.has(path) && compiledFrom(path, built)) || path,
      isDefinition: defines(path, () => readFile(repo, candidate, path)),
      inlineTests: before?.text === after?.text ? undefined : after?.lines,
    };
  });
}

/** The built file whose path ends most like the source's. */
function compiledFrom(source: string, built: readonly string[]): string | undefined {
  const stem = (path: string): string => `/${path.replace(/\.[^./]+$/, "")}`;
  const parts = stem(source).split("/").slice(1);
  const endings = parts.map((_, index) => `/${parts.slice(index).join("/")}`);
  return endings.flatMap((ending) => built.filter((file) => stem(file).endsWith(ending)))[0];
}

export function holdsChangedTests({ isTest, inlineTests }: EditedFile): boolean {
  return isTest || inlineTests !== undefined;
}

export function addedLines({ hunks }: EditedFile): { number: number; text: string }[] {
  return hunks.flatMap(({ line, added }) => added.map((text, index) => ({ number: line + index, text })));
}

/** Those that are not part of a test. */
export function addedSourceLines(file: EditedFile): { number: number; text: string }[] {
  const isInTest = (line: number): boolean =>
    file.inlineTests?.some(([first, last]) => line >= first && line <= last) ?? false;
  return file.isTest ? [] : addedLines(file).filter(({ number }) => !isInTest(number));
}

export function removedLines({ hunks }: EditedFile): string[] {
  return hunks.flatMap(({ removed }) => removed);
}
