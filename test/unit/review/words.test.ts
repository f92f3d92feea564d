import { describe, expect, test } from "vitest";
import { escapeMarkdown, escapeMentions, inline, quoted } from "../../../src/platform/markdown.ts";
import { redactor } from "../../../src/platform/secrets.ts";
import { fittedBody } from "../../../src/review/drafts/body.ts";

const BREAK = "\u200B";

describe("text for GitHub", () => {
  test.each([
    "cc @acme/everyone",
    "(@someone)",
    "_@someone_",
    "\\@someone",
    "&#64;someone",
    "Fixes #12",
    "CLOSED: #12",
    "resolve\n#12",
    "**Fixes** #12",
    "fix acme/app#12",
    "Fixes GH-12",
    "Closes https://github.com/acme/app/issues/12",
    "Closes [the bug](https://github.com/acme/app/issues/12)",
  ])("%j reads the same, but does nothing", (text) => {
    for (const escaped of [escapeMentions, escapeMarkdown, inline, quoted])
      expect(escaped(text)).toContain(BREAK);
    expect(escapeMentions(text).replace(BREAK, "")).toBe(text);
    expect(escapeMentions(escapeMentions(text))).toBe(escapeMentions(text));
  });

  test.each([
    "me@example.invalid",
    "vitest@3",
    "a @ b",
    "Fix the parser, see #12",
    "prefixes #12",
    "Fixed 12 tests",
  ])("%j is left as it is", (text) => expect(escapeMentions(text)).toBe(text));

  test("a code block keeps its @, unless it may not be one", () => {
    const code = "```sh\nnpm i @types/node\n```";
    expect(escapeMarkdown(`${code}\n@all`)).toBe(`${code}\n@${BREAK}all`);
    for (const before of ["<div>", "<!--\n", "    ```\n<b>"])
      expect(escapeMarkdown(`${before}\n${code}`)).toContain(`@${BREAK}types`);
  });
});

describe("a body over the limit", () => {
  const table = (name, rows) => `## ${name}\n\n| a | b |\n|---|---|\n${"| one | two |\n".repeat(rows)}`;

  test.each(["😀".repeat(40_000), `\`\`\`\`\n${"line\n".repeat(20_000)}`, table("Only", 9000)])(
    "keeps the lines that fit, says so, leaves nothing open, and still closes its issue (%#)",
    (text) => {
      const body = fittedBody(text, "#12");
      expect(body.length).toBeGreaterThan(60_000);
      expect(body.length).toBeLessThanOrEqual(65_536);
      expect(body).toMatch(/(😀…|\n````|\| two \|)\n\n_The rest.*\n\nCloses #12$/u);
    },
  );

  test("a short one is whole, but an open code block cannot swallow its last line", () => {
    expect(fittedBody("```\ncode")).toBe("```\ncode");
    expect(fittedBody("```\ncode", "#1")).toBe("```\ncode\n```\n\nCloses #1");
  });
});

test("an installation token is blanked whole, in the old form and the new", () => {
  const tokens = [
    `ghs_${"a1".repeat(18)}`,
    `ghs_12345_eyJ${"a-b_".repeat(9)}.${"c-d".repeat(90)}.${"e_f".repeat(40)}-`,
  ];
  for (const token of tokens) {
    expect(redactor()(`x-access-token:${token}@host "${token}"`)).toBe(
      'x-access-token:[redacted]@host "[redacted]"',
    );
  }
  expect(redactor()("ghs_short and highs_and_lows")).toBe("ghs_short and highs_and_lows");
});
