import { expect, test } from "vitest";
import { withSettings } from "../../../src/setup/scaffold/init.ts";
import { parseConfig } from "../../../src/teams/project.ts";

test.each([
  ["a value", "# Mine\nlanguage:   en # ours\nrecords: 'x'\n", "# Mine\nlanguage: ko # ours\nrecords: 'x'\n"],
  ["a missing key", "records: x", "records: x\n\nlanguage: ko\n"],
  ["CRLF and a BOM", "\uFEFFlanguage: en\r\n# End\r\n", "\uFEFFlanguage: ko\r\n# End\r\n"],
  ["a key with no value", "language:\nrecords: x\n", "language: ko\nrecords: x\n"],
  ["what is set already", 'language: "ko"', 'language: "ko"'],
])("only the setting's own line differs: %s", (_, before, after) => {
  expect(withSettings(before, { language: "ko" })).toBe(after);
});

test.each([
  "mcp: # why\nrecords: x\n",
  "mcp:\n  mine: [critic] # why\nrecords: x\n",
  "# why\rrecords: x\r",
  "{ records: x } # why\n",
  "  # why\n  records: x\n",
  "---\nrecords: x # why\n...\n",
])("%j keeps its other settings and its comment", (before) => {
  const mcp = { mine: ["critic"], azure: ["developer"] };
  const after = withSettings(before, { mcp });
  expect(parseConfig(after).value).toMatchObject({ records: "x", mcp });
  expect(after.match(/# why/g)).toHaveLength(1);
});
