import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { states, withIssue } from "../../support/review.ts";
import { sandbox } from "../../support/sandbox.ts";
import { label, proposal, queueFor, queueOf } from "../../support/triage.ts";

test("every action adds to what is there, and undo puts back what was there", async () => {
  const { box, issue, review } = await withIssue({ labels: ["docs"], type: "Task" });
  queueFor(
    box,
    issue,
    proposal("close_issue", "duplicate"),
    label("area/cli"),
    label("good first issue"),
    proposal("set_type", "Bug"),
    proposal("add_field", "High", "low", { field: { id: 7, name: "Priority" } }),
    proposal("add_field", 3, "low", { field: { id: 8, name: "Points" } }),
    proposal("add_assignee", "writer"),
  );
  const approved = await review("approve", "--all");
  expect(approved.exitCode, approved.all).toBe(0);
  expect(issue).toMatchObject({
    labels: ["docs", "area/cli", "good first issue"],
    type: "Bug",
    assignees: ["writer"],
  });
  expect(issue).toMatchObject({ fields: { 7: "High", 8: 3 }, state: "closed", state_reason: "duplicate" });

  expect((await review("undo", "--all")).stdout).toContain("add --state approved");
  expect((await review("undo", "--state", "approved")).exitCode).toBe(0);
  expect(issue).toMatchObject({ labels: ["docs"], type: "Task", assignees: [], state: "open" });
  expect([issue.fields, await states(box)]).toEqual([{}, Array(7).fill("undone")]);
});

test("undo leaves a value that a person has set since", async () => {
  const { box, issue, review } = await withIssue();
  const [id] = queueFor(box, issue, proposal("set_type", "Bug"));
  await review("approve", id);
  issue.type = "Task";
  expect((await review("undo", id)).stdout).toContain("nothing was changed on GitHub");
  expect(issue.type).toBe("Task");
});

test.each([
  ["its text", ({ issue }) => Object.assign(issue, { body: "Never mind." })],
  ["its state", ({ issue }) => Object.assign(issue, { state: "closed" })],
  ["its labels", ({ issue }) => issue.labels.push("bug")],
  ["its comments", ({ issue }) => issue.comments.push(["writer", "It is no bug."])],
  ["the issue's existence", ({ github }) => github.issues.pop()],
  ["the label's existence", ({ github }) => github.labels.shift()],
])("a change to %s invalidates the item", async (_, change) => {
  const { box, github, issue, review } = await withIssue();
  const [id] = queueFor(box, issue, label("bug"));
  change({ github, issue });
  expect((await review("approve", id)).exitCode).toBe(1);
  expect([github.writes(), await states(box)]).toEqual([[], ["invalidated"]]);
});

test("an issue that was transferred is not followed to its new home", async () => {
  const { box, github, issue, review } = await withIssue();
  const [id] = queueFor(box, issue, label("bug"));
  const moved = github.addIssue({ title: issue.title });
  github.intercept = ({ url }) =>
    /issues\/1\b/.test(url.pathname)
      ? { status: 301, headers: { location: url.href.replace("issues/1", `issues/${moved.number}`) } }
      : undefined;
  expect((await review("approve", id)).stdout).toMatch(/invalidated.*The issue is gone/);
  expect(github.writes()).toEqual([]);
});

test("a filter decides in bulk, and a failure stops only its own item", async () => {
  const { box, github, review } = await withIssue();
  for (const issue of [github.issue(1), github.addIssue(), github.addIssue()]) {
    queueFor(
      box,
      issue,
      label("bug", "medium"),
      label("docs", "medium"),
      proposal("close_issue", "completed"),
    );
  }
  const filter = ["--action", "add_label", "--confidence", "medium", "--value", "BUG"];
  expect((await box.json(["review", "approve", ...filter, "--dry-run"])).items).toHaveLength(3);
  expect([(await review("approve")).exitCode, github.requests]).toEqual([2, []]);

  github.intercept = ({ name }) => (name === "POST issues/2/labels" ? { status: 500 } : undefined);
  expect(await box.json(["review", "approve", ...filter])).toMatchObject({
    exitCode: 1,
    failures: [{ code: "github" }],
  });
  expect(github.issues.map(({ labels }) => labels)).toEqual([["bug"], [], ["bug"]]);
  await review("dismiss", "--issue", "3");
  expect((await box.json(["review"])).items.map(({ issue }) => issue)).toEqual([1, 1, 2, 2, 2]);
});

test("a change that GitHub silently drops is not recorded as done", async () => {
  const { box, github, issue, review } = await withIssue();
  queueFor(box, issue, proposal("set_type", "Bug"));
  github.intercept = ({ isWrite }) => (isWrite ? { body: {} } : undefined);
  expect((await review("approve", "--all")).stderr).toContain("did not make it");
  expect(await states(box)).toEqual(["pending"]);
});

describe("a rate limit", () => {
  test("that ends soon is waited out", async () => {
    const { box, github, issue, review } = await withIssue();
    queueFor(box, issue, label("bug"));
    let until;
    github.intercept = ({ isWrite }) => {
      if (!isWrite) return;
      until ??= Date.now() + 1000;
      return Date.now() < until ? { status: 403, headers: { "retry-after": "1" } } : undefined;
    };
    expect((await review("approve", "--all")).stderr).toContain("Waiting 1 s");
    expect([issue.labels, github.writes().length]).toEqual([["bug"], 2]);
  });

  test("that ends late stops the command, and the items wait", async () => {
    const { box, github, issue, review } = await withIssue();
    queueFor(box, issue, label("bug"), label("docs"));
    const headers = {
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": Math.round(Date.now() / 1000) + 3000,
    };
    github.intercept = () => ({ status: 403, headers });
    expect((await review("approve", "--all")).stderr).toMatch(/Try again in \d+ min/);
    expect([github.requests.length, await states(box)]).toEqual([1, ["pending", "pending"]]);
  });
});

test.each([
  ["aprove", 'Did you mean "approve"?'],
  ["3f9a", "review show 3f9a"],
])("review %s is answered with the command that was meant", async (word, fix) => {
  expect(await sandbox().cli(["review", word])).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining(fix),
  });
});

test("the audit finds what was reverted on GitHub, and counts nothing unreviewed as right", async () => {
  const { box, github, issue, review } = await withIssue();
  const ids = queueFor(box, issue, label("bug"), label("docs"), label("area/cli"), label("good first issue"));
  await review("approve", ids[0], ids[1]);
  await review("dismiss", ids[2]);
  queueOf(box).settle({ id: ids[3] }, "applied");
  issue.labels = ["bug", "good first issue"];

  const { rows, mistakes } = await box.json(["review", "audit"]);
  expect(rows).toMatchObject([
    { approved: 1, reverted: 1, dismissed: 1, unreviewed: 1, decided: 3, tokensPerAccepted: 100 },
  ]);
  expect(mistakes.map(({ id }) => id)).toEqual([ids[1], ids[2]]);

  github.intercept = () => ({ status: 500 });
  const { exitCode, stdout, stderr } = await review("audit");
  expect([exitCode, stderr]).toEqual([0, expect.stringContaining("are not counted")]);
  expect(stdout).toMatch(/add_label high: applies\n +·─+●─+·+ +33% \(6%–79%\).*not enough evidence/s);
});

test("a queue stored by version 1 opens, and one from a newer version is refused", async () => {
  const box = sandbox();
  const file = ".git/agent-patterns/review.jsonl";
  cpSync("test/fixtures/review-v1.jsonl", box.path(file));
  expect((await itemsOf(box)).map(({ action, state }) => `${action} ${state}`)).toEqual([
    "open_draft_pr replaced",
    "open_draft_pr approved",
    "add_label reverted",
    "set_type undone",
    "add_field pending",
    "add_assignee invalidated",
    "close_issue dismissed",
  ]);
  expect((await box.json(["review", "audit", "--offline"])).tokens).toBe(1500);

  box.edit(file, (text) => text.replace('"version":1', '"version":2'));
  expect((await box.json(["review"])).error.code).toBe("newer-version");
});

test("a queue stored by 0.2 opens, with all that makes a draft wait", async () => {
  const box = sandbox();
  cpSync("test/fixtures/review-0.2.jsonl", box.path(".git/agent-patterns/review.jsonl"));
  const fromIssue = { action: "open_draft_pr", closes: "#1", concerns: [{ code: "unverified" }] };
  expect(await itemsOf(box)).toMatchObject([
    { ...fromIssue, state: "replaced", ownCommits: [expect.any(String)] },
    { ...fromIssue, state: "pending", body: expect.stringContaining("[!WARNING]") },
    {
      state: "approved",
      pull: { number: 3, branch: "topic" },
      needsPerson: expect.stringContaining("stranger"),
    },
    { action: "add_label", state: "applied", value: "bug" },
    { action: "close_issue", state: "pending", duplicateOf: 1 },
  ]);
});
