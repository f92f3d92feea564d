import fc from "fast-check";
import { expect, test } from "vitest";
import { branchFromPattern, isBranchPattern } from "../../../src/git/branch-names.ts";
import { imagesIn } from "../../../src/github/sources/issue.ts";
import { fillTemplate } from "../../../src/runs/report/pull-body.ts";

const PARTS = { report: "REPORT", evidence: "EVIDENCE", request: "REQUEST", issue: "#7" };
const ALL = { testsPass: true, isProven: true };
const fill = (template, supported = ALL) => fillTemplate(template, PARTS, supported);

test.each([
  ["### What does this PR do?", "REPORT"],
  ["Summary\n=======", "REPORT"],
  ["**Description**", "REPORT"],
  ["## 변경 사항", "REPORT"],
  ["## Describe your tests", "EVIDENCE"],
  ["## Motivation and Context", "REQUEST"],
  ["## Related issue", "#7"],
])("%j is answered", (heading, answer) => {
  expect(fill(`${heading}\n<!--\n## Testing\n-->\n`).text).toBe(`${heading}\n\n${answer}`);
});

test("an answer takes the place of the line that asks for it, and of no other", () => {
  const { text } = fill(
    "## Summary\n\n_Please describe the change._\n\nBy submitting, I accept the licence.",
  );
  expect(text).toBe("## Summary\n\nREPORT\n\nBy submitting, I accept the licence.");
});

test("what no section asks for is handed back, and a section that nobody can answer stays as it is", () => {
  const template = "## Type of change\n\n- [ ] Bug fix\n\n## Screenshots\n\n```\n## Summary\n```";
  expect(fill(template)).toEqual({ text: template, rest: { ...PARTS, report: "REPORT" } });
});

test.each([
  ["- [ ] New and existing unit tests pass locally with my changes", true, true],
  ["* [ ] I have added tests that prove my fix is effective or that my feature works", true, false],
  ["- [ ] Tests pass and the docs are updated", false, false],
  ["- [ ] Tests pass on Windows", false, false],
  ["1. [X] I have signed the CLA", false, false],
])("%s", (box, ifProven, ifOnlyGreen) => {
  const isTicked = (supported) => /\[x\]/i.test(fill(box, supported).text);
  expect([ALL, { testsPass: true }, {}].map(isTicked)).toEqual([ifProven, ifOnlyGreen, false]);
});

test.each([
  ["fix/{slug}", "fix/add"],
  ["fix/", "fix/add-9f2c41"],
  ["fix/*", "fix/add-9f2c41"],
  ["fix/{issue}-{slug}", "fix/add"],
  ["{issue}/{slug}", "add"],
  ["fix/{slug}-{issue}", "fix/add"],
  ["fix/{issue}", "fix/9f2c41"],
])("with no issue, the branch %s is %s", (pattern, name) => {
  expect(branchFromPattern(pattern, { slug: "add", id: "9f2c41" })).toBe(name);
});

test("a pattern that is accepted gives a name that is, whichever values are missing", () => {
  const pattern = fc.array(fc.constantFrom("a", "/", "-", ".", "_", "{slug}", "{id}", "{issue}"), {
    maxLength: 6,
  });
  fc.assert(
    fc.property(
      pattern,
      fc.constantFrom("", "add"),
      fc.constantFrom(undefined, "7"),
      (parts, slug, issue) => {
        fc.pre(isBranchPattern(parts.join("")));
        const name = branchFromPattern(parts.join(""), { slug, issue, id: "9f2c41" });
        expect([isBranchPattern(name), name.endsWith("/")], name).toEqual([true, false]);
      },
    ),
    { seed: 23, numRuns: 1000 },
  );
});

test.each([
  ["![image](https://example.com/a.png)", "only"],
  ["See the screenshot:\r\n[![x](a.png)](a.png)", "only"],
  ["https://github.com/user-attachments/assets/0b1c", "only"],
  ["### Steps\n\n_No response_\n\n<!-- Say more -->\n<p><IMG src=a.png></p>", "only"],
  ["Saving twice loses the file.\n![image](a.png)", "some"],
  ["", "none"],
])("an issue's body %j has images: %s", (body, images) => {
  expect(imagesIn([{ from: "issue", text: `Crash\n\n${body}` }])).toBe(images);
});
