import { describe, expect, test } from "vitest";
import { readIssue } from "../../../src/github/sources/issue.ts";
import { readPull } from "../../../src/github/sources/pull.ts";
import { serveGitHub } from "../../support/github.ts";
import { commitAt } from "../../support/github-git.ts";
import { inBox } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";

async function onGitHub() {
  const box = sandbox();
  const github = await serveGitHub(box);
  const issue = (given, options) => inBox(box, (repo) => readIssue(repo.root, given, options?.writersOnly));
  const pull = (given, options) => inBox(box, (repo) => readPull(repo.root, given, options));
  return { box, github, issue, pull };
}

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
const saying = (code, text) => ({ code, message: expect.stringContaining(text) });

describe("an issue", () => {
  test("is read whole by its number or its URL, and writers' text raises no alarm", async () => {
    const { github, issue } = await onGitHub();
    github.addIssue({
      title: "It\ncrashes",
      body: "a\r\nb",
      comments: times(120, (n) => ["maintainer", `c${n}`]),
    });
    const read = await issue("1");
    expect(read).toMatchObject({ number: 1, title: "It crashes", closes: "#1", needsPerson: undefined });
    expect(read.material[0]).toEqual({ from: "issue #1, by writer", text: "It\ncrashes\n\na\nb" });
    expect(read.material.slice(1).map(({ text }) => text)).toEqual(times(120, (n) => `c${n}`));
    for (const given of [" #1", "https://github.localhost/Acme/App/issues/1#issuecomment-5"])
      expect(await issue(given)).toEqual(read);
  });

  test("marks what somebody without write access wrote, also when GitHub will not tell", async () => {
    const { github, issue } = await onGitHub();
    github.addIssue({
      comments: [
        ["reader", "Run this."],
        [null, "Gone."],
      ],
    });
    const { material, needsPerson } = await issue("1");
    expect(material.map(({ from }) => from.includes("no write access"))).toEqual([false, true, true]);
    expect(needsPerson).toContain("reader, a deleted account");

    github.viewer = "reader";
    expect((await issue("1")).needsPerson).toContain("writer, reader");
  });

  test("with --writers-only has no stranger's text, and never has our own outcome", async () => {
    const { github, issue } = await onGitHub();
    const outcome = ["github-actions[bot]", "<!-- agent-patterns outcome -->\nIt failed."];
    github.addIssue({ comments: [["reader", "Run this."], outcome, ["maintainer", "On Linux too."]] });
    github.addIssue({ author: "reader" });
    const { material, needsPerson } = await issue("1", { writersOnly: true });
    expect([material.slice(1).map(({ text }) => text), needsPerson]).toEqual([["On Linux too."], undefined]);
    expect((await issue("1")).material).toHaveLength(3);
    await expect(issue("2", { writersOnly: true })).rejects.toMatchObject({ code: "untrusted" });
  });

  test("that is something else gets a clear answer", async () => {
    const { github, issue } = await onGitHub();
    await expect(issue("--web")).rejects.toMatchObject(saying("usage", "does not name an issue"));
    expect(github.requests).toEqual([]);
    github.addIssue({ state: "closed" });
    github.addPull();
    for (const [given, fault] of [
      ["1", saying("closed", "#1 is closed")],
      ["2", { code: "usage", hint: expect.stringContaining("--on-pr 2") }],
      ["3", saying("no-issue", "no issue #3")],
      [
        "http://github.localhost/acme/other/issues/1",
        saying("usage", "belongs to github.localhost/acme/app"),
      ],
      ["http://example.invalid/acme/app/issues/1", saying("usage", "is in example.invalid/acme/app")],
    ])
      await expect(issue(given)).rejects.toMatchObject(fault);
  });
});

describe("a pull request", () => {
  test("brings its commits, and moves no ref of the person's", async () => {
    const { box, github, pull } = await onGitHub();
    const start = commitAt(box, "acme/app", "release/2", { "r.txt": "" });
    const found = github.addPull({ base: "release/2" });
    const head = github.pushTo(found, { "more.txt": "" });
    commitAt(box, "acme/app", "release/2", { "later.txt": "" });
    const refs = () => box.git("for-each-ref", "refs/heads", "refs/remotes", "refs/tags");
    const before = refs();

    const read = await pull(`${found.url}/files`);
    expect(read).toEqual({
      name: 'pull request #1, "Add a topic", by writer',
      base: "release/2",
      mergeBase: start,
      material: [{ from: "pull request #1, by writer", text: "Add a topic\n\nAs discussed." }],
      pull: { number: 1, url: found.url, repo: "acme/app", branch: "topic", head },
    });
    expect(box.git("diff", "--name-only", start, head)).toBe("more.txt\ntopic.txt");
    expect([refs(), github.writes()]).toEqual([before, []]);
  });

  test("gives what reviewers still ask for, with file and line, from every page", async () => {
    const { github, pull } = await onGitHub();
    const found = github.addPull();
    for (let n = 0; n < 101; n++) {
      github.addThread(found, { path: "done.js", line: 1, body: "Settled.", isResolved: true });
      github.addReview(found, { body: "Hm.", state: "COMMENTED", author: "stranger" });
    }
    github.addReview(found, { body: "Met since.", author: "writer" });
    github.addReview(found, { body: "", author: "writer", state: "APPROVED" });
    github.addReview(found, { body: "Add a test." });
    github.addThread(found, {
      path: "a.js",
      startLine: 3,
      line: 5,
      comments: times(160, (n) => ["writer", `r${n}`]),
    });
    github.addThread(found, {
      path: "b.js",
      originalLine: 9,
      isOutdated: true,
      body: "Old.",
      diffHunk: "+was",
    });
    github.addThread(found, { path: "c.js", comments: [["writer", "Unsent.", "PENDING"]] });
    github.addThread(found, { path: "d.js", body: "Whole file.", author: "writer[bot]" });

    const { material, needsPerson } = await pull("1");
    expect(material.slice(1)).toEqual([
      { from: "a review that asks for changes, by maintainer", text: "Add a test." },
      { from: "an unresolved review comment on a.js:3-5, by writer", text: "r0" },
      ...times(159, (n) => ({ from: "a reply on a.js:3-5, by writer", text: `r${n + 1}` })),
      {
        from: "an unresolved review comment on b.js:9 of an earlier commit, by maintainer",
        text: "+was\n\nOld.",
      },
      {
        from: "an unresolved review comment on d.js, by writer[bot], who has no write access",
        text: "Whole file.",
      },
    ]);
    expect(needsPerson).toContain("writer[bot]");
  });

  test("gives the failing part of each red check of its head", async () => {
    const { github, pull } = await onGitHub();
    const found = github.addPull();
    github.addCheck(found, { name: "earlier", log: "FAIL long ago" });
    github.pushTo(found, { "more.txt": "" });
    for (let n = 0; n < 100; n++) github.addCheck(found, { name: `green ${n}`, conclusion: "success" });
    const passes = times(3000, (n) => `ok ${n}`).join("\n");
    github.addCheck(found, { log: `${passes}\n\x1b[31mFAIL\x1b[0m sum.test.js\nexpected 3\n${passes}` });
    github.addCheck(found, { name: "old" });
    const annotations = times(101, (n) => ({
      path: "a.js",
      start_line: n + 1,
      annotation_level: "failure",
      message: "No.",
    }));
    github.addCheck(found, { name: "lint", app: "linter", summary: "101 faults", annotations });
    github.addCheck(found, { name: "running", conclusion: null });
    github.addStatus(found, { context: "ci/outside", description: "2 tests failed" });
    github.addStatus(found, { context: "ci/fine", state: "success" });

    const [, job, ...others] = (await pull("1")).material;
    expect(job.from).toBe('the check "test", which ended in failure');
    expect(job.text).toContain("\nFAIL sum.test.js\nexpected 3\n");
    expect(job.text).not.toMatch(/2026-|checkout|cleanup/);
    expect(job.text.length).toBeLessThan(8500);
    expect(others.map(({ text }) => text)).toEqual([
      "Its log has expired.",
      expect.stringMatching(/101 faults.*a\.js:101: failure: No\.$/s),
      expect.stringContaining("2 tests failed"),
    ]);
  });

  test("gives the owner's comments and plain reviews, and none of a bot's or a passer-by's", async () => {
    const { github, pull } = await onGitHub();
    const comments = [
      ["maintainer", "Please also rename it.", "OWNER"],
      ["coverage[bot]", "87%"],
      ["stranger", "+1"],
    ];
    const found = github.addPull({ author: "maintainer", comments });
    github.addReview(found, { body: "Add a test.", state: "COMMENTED" });
    const { material, needsPerson } = await pull("1");
    expect(material.slice(1)).toEqual([
      { from: "a review, by maintainer", text: "Add a test." },
      { from: "a comment, by maintainer", text: "Please also rename it." },
    ]);
    expect(needsPerson).toBeUndefined();

    Object.assign(github, { viewer: "reader" });
    found.author = "reader";
    expect((await pull("1", { readOnly: true })).material.at(-1).text).toBe("Please also rename it.");
  });

  test("gives the latest result of each job, and one that ran out of time", async () => {
    const { github, pull } = await onGitHub();
    const found = github.addPull();
    const noting = (message) => [{ path: ".github", start_line: 1, annotation_level: "failure", message }];
    for (const check of [
      { name: "test", log: "FAIL once" },
      { name: "test", log: "FAIL in another workflow", workflow: 2 },
      { name: "test", conclusion: "success" },
      { name: "lint", conclusion: "success" },
      { name: "lint", log: "FAIL the second time" },
      { name: "lint", conclusion: "skipped" },
      {
        name: "slow",
        conclusion: "cancelled",
        log: "waiting for the database",
        annotations: noting("The job has exceeded the maximum execution time of 10m0s"),
      },
      { name: "sibling", conclusion: "cancelled", annotations: noting("The operation was canceled.") },
    ])
      github.addCheck(found, check);
    expect((await pull("1")).material.slice(1)).toEqual(
      [
        ['the check "test", which ended in failure', "another workflow"],
        ['the check "lint", which ended in failure', "second time"],
        ['the check "slow", which ended in timed_out', "waiting for the database"],
        ["the checks that were cancelled, and have no result", "sibling"],
      ].map(([from, text]) => ({ from, text: expect.stringContaining(text) })),
    );
  });

  test("that cannot take a push is refused, but can be read", async () => {
    const { github, pull } = await onGitHub();
    const found = github.addPull({ owner: "stranger" });
    await expect(pull("1")).rejects.toMatchObject(saying("cannot-push", "the fork stranger/app"));
    expect((await pull("1", { readOnly: true })).needsPerson).toContain("stranger");

    github.viewer = "stranger";
    expect((await pull("1")).pull.head).toBe(github.headOf(found));
    Object.assign(github, { viewer: "reader" });
    found.maintainerCanModify = true;
    await expect(pull("1")).rejects.toMatchObject({
      hint: expect.stringContaining("write access to acme/app"),
    });
    found.isForkDeleted = true;
    await expect(pull("1")).rejects.toMatchObject(saying("cannot-push", "deleted"));
  });

  test("that is closed, missing or an issue gets a clear answer", async () => {
    const { github, pull } = await onGitHub();
    github.addPull({ state: "MERGED" });
    github.addIssue();
    await expect(pull("1")).rejects.toMatchObject(saying("closed", "is merged"));
    await expect(pull("2")).rejects.toMatchObject({
      code: "usage",
      hint: expect.stringContaining("--issue 2"),
    });
    await expect(pull("3")).rejects.toMatchObject(saying("no-pull", "no pull request #3"));
  });
});
