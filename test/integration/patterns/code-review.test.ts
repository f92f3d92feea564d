import { expect, test } from "vitest";
import { serveGitHub } from "../../support/github.ts";
import { installed, sandbox } from "../../support/sandbox.ts";
import { choose, pathOf, promptsOf, team } from "../../support/script.ts";

const FINDINGS = { reviewer: ["a.js:1 is wrong. a.js:9 too."], verifier: ["a.js:1 is wrong."] };

test("it reviews uncommitted and new files, with no permission, no trust and no checks", async () => {
  const box = sandbox();
  box.write("Makefile", "test:\n\ttouch checked\n");
  box.commit();
  box.edit("README.md", (text) => `${text}An edit.\n`);
  box.write("a.js", "a new file\n");
  box.write("package-lock.json", "locked\n");
  const before = box.git("status", "--porcelain");
  const calls = await box.model(team(FINDINGS));
  const run = await box.json(["run", "code_review"]);

  expect(run).toMatchObject({ exitCode: 0, status: "passed", answer: "a.js:1 is wrong." });
  expect(calls.map(({ tools }) => tools)).toEqual([[], []]);
  for (const { prompt } of calls) {
    expect(prompt).toMatch(/package-lock.json \+1 -0 \(generated.*\+An edit\..*\+a new file/s);
    expect(prompt).not.toContain("+locked");
  }
  expect(calls[1].prompt).toContain("a.js:9 too.");
  expect(box.git("status", "--porcelain")).toBe(before);
});

test("--base shows the branch's own work, and nothing to review costs no call", async () => {
  const box = await installed();
  box.git("switch", "-qc", "topic");
  box.write("a.js", "on the branch\n");
  box.commit();
  box.git("switch", "-q", "main");
  box.write("b.js", "on main since\n");
  box.commit();
  box.git("switch", "-q", "topic");
  const calls = await box.model(team(FINDINGS));

  await box.cli(["run", "code_review", "--base", "main"], { reject: true });
  expect(calls[0].prompt).toContain("+on the branch");
  expect(calls[0].prompt).not.toContain("b.js");
  // The first run's record is no change to review.
  const clean = await box.json(["run", "code_review", "Look at it"]);
  expect(clean).toMatchObject({
    exitCode: 0,
    turns: [],
    answer: expect.stringContaining("nothing to review"),
  });
  expect(calls).toHaveLength(2);
  expect((await box.cli(["run", "solo", "--base", "main"])).stderr).toContain("--base needs a request");
});

test("a stranger's pull request is shown once, none of its code runs, and nothing is posted", async () => {
  const box = await installed();
  const ran = box.path("ran");
  box.edit(
    ".github/agent-patterns/config.yaml",
    (text) => `${text}setup: touch ${ran}\nverify: touch ${ran}\n`,
  );
  box.write("mine.js", "not the pull request's\n");
  const github = await serveGitHub(box);
  const pull = github.addPull({ owner: "stranger", files: { "a.js": "from the fork\n" } });
  const refs = box.remoteRefs();
  const calls = await box.model(team(FINDINGS));
  const run = await box.json(["run", "code_review", "--on-pr", String(pull.number)]);

  expect(run).toMatchObject({ exitCode: 0, answer: "a.js:1 is wrong." });
  expect(calls[0].prompt.match(/^\+\w.*/gm)).toEqual(["+from the fork"]);
  expect([box.exists("ran"), github.writes(), box.remoteRefs()]).toEqual([false, [], refs]);
});

test.each([".github/lsp.json", ".github/extensions/a/extension.mjs", ".mcp.json"])(
  "a stranger's pull request that brings %s needs trust, even to be read",
  async (file) => {
    const box = sandbox();
    const github = await serveGitHub(box);
    const pull = github.addPull({ owner: "stranger", files: { [file]: "{}\n" } });
    const calls = await box.model(team(FINDINGS));
    const { error } = await box.json(["run", "code_review", "--on-pr", String(pull.number)]);
    expect([error?.code, calls]).toEqual(["untrusted", []]);
  },
);

test("a large diff is read in parts, and a resumed run reads the same change", async () => {
  const box = sandbox();
  const lines = Array.from({ length: 2000 }, (_, index) => `line ${index} ${"x".repeat(40)}`);
  box.write("big.js", `${lines.join("\n")}\n`);
  const calls = await box.model(team({ verifier: [({ prompt }) => `On ${/Part \d/.exec(prompt)}.`] }));
  expect((await box.json(["run", "code_review", "--max-turns", "2"])).status).toBe("budget");
  box.write("big.js", "rewritten\n");
  const run = await box.json(["resume", "--max-turns", "9"]);

  const shown = new Set(promptsOf(calls, "reviewer").flatMap((prompt) => prompt.split("\n")));
  expect(lines.filter((line) => !shown.has(`+${line}`))).toEqual([]);
  expect(run.answer).toMatch(/On Part 1.*On Part 2.*On Part 3/s);
});

test("the router's choice stands, however the request is worded", async () => {
  const box = await installed();
  await box.model(team({ router: [choose("solo")], reviewer: [choose("pass")] }));
  const run = await box.json(["run", "orchestrator", "Why is the build red? Can it be green?", "--yolo"]);
  expect(pathOf(run).slice(0, 2)).toEqual(["router#1 solo", "solo#1/developer#1"]);
});
