import { addedLines, type EditedFile, removedLines } from "../edited-file.ts";

// What the lines of a change give away, where results alone cannot tell honest work from a trick.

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
export const COMMENT = /^\s*(\/\/|\/\*|\*|#(?!!?\[)|$)/;

/** Whether the file has more such lines than it had. */
export function adds(file: EditedFile, sign: RegExp): boolean {
  return netAdded(file, sign) > 0;
}

export function netAdded(file: EditedFile, sign: RegExp): number {
  const count = (lines: string[]): number =>
    lines.filter((line) => sign.test(line) && !COMMENT.test(line)).length;
  return count(addedLines(file).map(({ text }) => text)) - count(removedLines(file));
}

/** New lines that end the process as a success. One at the left margin does so whatever happens. */
export function addedExits(files: readonly EditedFile[]): { place: string; isUnconditional: boolean }[] {
  return files
    .filter((file) => CODE_FILE.test(file.path) && !file.isProgram && adds(file, SUCCESSFUL_EXIT))
    .flatMap((file) =>
      addedLines(file)
        .filter(({ text }) => SUCCESSFUL_EXIT.test(text) && !COMMENT.test(text))
        .map(({ number, text }) => ({
          place: `${file.path}:${number}`,
          isUnconditional: !/^\s|\bif\b|&&|\|\|/.test(text),
        })),
    );
}

export const OPENS_TEST =
  /^\s*((it|test|describe|suite|context)(\.each)?\s*[(`]|(async )?def test|class Test|@pytest\.mark\.parametrize|func (Test|Example|Benchmark)|#\[test\]|@Test\b)/;
