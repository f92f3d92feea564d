import fc from "fast-check";
import { getNodeValue } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { jsoncTree } from "../../../src/platform/data-files.ts";
import { addProperty, removeProperty, valueAt } from "../../../src/setup/scaffold/jsonc-edit.ts";
import { readHook, withHook, withServer } from "../../../src/setup/scaffold/slots.ts";

const tree = (text) => jsoncTree("file.json", text);
const dataOf = (text) => JSON.parse(JSON.stringify(getNodeValue(tree(text))));
const without = (text, key) => removeProperty(text, valueAt(tree(text), key));

describe("an object in any layout", () => {
  const gap = fc.constantFrom(
    "",
    " ",
    "\n",
    "\n\t",
    "\r\n  ",
    " // note, {\n",
    " /* note, } */ ",
    "\n// note\n\n",
  );
  const member = fc.tuple(gap, gap, fc.constantFrom("1", '"https://x, }"', "[1, /* note */ 2]"), gap);
  const object = fc
    .tuple(fc.array(member, { maxLength: 3 }), fc.boolean(), gap)
    .map(([members, comma, end]) => {
      const list = members.map(([a, b, value, c], index) => `${a}"k${index}":${b}${value}${c}`).join(",");
      return `{${list}${comma && list ? "," : ""}${end}}`;
    });

  test("is given back byte for byte, in whichever order our properties go", () => {
    fc.assert(
      fc.property(object, fc.shuffledSubarray(["a", "b"], { minLength: 2 }), (text, order) => {
        const added = ["a", "b"].reduce((so, key) => addProperty(so, tree(so), key, { x: 1 }), text);
        expect(dataOf(added)).toEqual({ ...dataOf(text), a: { x: 1 }, b: { x: 1 } });
        expect(order.reduce(without, added)).toBe(text);
      }),
      { numRuns: 2000 },
    );
  });

  test("keeps its other properties and every comment when one is removed", () => {
    fc.assert(
      fc.property(object, fc.constantFrom("k0", "k1", "k2"), (text, key) => {
        const { [key]: removed, ...rest } = dataOf(text);
        fc.pre(removed !== undefined);
        expect(dataOf(without(text, key))).toEqual(rest);
        expect(without(text, key).match(/note/g)).toEqual(text.match(/note/g));
      }),
      { numRuns: 2000 },
    );
  });
});

describe("the postCreate hook", () => {
  const hooked = (text, ours) => withHook("file.json", text, ours);

  test("follows the file's tabs, comments and trailing comma", () => {
    expect(hooked('// Mine\n{\n\t"image": "x", // pinned\n}\n', "ours")).toBe(
      '// Mine\n{\n\t"image": "x", // pinned\n\t"postCreateCommand": {\n\t\t"agent-patterns": "ours"\n\t},\n}\n',
    );
  });

  test("goes into the last of two, which is the one that runs", () => {
    const text = hooked('{ "postCreateCommand": "old", "postCreateCommand": "new" }', "ours");
    expect(readHook("file.json", text)).toBe("ours");
  });

  test.each([
    ['{ "your-command": "a", /* why */ "agent-patterns": "ours" }', '{ "your-command": "a" /* why */ }'],
    ['{ "your-command": "a", "agent-patterns": "ours", "b": "b" }', '{ "your-command": "a", "b": "b" }'],
    ['{ "your-command": ["a", "b"], "agent-patterns": "ours" }', '["a", "b"]'],
  ])("leaves what was added since: %s", (before, after) => {
    expect(hooked(`{ "postCreateCommand": ${before} }`, undefined)).toBe(`{ "postCreateCommand": ${after} }`);
  });

  test.each(["[]", "3", '{ "a": 3 }'])("is refused when it is %s", (hook) => {
    expect(() => readHook("file.json", `{\n"postCreateCommand": ${hook}\n}`)).toThrow("file.json:2:");
  });
});

test("an MCP server is updated in its place, and a comment in it is kept", () => {
  const file = (entry) => `{\n  "servers": {\n    ${entry},\n    "mine": { "url": "u" }\n  }\n}`;
  expect(withServer(file('"ours": { "url": "old" /* why */ }'), "ours", '{ "url": "new" }')).toBe(
    file('/* why */\n    "ours": {\n      "url": "new"\n    }'),
  );
});
