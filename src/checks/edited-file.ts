import type { Hunk } from "../git/patches.ts";
import type { TreeChange } from "../git/trees.ts";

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

export function holdsChangedTests({ isTest, inlineTests }: EditedFile): boolean {
  return isTest || inlineTests !== undefined;
}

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
  /** A script with a new exit, which no other file loads. Its exit ends only its own process. */
  isProgram?: boolean;
}
