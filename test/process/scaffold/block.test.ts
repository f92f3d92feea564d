import fc from "fast-check";
import { expect, test } from "vitest";
import { readBlock, withBlock } from "../../../src/setup/scaffold/block.ts";

const [START, END] = ["<!-- agent-patterns:start -->", "<!-- agent-patterns:end -->"];
const BLOCK = `${START}\nrule\n${END}`;

test.each([
  ["an empty file", "", `${BLOCK}\n`],
  ["LF", "mine\n", `mine\n\n${BLOCK}\n`],
  ["no final newline", "mine", `mine\n\n${BLOCK}`],
  ["CRLF and a BOM", "\uFEFFmine\r\n", `\uFEFFmine\n\n${BLOCK}\n`.replaceAll("\n", "\r\n")],
  ["our markers in a fence", `~~~\n${BLOCK}\n~~~\n`, `~~~\n${BLOCK}\n~~~\n\n${BLOCK}\n`],
  ["our marker in a sentence", `See ${START}\n`, `See ${START}\n\n${BLOCK}\n`],
])("the block is added to %s, and taken out again", (_, before, after) => {
  expect(withBlock(before, "rule\n")).toBe(after);
  expect(withBlock(after, undefined)).toBe(before);
});

test("removing undoes adding, whatever the text", () => {
  const part = fc.constantFrom("a", "한", " ", "\t", "\n", "\r\n", "\r", "\uFEFF", "$&", "\n```\nx\n```\n");
  fc.assert(
    fc.property(fc.array(part), (parts) => {
      const text = parts.join("");
      const added = withBlock(text, "rule\n");
      expect(readBlock(added)).toBe("rule\n");
      expect(withBlock(added, undefined)).toBe(text);
    }),
    { numRuns: 2000 },
  );
});

test("a block that was moved is updated where it stands", () => {
  expect(withBlock(`top\n${BLOCK}\nbottom`, "new\n")).toBe(`top\n${START}\nnew\n${END}\nbottom`);
});

test.each([
  [`mine\n${START}\nmore\n`, "AGENTS.md:2: The agent-patterns start marker has no end marker"],
  [`${END}\n`, "AGENTS.md:1: The agent-patterns end marker has no start marker"],
  [`${BLOCK}\n${BLOCK}\n`, "AGENTS.md:4: The agent-patterns markers appear a second time"],
  ["mine\n```sh\nls\n", "AGENTS.md:2: This code fence is never closed"],
])("%j is refused", (text, message) => {
  expect(() => withBlock(text, "rule\n")).toThrow(message);
});

test("a block that an open fence has swallowed does not pass for deleted", () => {
  expect(() => readBlock(`\`\`\`\n${BLOCK}\n`)).toThrow("AGENTS.md:1: This code fence is never closed");
});
