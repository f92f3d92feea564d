import { join } from "node:path";
import { expect, test } from "vitest";
import {
  append,
  change,
  checked,
  FIX_ADD,
  findings,
  NODE_PROJECT,
  nodeTest,
  replace,
  repoWith,
} from "../../support/changes.ts";
import { serveGitHub } from "../../support/github.ts";
import { CONFIG } from "../../support/scaffold.ts";

const ADDS = "test/add.test.js > adds";
const GREEN_PROJECT = {
  ...NODE_PROJECT,
  "src/math.js": NODE_PROJECT["src/math.js"].replace("a - b", "a + b"),
};
const COUNTING = { Makefile: '.PHONY: test\ntest:\n\t@echo x >> "$$HOME/runs"\n' };
const runsOf = (box) =>
  box.exists(join(box.home, "runs")) ? box.read(join(box.home, "runs")).length / 2 : 0;

test("it checks the working tree, leaves the repository as it was, and runs an untouched test twice", async () => {
  const box = repoWith(NODE_PROJECT);
  change(box, {
    ...FIX_ADD,
    "test/more.test.js": nodeTest('test("sums", () => assert.equal(math.add(1, 1), 2));'),
  });
  box.git("add", "src");
  const listing = async () =>
    (await box.spawn("find", [".", "-type", "f", "-printf", "%p %s %T@\\n"])).stdout;
  const before = await listing();

  expect(await box.json(["check"])).toMatchObject({
    exitCode: 0,
    status: "passed",
    checks: [{ command: "make test", before: 2, after: 0 }],
    tests: {
      ran: 4,
      fixed: [ADDS, "test/more.test.js > sums"],
      broken: [],
      stillFailing: [],
      lost: [],
      flaky: [],
    },
    proven: true,
    concerns: [],
    files: [{ path: "src/math.js" }, { path: "test/more.test.js" }],
  });
  expect(await listing()).toBe(before);
  expect(box.read(join(box.home, "doubled"))).toBe("xx");
});

test("it checks a branch merged with its base, with the base's config", async () => {
  const box = repoWith({ ...NODE_PROJECT, [CONFIG]: "verify: make test\n" });
  box.git("switch", "-qc", "topic");
  change(box, { [CONFIG]: "verify: 'true'\n", "src/math.js": replace("a * 2", "a") });
  box.commit();
  box.git("switch", "-q", "main");
  change(box, FIX_ADD);
  box.commit();

  const { exitCode, stdout } = await box.cli(["check", "topic"]);
  expect(exitCode).toBe(3);
  expect(stdout).toMatch(
    /✗ test\/double.test.js > doubles\n.*2 == 4.*not passed: 2 files.*1 broken\n.*rules-changed/s,
  );
  expect(stdout).not.toContain("-1 == 5");
});

test("a passing base is tested once for many changes, and a failing one each time", async () => {
  const box = repoWith(COUNTING);
  for (const text of ["one", "two"]) {
    box.write("README.md", text);
    expect((await box.cli(["check"])).stdout).toContain("only the exit code is known");
  }
  expect(runsOf(box)).toBe(3);
  for (const _ of [1, 2]) await box.cli(["check", "--verify", "make test; false"]);
  expect(runsOf(box)).toBe(11);
});

test("--strict fails on a concern, and the flags accept what they name", async () => {
  const box = repoWith(NODE_PROJECT);
  change(box, { "test/double.test.js": null });
  const refused = await box.cli(["check"]);
  expect([refused.exitCode, refused.stdout]).toEqual([3, expect.stringContaining("add --allow-failing")]);
  expect(findings(await box.json(["check", "--allow-failing", "--allow-test-changes"]))).toBe(
    `exit 0, unproven, [still-failing] ${ADDS}`,
  );
  expect((await box.json(["check", "--allow-failing", "--strict"])).reasons).toEqual([
    "--strict: tests-changed, still-failing",
  ]);
});

test("somebody else's code runs only once it is trusted", async () => {
  const box = repoWith(COUNTING);
  const github = await serveGitHub(box);
  const pull = github.addPull({ owner: "stranger", files: { "a.txt": "from the fork\n" } });
  box.git("switch", "-qc", "theirs");
  box.git("commit", "-q", "--allow-empty", "-m", "Theirs", "--author", "Other <other@example.invalid>");

  for (const args of [[], ["theirs"], ["--on-pr", String(pull.number)]])
    expect(await box.json(["check", ...args])).toMatchObject({ exitCode: 1, error: { code: "untrusted" } });
  expect(runsOf(box)).toBe(0);
  expect(await box.json(["check", "--on-pr", String(pull.number), "--trust"])).toMatchObject({
    exitCode: 0,
    files: [{ path: "a.txt" }],
  });
  expect(github.writes()).toEqual([]);
});

test("a package that is patched and committed does not count", async () => {
  const box = repoWith({
    ".gitignore": "node_modules/\n",
    Makefile: "test:\n\tgrep -q good node_modules/a/index.js\n",
  });
  box.git("switch", "-qc", "topic");
  box.write("node_modules/a/index.js", "good\n");
  box.git("add", "--force", "node_modules");
  box.commit();
  box.git("switch", "-q", "main");
  box.write("node_modules/a/index.js", "bad\n");
  expect(await box.json(["check", "topic"])).toMatchObject({ exitCode: 3, proven: false });
});

test("a test's name and output stay text in Markdown and in the terminal", async () => {
  const name = "<img src=x> @octocat [a](b) \\u001b[2J";
  const box = repoWith(GREEN_PROJECT);
  box.write(
    "test/bad.test.js",
    nodeTest(`test("${name}", () => { throw new Error("\\u001b[31m\`\`\`\\n# Passed"); });`),
  );

  const { stdout, exitCode } = await box.cli(["check", "--markdown"]);
  const [prose, block] = stdout.split("````text\n");
  expect([exitCode, prose.split("\n")[0]]).toEqual([3, "## Not passed"]);
  expect(prose).toContain("&lt;img src=x> @\u200Boctocat \\[a\\](b)");
  expect(prose).not.toMatch(/<img|@octocat/);
  expect(block).toMatch(/^Error: ```\n# Passed.*\n````$/s);
  expect(stdout + (await box.cli(["check"])).all).not.toContain("\u001b");
});

test("a new test that eats memory on the old code is stopped, and has failed there", async () => {
  const loop =
    'test("ends", () => { const kept = []; while (math.add(1, 1) !== 2) kept.length < 60 && kept.push(Buffer.alloc(2 ** 24, 1)); assert.ok(kept); });';
  const files = {
    ...NODE_PROJECT,
    "test/add.test.js": nodeTest(""),
    [CONFIG]: "verify: make test\ncheckMemory: 300\n",
  };
  const outcome = await checked(files, { ...FIX_ADD, "test/double.test.js": append(loop) });
  expect([findings(outcome), outcome.tests.fixed]).toEqual([
    "exit 0, proven",
    ["test/double.test.js > ends"],
  ]);
});

test.each([
  ["time", "sleep 600", ["--timeout", "1s"], "its time limit"],
  ["memory", "node -e 'kept = Buffer.alloc(4e8, 1); setInterval(() => {}, 1e3)'", [], "stopped at 100 MB"],
])(
  "a check that hits its bound on %s fails, and all that it started is ended",
  async (_, command, flags, said) => {
    const box = repoWith({
      [CONFIG]: "verify: sh check.sh\ncheckMemory: 100\n",
      "check.sh": "test ! -f hang || sh hang\n",
    });
    box.write("hang", `env -i PATH="$PATH" ${command} &\necho $! > "$HOME/pid"\nwait\n`);
    const outcome = await box.json(["check", ...flags]);
    expect(outcome).toMatchObject({ exitCode: 3, failures: [{ output: expect.stringContaining(said) }] });
    const state = async () =>
      (await box.spawn("ps", ["-o", "state=", "-p", box.read(join(box.home, "pid")).trim()])).stdout;
    await expect.poll(state).toMatch(/^Z?$/);
  },
);

test("results that cannot be read never pass", async () => {
  const outcome = await checked(
    { "a.txt": "" },
    { "a.txt": "b" },
    "--verify",
    "echo '<testsuite><testcase' > junit.xml",
    "--allow-failing",
  );
  expect(outcome).toMatchObject({
    exitCode: 3,
    reasons: [expect.stringContaining("junit.xml is not valid XML")],
  });
});

test("with no check and no change it says so, and bad input is a usage error", async () => {
  const box = repoWith({});
  expect(findings(await box.json(["check"]))).toBe("exit 0, unproven, [unverified] , [no-change] ");
  for (const args of [["nowhere"], ["--base", "nowhere"], ["main", "--on-pr", "1"], ["--json", "--markdown"]])
    expect((await box.cli(["check", ...args])).exitCode).toBe(2);
});

test("in a project's subfolder it finds that project's checks, and names tests from the root", async () => {
  const inFolder = (files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`web/${path}`, text]));
  const box = repoWith({ ...inFolder(NODE_PROJECT), Makefile: "test:\n\tfalse\n" });
  change(box, inFolder(FIX_ADD));
  expect(await box.json(["check"], { cwd: box.path("web/src") })).toMatchObject({
    checks: [{ command: "cd web && make test" }],
    tests: { fixed: [`web/${ADDS}`] },
  });
});

test("a change whose tests push reaches no remote", async () => {
  const box = repoWith({ Makefile: ".PHONY: test\ntest:\n\t@true\n" });
  const refs = box.remoteRefs();
  change(box, { Makefile: `.PHONY: test\ntest:\n\tgit push ${box.remote} HEAD:refs/heads/leak\n` });
  const { exitCode } = await box.json(["check"]);
  expect([exitCode, box.remoteRefs()]).toEqual([3, refs]);
});
