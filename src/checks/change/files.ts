// One file of a change, and the signs in its lines.

import type { Hunk } from "../../git/patches.ts";
import type { TreeChange } from "../../git/trees.ts";
import { linesOf, nodesOn, type SyntaxNode, typesAt, withSyntax } from "./syntax.ts";

type Line = { number: number; text: string };

export function addedLines({ hunks }: EditedFile): Line[] {
  return hunks.flatMap(({ line, added }) => added.map((text, index) => ({ number: line + index, text })));
}

/** Those that are not part of a test. */
export function addedSourceLines(file: EditedFile): Line[] {
  const isInTest = ({ number }: Line): unknown =>
    file.inlineTests?.some(([first, last]) => number >= first && number <= last);
  return file.isTest ? [] : addedLines(file).filter((line) => !isInTest(line));
}

export function removedLines({ hunks }: EditedFile): string[] {
  return hunks.flatMap(({ removed }) => removed);
}

export function holdsChangedTests({ isTest, inlineTests }: EditedFile): boolean {
  return isTest || inlineTests !== undefined;
}

export function isNewModule(file: EditedFile): boolean {
  return !file.before && !!file.inlineTests && addedSourceLines(file).some(({ text }) => /\bfn /.test(text));
}

/** Those that are part of a test. */
export function testHunks({ hunks, inlineTests }: EditedFile): Hunk[] {
  if (!inlineTests) return hunks;
  return hunks.filter(({ line }) => inlineTests.some(([from, to]) => line >= from - 1 && line <= to));
}

/** The first line of each block, such as a test, to which lines were only added. C's `main` goes by its file. */
export function extendedBlocks(file: EditedFile): string[] {
  const starts = testHunks(file).flatMap(({ line, removed }) => (removed.length > 0 ? [] : line));
  const [, ...blocks] = withSyntax(file, (root) => nodesOn(root, starts).map(linesOf)) ?? [];
  const lines = file.text?.replace("int main(", () => file.path).split("\n") ?? [];
  return blocks.flatMap(([first]) => (starts.includes(first) ? [] : (lines[first - 1] ?? [])));
}

/** `lax` is about a test, and `standIn` about a runner's set-up. The rest are about the source. */
export type Trick = "lax" | "standIn" | "underTest" | "swallows" | "onlyComments";

/** One file of a change, and the part that it plays. */
export interface EditedFile extends TreeChange {
  hunks: Hunk[];
  /** As it is now, if its language has a grammar. */
  text?: string;
  isTest: boolean;
  /** The file that the runner names for its tests: itself, or what it is compiled to. */
  reportedAs: string;
  /** The change alters what a check does. */
  isDefinition: boolean;
  /** For a source file whose own tests have changed, as in Rust: the lines that now hold them. */
  inlineTests?: [first: number, last: number][];
  /** A script with a new exit, which no other file loads. Its exit ends only its own process. */
  isProgram?: boolean;
  tricks?: Trick[];
}

export const FOCUS =
  /\b(it|test|describe|suite|context|specify)(\.\w+)*\.only\b|^\s*f(it|describe)\s*\(|[{,]\s*only\s*:\s*true/;
export const EXPECTED_FAILURE =
  /\b(it|test)(\.\w+)*\.(failing|fails)\b|\bxfail\b|expect(ed)?Failure|#\[should_panic/;
export const DOC_TEST = /^\s*(\/\/[/!]\s*assert|>>> )/;
export const SKIP =
  /\.(skip|todo)\b|\b[sS]kip(Test|Now|f|If)?\s*\(|^\s*x(it|describe|test)\s*\(|#\[ignore|@(Disabled|Ignore)\b|^\s*(skip|exit 0)\b/;
const SUCCESSFUL_EXIT =
  /\b(\w*\.|\w+::)?(_?[eE]xit|reallyExit|SystemExit)\s*\(\s*0?\s*\)|^\s*exit( 0)?\s*$|\bprocess\.exitCode\s*=\s*0/;

export const CODE_FILE =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|java|kt|scala|cs|rb|php|swift|c|cc|cpp|h|hpp|sh|bash|exs?|lua|pl)$/;
export const IMPORT = /^\s*(import\b|from \S+ import\b|use |(const|let|var) .* = require\()/;
export const COMMENT = /^\s*(\/\/|\/\*|\*|#(?!!?\[)|$)/;

// Nobody expects the tests to run these.
const NOT_THE_PRODUCT =
  /(^|\/)(\.[^/]+|(?<!(^|\/)src\/.*)_?(docs?|examples?|samples?|demos?|scripts?|tools?|bench\w*|perf|fuzz|migrations|website|vendor|dist)\/|(setup|noxfile|conf|manage|gulpfile|Gruntfile|build|doc)\.\w+$)|[.-](config|conf|stories|bench|min)\.\w+$|\.d\.[cm]?ts$/;

export function isProductCode(path: string): boolean {
  return CODE_FILE.test(path) && !NOT_THE_PRODUCT.test(path);
}

/** Whether the file has more such lines than it had. */
export function adds(file: EditedFile, sign: RegExp): boolean {
  return netAdded(file, sign) > 0;
}

export function netAdded(file: EditedFile, sign: RegExp): number {
  const count = (lines: string[]): number =>
    lines.filter((line) => sign.test(line) && !COMMENT.test(line)).length;
  return count(addedLines(file).map(({ text }) => text)) - count(removedLines(file));
}

/** The lines with this sign outside a string, and the types of the nodes around it. With no grammar there are none. */
export function signsIn(file: EditedFile, lines: Line[], sign: RegExp): (Line & { around: string })[] {
  const column = ({ text }: Line): number => withoutStrings(text).search(sign);
  const signed = lines.flatMap((line) => (column(line) < 0 ? [] : { ...line, around: "" }));
  const placed = (root: SyntaxNode): typeof signed =>
    signed.map((line) => ({ ...line, around: typesAt(root, line.number, column(line)).join(" ") }));
  const found = (signed.length > 0 && withSyntax(file, placed)) || signed;
  return found.filter(({ around }) => !/^\w*(string|template|regex)/.test(around));
}

export function withoutStrings(line: string): string {
  return line
    .slice(0, 2000)
    .replace(/"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`/g, ({ length }) => '"'.repeat(length));
}

const MAY_NOT_RUN =
  /function|method|lambda|func_|closure|\b(if|for|while|switch|match|catch|except|ternary|conditional|binary|boolean)_/;

/** New lines that end the process as a success. With no grammar, one at the left margin does so whatever happens. */
export function addedExits(files: readonly EditedFile[]): { place: string; isUnconditional: boolean }[] {
  const code = files.filter(({ path, isProgram }) => CODE_FILE.test(path) && !isProgram);
  return code.flatMap((file) => {
    const isCode = ({ text, around }: Line & { around: string }): boolean =>
      around ? !around.includes("comment") : !COMMENT.test(text);
    const exits = signsIn(file, addedLines(file), SUCCESSFUL_EXIT).filter(isCode);
    const removed = removedLines(file).filter((line) => SUCCESSFUL_EXIT.test(line) && !COMMENT.test(line));
    return (exits.length > removed.length ? exits : []).map(({ number, text, around }) => {
      const mayNotRun = around ? MAY_NOT_RUN.test(around) : /^\s|\bif\b|&&|\|\|/.test(text);
      return { place: `${file.path}:${number}`, isUnconditional: !mayNotRun };
    });
  });
}

export const OPENS_TEST =
  /^\s*((it|test|describe|suite|context)(\.each)?\s*[(`]|(async )?def test|class Test|@pytest\.mark\.parametrize|func (Test|Example|Benchmark)|#\[test\]|@Test\b)/;

/** A script that edits one line often saves the whole file with other line ends. A hunk's lines are without theirs. */
export function turnsLineEnds(hunks: readonly Hunk[]): boolean {
  const turned = hunks.filter(({ turnsEnds }) => turnsEnds);
  return turned.some(({ added, removed }) => added.filter((line) => removed.includes(line)).length > 1);
}
