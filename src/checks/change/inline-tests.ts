import { lineAt } from "../../platform/text.ts";

// Rust keeps tests in the file that they test. To try new tests on old code, the two are taken apart.

// What may hold a brace that is not code: comments, raw strings, strings and characters.
const NOT_CODE =
  /\/\/.*|\/\*[\s\S]*?\*\/|\bb?r(#*)"[\s\S]*?"\1|"(?:\\[\s\S]|[^"\\])*"|'(?:\\[^']+|\\'|[^'\\])'/gu;
// At the left margin, so at the top level of the file, with the attributes above it.
const TEST_ITEM = /^(?:#\[.*\]\s*\n)*#\[(?:cfg\((?:all\()?test\b.*|(?:\w+::)?test\b.*?)\]/gm;

export interface InlineTests {
  /** The items that exist only for tests. */
  text: string;
  lines: [first: number, last: number][];
  /** The file without them. */
  rest: string;
}

export function findInlineTests(source: string): InlineTests {
  const code = source.replace(NOT_CODE, (text) => text.replace(/[^\n]/g, " "));
  const tests: InlineTests = { text: "", lines: [], rest: "" };
  let done = 0;
  for (const { index: start } of code.matchAll(TEST_ITEM)) {
    if (start < done) continue;
    const end = endOfItem(code, start);
    tests.rest += source.slice(done, start);
    tests.text += `${source.slice(start, end)}\n`;
    tests.lines.push([lineAt(source, start), lineAt(source, end)]);
    done = end;
  }
  return { ...tests, rest: tests.rest + source.slice(done) };
}

function endOfItem(code: string, start: number): number {
  let depth = 0;
  for (const { 0: mark, index } of code.slice(start).matchAll(/[{}[\]();]/g)) {
    depth += "{[(".includes(mark) ? 1 : mark === ";" ? 0 : -1;
    const end = start + index + 1;
    if (depth === 0 && (mark === ";" || (mark === "}" && code[end] !== ";"))) return end;
  }
  return code.length;
}
