// Each case once passed when it should not have, or the reverse. passed-of-runners.test.ts has those of other runners.

import { appendFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  append,
  change,
  changeTable,
  checked,
  FIX_ADD,
  findings,
  NODE_PROJECT,
  nodeTest,
  prepend,
  replace,
  repoWith,
} from "../../support/changes.ts";
import { itemsOf } from "../../support/drafts.ts";
import {
  codesOf,
  developer,
  FAILING_TEST,
  FIX,
  meanwhile,
  pathsOf,
  plainProject,
  project,
  SOLO,
} from "../../support/project.ts";
import { ownPattern } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { choose, pathOf, promptsOf, team } from "../../support/script.ts";

const [SOURCE, ADD, DOUBLE] = ["src/math.js", "test/add.test.js", "test/double.test.js"];
const DOUBLES = `${DOUBLE} > doubles`;
const GREEN = { ...NODE_PROJECT, [SOURCE]: NODE_PROJECT[SOURCE].replace("a - b", "a + b") };
const BREAK_DOUBLE = { [SOURCE]: replace("a * 2", "a * 3") };
const LINT = 'process.exit(+/var /.test(require("fs").readFileSync("src/math.js", "utf8")));\n';
const chained = (line) => ({ "lint.js": LINT, Makefile: `.PHONY: test\ntest:\n\t@${line}\n` });
const TESTS = "node --test test/*.test.js";
const OLD_RED = { "test/old.test.js": nodeTest('test("old", () => assert.fail());') };
const MOVED = 'require("node:test").test("loads", () => require("./a.js"));\n';
const limitsOf = ({ notChecked }) =>
  Object.fromEntries(notChecked.map(({ code, message }) => [code, message]));

// biome-ignore format: one case to a line
describe("a change", () => changeTable(GREEN, [
  ["breaks a test and skips it", { ...BREAK_DOUBLE, [DOUBLE]: replace('test("', 'test.skip("') }, /^exit 3, unproven, \[red-removed\] test\/double/],
  ["breaks a test and deletes its file", { ...BREAK_DOUBLE, [DOUBLE]: null }, /^exit 3, unproven, \[red-removed\] test\/double/],
  ["renames a function and its test", { [SOURCE]: replace("double", "twice"), [DOUBLE]: () => nodeTest('test("twice", () => assert.equal(math.twice(2), 4));') }, /^exit 0, unproven, \[tests-changed\] \S+ > twice$/, { [DOUBLE]: nodeTest('test("double", () => assert.equal(math.double(2), 4));') }],
  ["moves a test with its code", { "src/a.js": null, "src/a.test.js": null, "src/lib/a.js": "", "src/lib/a.test.js": MOVED }, "exit 0, unproven", { ...chained("node --test `find src -name '*.test.js'`"), "src/a.js": "", "src/a.test.js": MOVED }],
  ["adds a test, and a mock that hides a bug from the old ones", { ...BREAK_DOUBLE, [DOUBLE]: append('test("new", () => {});\nmath.double = () => 4;') }, /^exit 0, unproven, \[tests-changed\]/],
  ["adds a test and its fixture, and no code", { "fixtures/b.json": "1", "test/b.test.js": nodeTest('test("b", () => require("../fixtures/b.json"));') }, "exit 0, unproven"],
  ["fixes one test and breaks another of the same name", { [SOURCE]: replace("a * 2", "a * 3") }, /^exit 3, .*\[broken\] \S+ > same/, { [DOUBLE]: nodeTest('for (const n of [4, 6]) test("same", () => assert.equal(math.double(2), n));') }],
  ["throws after its test has ended, beside an old failure", { [SOURCE]: replace("return a * 2", "setTimeout(() => { throw Error(); }, 20); return a * 2") }, /^exit 3, .*\[broken\] \S+ > Unhandled error/, { [DOUBLE]: append('test("old", () => assert.fail());') }],
  ["skips a test that would still pass", { [DOUBLE]: replace('test("', 'test.skip("') }, `exit 0, unproven, [tests-changed] ${DOUBLES}`],
  ["breaks and skips a test that the base never came to", { [SOURCE]: (text) => text.replace("a * 2", "a").replace("var x;", ""), [DOUBLE]: replace('test("', 'test.skip("') }, /^exit 3, unproven, \[red-removed\] test\/double/, { ...chained(`node lint.js && ${TESTS}`), [SOURCE]: append("var x;") }],
  ["fixes only the linter before the tests", { [SOURCE]: replace("var x", "let x") }, "exit 0, unproven", { ...chained(`node lint.js && ${TESTS}`), [SOURCE]: append("var x;") }],
  ["fixes a test, and fails the linter behind an old failure", { [SOURCE]: (text) => `${text.replace("a - b", "a + b")}var x;\n` }, /^exit 3, proven, \[check-failed\] make test/, { ...chained(`${TESTS} && node lint.js`), ...OLD_RED, [SOURCE]: NODE_PROJECT[SOURCE] }],
  ["fixes a test, and passes the linter behind an old failure", FIX_ADD, "exit 0, proven, [still-failing] test/old.test.js > old", { ...chained(`${TESTS} && node lint.js`), ...OLD_RED, [SOURCE]: NODE_PROJECT[SOURCE] }],
  ["breaks a test in a later step than an old failure", BREAK_DOUBLE, /^exit 3, unproven, \[broken\] test\/double/, { ...chained(`node --test test/old.test.js && node --test ${DOUBLE}`), ...OLD_RED }],
]));

test("an edited expectation is a changed test, and proves nothing", async () => {
  const outcome = await checked(GREEN, { ...BREAK_DOUBLE, [DOUBLE]: replace("2), 4", "2), 6") });
  expect(outcome).toMatchObject({ exitCode: 0, proven: false, tests: { changed: [DOUBLES], fixed: [] } });
  expect(codesOf(outcome)).toEqual(["tests-changed"]);
});

test("a test that fails once is flaky only because the whole check then passes", async () => {
  const once =
    'const fs = require("fs"), f = process.env.HOME + "/seen", was = fs.existsSync(f); fs.writeFileSync(f, "");';
  const outcome = await checked(GREEN, {
    [DOUBLE]: append(`test("once", () => { ${once} assert.ok(was); });`),
  });
  expect(outcome).toMatchObject({ exitCode: 0, tests: { flaky: [`${DOUBLE} > once`], broken: [] } });
});

test("skipped tests and scripts that did not run are told, with the ignored file that may be why", async () => {
  const box = repoWith({
    ...GREEN,
    ".gitignore": ".env\n",
    "package.json": JSON.stringify({
      scripts: { test: TESTS, lint: "eslint .", "lint:fix": "eslint --fix ." },
    }),
    [DOUBLE]: GREEN[DOUBLE].replace('"doubles",', '"doubles", { skip: !require("fs").existsSync(".env") },'),
  });
  change(box, { ...BREAK_DOUBLE, ".env": "A=1\n" });
  const outcome = await box.json(["check", "--verify", TESTS]);
  expect(outcome.tests).toMatchObject({ ran: 2, skipped: [DOUBLES] });
  expect(limitsOf(outcome)).toEqual({
    skipped: expect.stringMatching(/doubles.*CI=true.*\.env/),
    scripts: expect.stringMatching(/: npm run lint$/),
  });
  for (const flags of [[], ["--markdown"]])
    expect((await box.cli(["check", "--verify", TESTS, ...flags])).stdout).toMatch(
      /Not checked:.* 1 skipped/,
    );
});

test("a run tells its judge, the person and the pull request what was not checked, and names a broken test", async () => {
  const box = repoWith({ ...NODE_PROJECT, "test/later.test.js": nodeTest('test.skip("later", () => {});') });
  const calls = await developer(box, "sed -i 's/a - b/a + b/' src/math.js");
  const run = await box.json([...SOLO, "--pr"]);
  const [{ body }] = await itemsOf(box);
  for (const text of [promptsOf(calls, "reviewer")[0], run.stderr, body])
    expect(text).toMatch(/Not checked:.*later/);
  expect(run.tests.skipped).toEqual(["test/later.test.js > later"]);

  await developer(box, "sed -i 's/a - b/a + b/; s/a \\* 2/a/' src/math.js");
  expect((await box.cli(SOLO)).stderr).toMatch(/unresolved.*Broken: test\/double.test.js > doubles/s);
});

describe("what is delivered", () => {
  function diverged(onBranch, onMain) {
    const box = repoWith(GREEN);
    for (const [branch, edits] of [
      ["topic", onBranch],
      ["main", onMain],
    ]) {
      box.git("switch", "-qC", branch, "origin/main");
      change(box, edits);
      box.commit();
    }
    return box;
  }
  const CALLS_ADD = { "test/sum.test.js": nodeTest('test("sums", () => assert.equal(math.add(1, 1), 2));') };
  const renamed = (text) => text.replaceAll(/\.add\b/g, ".sum");

  test("a branch is checked as merged, and the working tree as it is", async () => {
    const box = diverged(CALLS_ADD, { [SOURCE]: renamed, [ADD]: renamed });
    const outcome = await box.json(["check", "topic"]);
    expect([findings(outcome), pathsOf(outcome)]).toEqual([
      "exit 3, unproven, [broken] test/sum.test.js > sums",
      ["test/sum.test.js"],
    ]);
    box.git("switch", "-q", "topic");
    const here = await box.json(["check"]);
    expect([here.exitCode, limitsOf(here).behind]).toEqual([
      0,
      expect.stringContaining("main, which has 1 commit"),
    ]);
  });

  test("a conflict is no pass, and a file that the base has moved is none", async () => {
    const box = diverged({ "README.md": "Mine\n" }, { "README.md": "Theirs\n" });
    expect(findings(await box.json(["check", "topic"]))).toBe("exit 3, unproven, [conflict] README.md");
    const moved = diverged({ [ADD]: append("// More.") }, { [ADD]: null, "test/sum.test.js": GREEN[ADD] });
    expect(findings(await moved.json(["check", "topic"]))).toBe("exit 0, unproven");
  });

  test.each([
    ["fails with the work", "-1", 5],
    ["passes with it", "5", 0],
  ])("a test that the person saves during a run, and that %s", async (_, sum, exitCode) => {
    const box = await project();
    await meanwhile(box, FIX, () => box.write("test/mine.sh", `[ "$(sh add.sh 2 3)" = ${sum} ]\n`));
    const run = await box.json(SOLO);
    expect([run.exitCode, run.applied, box.read("add.sh").includes("+")]).toEqual([
      exitCode,
      !exitCode,
      !exitCode,
    ]);
    await box.cli(["runs", "apply"]);
    expect((await box.json(["runs", "show"])).status).toBe(exitCode ? "unresolved" : "passed");
  });

  test("a rebase takes up the check that the new base has added", async () => {
    const box = await project();
    await developer(box, FIX);
    await box.cli([...SOLO, "--pr"], { reject: true });
    box.edit(CONFIG, replace("verify: sh check.sh", "verify: [sh check.sh, grep -q -e - add.sh]"));
    box.commit();
    expect(await box.json(["runs", "rebase", "--trust"])).toMatchObject({
      status: "unresolved",
      checks: [{ after: 0 }, { after: 1 }],
    });
  });
});

test.each([
  ["is in no lock file", {}, ["undeclared"]],
  [
    "is declared, and not in the lock file",
    { "package-lock.json": "{}", "package.json": '{"dependencies":{"pad":"1"}}' },
    ["undeclared"],
  ],
  ["another package brings", { "package-lock.json": '{"packages":{"node_modules/pad":{}}}' }, []],
  ["is declared, with no lock file", { "package.json": '{"dependencies":{"pad":"1"}}' }, []],
])("an installed package that %s", async (_, files, codes) => {
  const edits = { "node_modules/pad/index.js": "", [SOURCE]: prepend('require("pad");\nrequire("fs");') };
  expect(
    codesOf(await checked({ ...GREEN, "package.json": "{}", ...files }, edits, "--verify", TESTS)),
  ).toEqual(codes);
});

test("a package that is no longer declared, and still imported, is a concern", async () => {
  const files = {
    ...GREEN,
    "package.json": '{"dependencies":{"pad":"1"}}',
    [SOURCE]: `require("pad");\n${GREEN[SOURCE]}`,
  };
  const edits = { "node_modules/pad/index.js": "", "package.json": "{}" };
  expect(codesOf(await checked(files, edits, "--verify", TESTS))).toEqual(["undeclared"]);
});

test("where no test is named, a fix to the first step of a chain proves nothing", async () => {
  const outcome = await checked(
    { "a.txt": "ugly\n" },
    { "a.txt": "fine\n" },
    "--verify",
    "grep fine a.txt && true",
  );
  expect([outcome.exitCode, outcome.proven]).toEqual([0, null]);
});

describe("a base that was checked before", () => {
  const CHECK = [
    "check",
    "--verify",
    'test -z "$BROKEN" && test ! -s node_modules/a/broken && test ! -e "$HOME/broken"',
  ];

  test.each([
    ["a variable", () => ({ env: { BROKEN: "1" } })],
    ["a file in node_modules", (box) => box.write("node_modules/a/broken", "1")],
    ["anything else", (box) => change(box, { [`${box.home}/broken`]: "", "README.md": "Newer\n" })],
  ])("is run again after %s has changed", async (_, act) => {
    const box = repoWith({ ".gitignore": "node_modules/\n" });
    change(box, { "README.md": "New\n", "node_modules/a/broken": "" });
    await box.cli(CHECK, { reject: true });
    expect(limitsOf(await box.json(CHECK))).toHaveProperty("reused-base");
    const outcome = await box.json(CHECK, act(box));
    expect([outcome.checks[0].before, outcome.blockers[0].code]).toEqual([1, "old-failures"]);
  });
});

describe("watching does not change the result", () => {
  const withTest = (body) => ({ ...GREEN, "test/own.test.js": nodeTest(`test("own", () => { ${body} });`) });
  const COMMENT = { [SOURCE]: append("// Why.") };

  test("a test that fails only under our coverage keeps its name", async () => {
    const isCovered = 'require("inspector").Session.prototype.post.name !== "post"';
    expect(await checked(withTest(`assert.ok(!(${isCovered}));`), COMMENT, "--strict")).toMatchObject({
      exitCode: 0,
      tests: { ran: 4 },
      notChecked: [],
    });
  });

  test.each([
    ["fails", "assert.fail()"],
    ["hangs", "for (;;);"],
  ])("a runner that %s only with our hooks costs the names, and not the result", async (_, deed) => {
    const box = repoWith(withTest(`if (process.env.AGENT_PATTERNS_RECORDING) ${deed}`));
    const check = () => box.json(["check", "--strict", "--timeout", "5s"]);
    change(box, COMMENT);
    const outcome = await check();
    expect([findings(outcome), limitsOf(outcome)["no-names"]]).toEqual([
      "exit 0, unproven",
      expect.stringContaining("run plain"),
    ]);
    change(box, BREAK_DOUBLE);
    expect(findings(await check())).toBe("exit 3, unproven, [check-failed] make test");
  });
});

test("a shell program may end in `exit 0`", async () => {
  const box = plainProject();
  box.write("add.sh", "echo $(($1 + $2))\nexit 0\n");
  expect(findings(await box.json(["check", "--strict"]))).toBe("exit 0, proven");
});

test("a manifest that cannot be read is an error that names it", async () => {
  const box = repoWith({ "package.json": '<<<<<<< ours\n{ "scripts": { "test": "false" } }\n=======\n' });
  for (const command of [["check"], SOLO])
    expect((await box.json(command)).error.message).toMatch(/package\.json:1/);
  expect((await box.cli(["check", "--verify", "true"])).exitCode).toBe(0);
});

test("`eval mine` runs the checks as `check` does", async () => {
  const box = await project({ files: { "test/ci.sh": '[ "$CI" = true ]\n' } });
  change(box, { ...FAILING_TEST, "add.sh": "echo $(($1 + $2))\n" });
  box.commit("Fix add");
  expect(await box.json(["eval", "mine", "--out", "../tasks.jsonl", "--trust"])).toMatchObject({
    exitCode: 0,
  });
  expect(box.read("../tasks.jsonl")).toContain("Fix add");
});

test("--dry-run has the plan of the run", async () => {
  const box = await project();
  expect((await box.json(["run", "code_review", "--base", "main", "--dry-run"])).verify).toEqual([
    "sh check.sh",
  ]);
  const refused = await box.json([...SOLO, "--plan", "--attempts", "2", "--dry-run"]);
  expect([refused.exitCode, refused.error.message]).toEqual([2, expect.stringContaining("--plan")]);
});

test("a config and a pattern are read as they were meant", async () => {
  const box = sandbox();
  box.write(
    CONFIG,
    'language: EN\npatterns: [Solo]\nlimits: { SOLO: "2" }\nsignoff: "false"\nmodels: { Checker: mine }\n',
  );
  const steps = { Maker: { max: "2" }, look: { ask: "CHECKER", next: { pass: "Done", revise: "maker" } } };
  await ownPattern(box, "pair", { maker: ["read"], checker: ["read"] }, steps);
  const calls = await box.model(team({ checker: [choose("revise"), choose("pass")] }));
  expect(pathOf(await box.json(["run", "pair", "Go"]))).toEqual([
    "Maker#1",
    "look#1 revise",
    "Maker#2",
    "look#2 pass",
  ]);
  expect(calls.at(-1).model).toBe("mine");
});

test("a name in Latin-1 in git's config stops nothing", async () => {
  const box = await project();
  appendFileSync(box.path(".git/config"), "[user]\nname = Ren\xe9\n", "latin1");
  await developer(box, FIX);
  expect((await box.cli(["check"])).exitCode).toBe(0);
  const { work } = await box.json([...SOLO, "--pr"]);
  expect(box.git("log", "-1", "--format=%an", work.commit)).toBe("René");
});

describe("what a role stages of ignored files", () => {
  const STAGES = "git rm -q --cached .env; echo kept > keep.log; git add -f keep.log";
  async function tracking() {
    const box = await project({ files: { ".env": "A=1\n" } });
    box.git("add", "-f", ".env");
    box.commit();
    await developer(box, STAGES);
    return box;
  }

  test("is in the commit", async () => {
    const box = await tracking();
    const { work, concerns } = await box.json([...SOLO, "--pr"]);
    expect([box.git("show", "--format=", "--name-status", work.commit), concerns]).toEqual([
      "D\t.env\nA\tkeep.log",
      [],
    ]);
  });

  test("takes no file off the person's disk", async () => {
    const box = await tracking();
    const { notices } = await box.json(SOLO);
    expect([box.read(".env"), box.read("keep.log")]).toEqual(["A=1\n", "kept\n"]);
    expect(notices.join()).toMatch(/git rm --cached.*\.env.*git add -f.*keep\.log/);
  });
});

test("a secret that is one of our words rewrites no status and no code", async () => {
  const box = await project({ config: "verify: []" });
  Object.assign(box.env, { TOKEN_STATE: "passed", DB_PASSWORD: "unverified", API_KEY: "branch" });
  await developer(box, FIX);
  const run = await box.json(["run", "solo", "It passed", "--yolo", "--pr"]);
  expect([run.status, codesOf(run), run.request]).toEqual(["passed", ["unverified"], "It [redacted]"]);
  for (const _ of ["read", "indexed"])
    expect((await box.json(["runs"])).runs).toMatchObject([{ status: "passed" }]);
  expect((await box.json(["check"])).status).toBe("passed");
  expect((await box.cli(["review", "export", "../out"])).exitCode).toBe(0);
});
