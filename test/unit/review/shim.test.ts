import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../../src/config/project.ts";
import { expandAliases } from "../../../src/queue/shim/aliases.ts";
import { ruleOn } from "../../../src/queue/shim/rules.ts";
import { PASSED, QUEUED, REFUSED } from "../../fixtures/gh-cases.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const kindOf = (line) => ruleOn(line.split(" ")).kind;

test.each(REFUSED)("gh %s is refused", (line) => {
  expect(kindOf(line)).toBe("refuse");
});

test.each(PASSED)("gh %s passes", (line) => {
  expect(kindOf(line)).toBe("pass");
});

test.each(QUEUED)("gh %s is queued", (line) => {
  expect(kindOf(line)).toBe("queue");
});

test("gh.allow matches whole words from the start, and a draft is still queued", () => {
  const allow = ["label create", "release", "my-extension", "pr new"];
  const kinds = (...lines) => lines.map((line) => ruleOn(line.split(" "), allow).kind);
  expect(kinds("label create x", "release new v1", "my-extension -x", "pr create")).toEqual(
    Array(4).fill("pass"),
  );
  expect(kinds("label delete create", "label created", "my-extension-2")).toEqual(Array(3).fill("refuse"));
  expect(kinds("pr create --draft")).toEqual(["queue"]);
});

test.each(["pr merge --auto", "label *", "gh", "label create, label edit"])(
  "gh.allow cannot hold %s",
  (entry) => {
    expect(() => parseConfig(`gh:\n  allow: ["${entry}"]`)).toThrow(
      expect.objectContaining({ hint: expect.stringContaining("such as `label create`") }),
    );
  },
);

test("a GraphQL query in a file is read", () => {
  const file = join(scratchFolder(), "query.json");
  writeFileSync(file, JSON.stringify({ query: "query { viewer { login } }" }));
  expect(ruleOn(["api", "graphql", "--input", file]).kind).toBe("pass");
  writeFileSync(file, JSON.stringify({ query: "\nmutation Merge($id: ID!) { mergePullRequest }" }));
  expect(ruleOn(["api", "graphql", "--input", file]).kind).toBe("refuse");
});

test("aliases expand as in gh", () => {
  const aliases = {
    land: `pr merge "$1" --body 'all done'`,
    "pr go": "land",
    loop: "loop",
    sh: "!gh pr merge",
  };
  const expand = (...args) => expandAliases(args, aliases);
  expect(expand("land", "7", "--squash")).toEqual(["pr", "merge", "7", "--body", "all done", "--squash"]);
  expect(expand("pr", "go", "7").slice(0, 3)).toEqual(["pr", "merge", "7"]);
  expect(expand("loop")).toEqual(["loop"]);
  expect(expand("sh")).toEqual(["sh"]);
});
