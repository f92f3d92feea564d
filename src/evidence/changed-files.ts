import type { GitContext } from "../git/git.ts";
import { changedHunks, type Hunk } from "../git/patches.ts";
import { readFile, type TreeChange, treeChanges } from "../git/trees.ts";
import { definitionTest } from "./definitions.ts";
import { inlineTestsOf } from "./inline-tests.ts";

/** One file of a change, and the part that it plays. */
export interface FileChange extends TreeChange {
  hunks: Hunk[];
  isTest: boolean;
  /** The change alters what a check does. */
  isDefinition: boolean;
  /** For a source file whose own tests have changed, as in Rust: the lines that now hold them. */
  inlineTests?: [first: number, last: number][];
}

export function readChanges(
  repo: GitContext,
  { base, candidate }: { base: string; candidate: string },
  commands: readonly string[],
  isTest: (path: string) => boolean,
): FileChange[] {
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
      isDefinition: defines(path, () => readFile(repo, candidate, path)),
      inlineTests: before?.text === after?.text ? undefined : after?.lines,
    };
  });
}

export function holdsChangedTests({ isTest, inlineTests }: FileChange): boolean {
  return isTest || inlineTests !== undefined;
}

export function addedLines({ hunks }: FileChange): { number: number; text: string }[] {
  return hunks.flatMap(({ line, added }) => added.map((text, index) => ({ number: line + index, text })));
}

/** Those that are not part of a test. */
export function addedSourceLines(file: FileChange): { number: number; text: string }[] {
  const isInTest = (line: number): boolean =>
    file.inlineTests?.some(([first, last]) => line >= first && line <= last) ?? false;
  return file.isTest ? [] : addedLines(file).filter(({ number }) => !isInTest(number));
}

export function removedLines({ hunks }: FileChange): string[] {
  return hunks.flatMap(({ removed }) => removed);
}
