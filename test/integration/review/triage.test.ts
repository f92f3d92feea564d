import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { withBlock } from "../../support/script.ts";
import { issueIn, label, triager } from "../../support/triage.ts";
import { statesOf, triageBox } from "../../support/triage-box.ts";

test("it turns every page, past pull requests, labelled issues and strangers, and stops at the limit", async () => {
  const { box, github, calls } = await triageBox(triager(() => []));
  for (let count = 0; count < 3; count++) github.addIssue();
  for (const author of ["reader", "stranger", null]) github.addIssue({ author });
  for (let count = 0; count < 110; count++) {
    github.addIssue({ labels: ["docs"] });
    github.addIssue({ pull_request: {} });
  }
  const read = async (...flags) => {
    const { hasMore } = await box.json(["triage", ...flags]);
    return [calls.splice(0).map(issueIn).sort(), hasMore];
  };
  expect(await read("--limit", "2")).toEqual([[2, 3], true]);
  expect(await read("--limit", "2")).toEqual([[1], false]);
  expect(await read("4", "8")).toEqual([[], false]);
  expect(await read("--any-author")).toEqual([[4, 5, 6], false]);
});

test("an unchanged issue is paid for once, even across a dry run, which applies and queues nothing", async () => {
  const { box, github, calls } = await triageBox(triager(() => [label("bug"), label("docs", "low")]));
  const issue = github.addIssue();
  expect((await box.cli(["triage", "--dry-run"])).stdout).toMatch(
    /would apply +#1 label bug.*would wait +#1 label docs/s,
  );
  expect([github.writes(), await itemsOf(box)]).toEqual([[], []]);

  await box.cli(["triage", "--hold"]);
  expect(github.writes()).toEqual([]);
  await box.cli(["triage"]);
  expect((await box.json(["triage", "1"])).skipped).toEqual([{ issue: 1, reason: "unchanged" }]);
  expect([calls.length, issue.labels, (await box.json(["review", "audit"])).tokens]).toEqual([
    1,
    ["bug"],
    110,
  ]);

  // A person takes the label off and rewrites the issue. Policy does not put it back.
  Object.assign(issue, { labels: [], body: "It hangs." });
  await box.cli(["triage"]);
  expect((await itemsOf(box)).map(({ state }) => state)).toEqual([
    "applied",
    "replaced",
    "pending",
    "pending",
  ]);
  expect([calls.length, issue.labels]).toEqual([2, []]);
});

test("the config sets the policy, the model and the language, in a repository with no types or fields", async () => {
  const config = "language: ko\ntriage: { model: small, apply: { add_label: medium } }";
  const { box, github, calls } = await triageBox(
    triager(() => [label("bug", "medium"), label("docs", "low")]),
    config,
  );
  Object.assign(github, { types: undefined, fields: undefined }).addIssue();
  expect(statesOf((await box.json(["triage"])).items)).toEqual({ bug: "applied", docs: "pending" });
  expect(calls[0]).toMatchObject({ model: "small", prompt: expect.stringContaining("분류") });
});

test("a reply gets one repair; an issue that fails costs the others nothing, and is read again", async () => {
  const good = triager(() => [label("bug")]);
  const { box, github, calls } = await triageBox((call) => {
    const repaired = call.prompt.includes("could not be read");
    return [good(call), repaired ? good(call) : "Hmm.", "Hmm.", { status: 400 }][issueIn(call) - 1];
  });
  for (let count = 0; count < 4; count++) github.addIssue();
  const { exitCode, failures } = await box.json(["triage"]);

  expect(exitCode).toBe(1);
  expect(failures.map(({ issue, code }) => `${issue} ${code}`).sort()).toEqual([
    "3 invalid-reply",
    "4 model-failed",
  ]);
  expect(github.issues.map(({ labels }) => labels)).toEqual([["bug"], ["bug"], [], []]);
  calls.length = 0;
  await box.cli(["triage"]);
  expect(new Set(calls.map(issueIn))).toEqual(new Set([3, 4]));
});

test("somebody who may not ask about authors' access is told a way that works", async () => {
  const { box, github } = await triageBox();
  github.addIssue();
  github.intercept = ({ name }) => (name.endsWith("/permission") ? { status: 403 } : undefined);
  const [, advice] = /`(triage .*)`/.exec((await box.cli(["triage"])).stderr);
  expect(await box.json(advice.split(" "))).toMatchObject({ exitCode: 0, items: [{ issue: 1 }] });
});

test("a spent budget exits 4, and keeps what was read", async () => {
  const { box, github } = await triageBox();
  for (let count = 0; count < 6; count++) github.addIssue();
  const { exitCode, unread, items } = await box.json(["triage", "--max-tokens", "100"]);
  expect([exitCode, unread, items.length]).toEqual([4, [2, 1], 4]);
  expect(github.requests.filter(({ name }) => name === "GET labels")).toHaveLength(1);
});

test.each([
  [["abc"], "", 2, '"abc" is not an issue number'],
  [["1", "99"], "", 1, "acme/app has no issue #99"],
  [[], "triage: { apply: { close_issue: high } }", 1, "always wait for a person"],
])(
  "triage %j with the config %j is refused before anything is paid",
  async (words, config, exitCode, message) => {
    const { box, github, calls } = await triageBox(undefined, config);
    github.addIssue();
    expect(await box.cli(["triage", ...words])).toMatchObject({
      exitCode,
      stderr: expect.stringContaining(message),
    });
    expect(calls).toEqual([]);
  },
);

test.each([
  ["--dry-run", ["bug"]],
  ["--hold", []],
])("a plain triage applies nothing that --any-author %s took from a stranger", async (flag, labels) => {
  const { box, github } = await triageBox(({ prompt }) =>
    withBlock("Filed.", { proposals: [label(prompt.includes("STRANGER") ? "docs" : "bug")] }),
  );
  github.addIssue({ comments: [["stranger", "STRANGER says docs"]] });
  expect((await box.json(["triage", "--any-author", flag])).items).toMatchObject([{ value: "docs" }]);
  await box.cli(["triage"]);
  expect(github.issue(1).labels).toEqual(labels);
});
