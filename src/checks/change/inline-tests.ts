// Rust keeps tests in the file that they test. To try new tests on old code, the two are taken apart.

import { linesOf, parse, statementsOf } from "./syntax.ts";

const FOR_TESTS = /^#\[(cfg\((all\()?test\b|(\w+::)?test\b)/;

export interface InlineTests {
  /** The items that exist only for tests. */
  text: string;
  lines: [first: number, last: number][];
  /** The file without them. */
  rest: string;
}

export function findInlineTests(source: string): InlineTests {
  const tests: InlineTests = { text: "", lines: [], rest: "" };
  const nodes = statementsOf(parse("lib.rs", source));
  let [done, from] = [0, 0];
  for (const [index, item] of nodes.entries()) {
    if (item.type === "attribute_item") continue;
    const attributes = nodes.slice(from, index);
    from = index + 1;
    if (!attributes[0] || !attributes.some(({ text }) => FOR_TESTS.test(text))) continue;
    tests.rest += source.slice(done, attributes[0].startIndex);
    tests.text += `${source.slice(attributes[0].startIndex, item.endIndex)}\n`;
    tests.lines.push([linesOf(attributes[0])[0], linesOf(item)[1]]);
    done = item.endIndex;
  }
  return { ...tests, rest: tests.rest + source.slice(done) };
}
