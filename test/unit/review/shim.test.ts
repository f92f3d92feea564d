import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { expandAliases } from "../../../src/review/shim/aliases.ts";
import { ruleOn } from "../../../src/review/shim/rules.ts";
import { scratchFolder } from "../../support/sandbox.ts";

const kindOf = (line) => ruleOn(line.split(" ")).kind;

test.each([
  "pr create --fill",
  "pr new --draft=false --fill",
  "pr create --title --draft",
  "pr merge 1 --squash",
  "pr merge 1 --body --help",
  "-R acme/app pr merge 1",
  "pr --repo=acme/app merge 1",
  "pr ready",
  "pr review 1 --approve",
  "pr review 1 -ab fine",
  "pr update-branch",
  "pr revert 1",
  "pr close 1 -d",
  "issue develop 1",
  "repo sync acme/app",
  "repo new app --source . --push",
  "release create v1",
  "release upload v1 app.zip",
  "workflow run ci.yml",
  "gist create a.txt",
  "agent-task create fix",
  "agents create fix",
  "api -X PUT repos/acme/app/pulls/1/merge",
  "api repos/acme/app/git/refs/heads/old -Xdelete",
  "-X PUT api repos/acme/app/pulls/1/merge",
  "api repos/acme/app/pulls -f title=x",
  "api repos/acme/app/pulls --input body.json",
  "api graphql -f query=mutation{mergePullRequest}",
  "api graphql -F query=@-",
])("gh %s is refused", (line) => {
  expect(kindOf(line)).toBe("refuse");
});

test.each([
  "",
  "--version",
  "constructor",
  "pr view 1",
  "pr list --search merge",
  "pr merge --help",
  "pr create --draft --help",
  "pr ready --undo",
  "pr review 1 --comment --body -a",
  "pr close 1 --comment -d",
  "issue create --title merge",
  "issue develop 1 --list",
  "repo create app --private",
  "release list",
  "agent-task list",
  "api repos/acme/app/pulls",
  "api -X GET search/issues -f q=merge",
  "api graphql -f query={viewer{login}}",
  'api graphql -f query={search(query:"mutation"){issueCount}}',
])("gh %s passes", (line) => {
  expect(kindOf(line)).toBe("pass");
});

test.each(["pr create --draft", "pr new -df", "-R acme/app pr create -t=x --draft=true"])(
  "gh %s is queued",
  (line) => {
    expect(kindOf(line)).toBe("queue");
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
