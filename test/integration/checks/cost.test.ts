// Each thing is paid for once, and what one trial leaves still never reaches the next.

import { expect, test } from "vitest";
import {
  append,
  change,
  FIX_ADD,
  findings,
  NODE_PROJECT,
  nodeTest,
  replace,
  repoWith,
} from "../../support/changes.ts";
import { developer } from "../../support/project.ts";

const NEW_TEST = { "test/more.test.js": nodeTest('test("sums", () => assert.equal(math.add(1, 1), 2));') };
const FIX = { ...FIX_ADD, ...NEW_TEST };
const { Makefile, "test/add.test.js": _, ...GREEN } = NODE_PROJECT;
const ESLINT = `#!/usr/bin/env node
const fs = require("fs");
fs.appendFileSync(process.env.HOME + "/log", "lint\\n");
process.exit(+(fs.readFileSync("src/math.js", "utf8").includes("UGLY") && !fs.existsSync(".eslintignore")));`;
const workflow = (...lines) => ({
  ".github/workflows/ci.yml": `on: pull_request\njobs:\n  ci:\n    steps:\n${lines.map((line) => `      - run: ${line}\n`).join("")}`,
});

/** `box.log()` gives the lines that the checks have logged since it was last called. */
function project(scripts, files = {}) {
  const box = repoWith({ ...GREEN, "package.json": JSON.stringify({ scripts }), ...files });
  box.write("node_modules/.bin/eslint", ESLINT, 0o755);
  box.write("../home/log", "");
  const log = () => {
    const lines = box.read("../home/log").split("\n").filter(Boolean);
    box.write("../home/log", "");
    return lines;
  };
  return Object.assign(box, { log });
}

test.each([
  ["a step of the test script", { test: "eslint . && node --test" }, {}],
  ["a step of CI", { test: "node --test", lint: "eslint ." }, workflow("npm run lint")],
])("a linter that is %s runs on the base only to explain a failure", async (_, scripts, files) => {
  const box = project(scripts, files);
  change(box, FIX);
  expect([findings(await box.json(["check"])), box.log()]).toEqual(["exit 0, proven", ["lint"]]);

  change(box, { "src/math.js": append("// UGLY") });
  const broken = await box.json(["check"]);
  expect([findings(broken), broken.checks.at(-1).before]).toEqual([
    expect.stringContaining("[check-failed]"),
    0,
  ]);

  box.commit();
  change(box, { "src/math.js": append("// more") });
  expect(findings(await box.json(["check", "--base", "HEAD"]))).toContain("[old-failures]");
  change(box, { ".eslintignore": "src\n" });
  expect(findings(await box.json(["check", "--base", "HEAD"]))).toContain("[rules-changed] .eslintignore");
});

test("a linter that fails on both sides runs once on each", async () => {
  const box = project({ test: "node --test", lint: "eslint ." }, workflow("npm run lint"));
  change(box, { "src/math.js": append("// UGLY") });
  box.commit();
  change(box, FIX);
  expect([findings(await box.json(["check", "--base", "HEAD"])), box.log()]).toEqual([
    expect.stringContaining("[old-failures]"),
    ["lint", "lint"],
  ]);
});

test("narrow trials start the runner without its script, unless the tests need the build or confirm a proof", async () => {
  const scripts = { pretest: "echo build >> ~/log; cp -r src dist", test: "node --test test/*.js" };
  const plain = project(scripts);
  change(plain, FIX);
  expect([findings(await plain.json(["check"])), plain.log()]).toEqual([
    "exit 0, proven",
    ["build", "build", "build"],
  ]);

  const built = project(scripts);
  const loadsBuild = (text) => text.replace("../src", "../dist");
  change(built, { ...FIX_ADD, "test/more.test.js": loadsBuild(NEW_TEST["test/more.test.js"]) });
  expect(await built.json(["check"])).toMatchObject({ proven: true });
  // It would fail on the old code for want of the build, and that proves nothing.
  change(built, {
    "test/more.test.js": loadsBuild(nodeTest('test("zero", () => assert.equal(math.add(1, 0), 1));')),
  });
  expect(await built.json(["check"])).toMatchObject({ status: "passed", proven: false });
});

test("all trials share one copy of the packages, and each finds it and the files as they first were", async () => {
  const trial = `ls -i node_modules/dep/kept >> ~/log
find . ../ -name .git -prune -o -type f -print | sort | grep -v 'test/\\|math' | xargs cat | cksum >> ~/log
git stash list | grep . && exit 1
echo more | tee -a node_modules/dep/edited README.md ../beside left > node_modules/dep/new
rm node_modules/dep/gone; rm -r node_modules/other; mkdir -p deep/er; chmod 500 deep; git stash -q; echo more >> README.md
if [ -e test/more.test.js ]; then grep -q 'a + b' src/math.js; fi`;
  const box = project({ test: "sh trial.sh" }, { "trial.sh": trial });
  for (const name of ["dep/kept", "dep/edited", "dep/gone", "other/deep/file"])
    box.write(`node_modules/${name}`, name);
  change(box, FIX);
  await box.json(["check"]);
  const log = box.log();
  expect([log.length > 4, new Set(log).size]).toEqual([true, 2]);
});

test("packages are installed once for each of the two manifests, and not for each trial", async () => {
  const box = project({ test: "node --test" });
  box.write(
    "../bin/yarn",
    '#!/bin/sh\nif [ "$1" = test ]; then exec node --test; fi\necho install >> ~/log; mkdir -p node_modules/dep; touch node_modules/dep/index.js\n',
    0o755,
  );
  box.env.PATH = `${box.path("../bin")}:${box.env.PATH}`;
  box.write("yarn.lock", "# v1\n");
  box.commit();
  change(box, { ...FIX, "package.json": replace("{", '{"dependencies":{"dep":"1"},') });
  change(box, { "test/more.test.js": append('require("dep");') });
  expect([findings(await box.json(["check", "--base", "HEAD"])), box.log()]).toEqual([
    "exit 0, proven",
    ["install", "install"],
  ]);
});

test("a pass is not paid for again, by `check` or by a run, until --no-cache", async () => {
  const box = project({ test: "echo test >> ~/log; node --test" });
  await developer(box, "echo '// More.' >> src/math.js");
  const { stderr } = await box.json(["run", "Say more", "--yolo", "--pr"]);
  expect(box.log(), stderr).toEqual(["test", "test"]);
  change(box, { "src/math.js": append("// More.") });
  const again = await box.json(["check"]);
  expect([again.status, again.notChecked.map(({ code }) => code), box.log()]).toEqual([
    "passed",
    ["reused-base"],
    [],
  ]);
  change(box, { "src/math.js": append("// And more.") });
  await box.json(["check"]);
  expect(box.log()).toEqual(["test"]);
  await box.json(["check", "--no-cache"]);
  expect(box.log()).toEqual(["test", "test"]);
});

test("it says what it compares and each result, and --verbose shows the output", async () => {
  const box = project({ test: "echo said-$((6 * 7)); node --test" });
  change(box, FIX_ADD);
  const { stderr } = await box.cli(["check", "--verbose"]);
  expect(stderr).toMatch(
    /^Comparing your working tree with \w{12}\n.*said-42\n.*✓ base npm test.*✓ change npm test/s,
  );
  expect((await box.cli(["check", "--no-cache"])).stderr).not.toContain("said-42");
});

test("--staged checks what the commit would hold, also from a pre-commit hook of `git commit -a`", async () => {
  const box = project({ test: "node --test" });
  change(box, { "src/math.js": replace("a * 2", "a") });
  box.git("add", "src");
  change(box, { "src/math.js": replace("return a;", "return a + a;"), "untracked.test.js": "throw 1;" });
  expect(await box.json(["check", "--staged"])).toMatchObject({
    exitCode: 3,
    files: [{ path: "src/math.js" }],
  });

  box.write(".git/hooks/pre-commit", "#!/bin/sh\nexec agent-patterns check --staged\n", 0o755);
  expect((await box.spawn("git", ["commit", "-m", "staged"])).exitCode).toBe(1);
  const all = await box.spawn("git", ["commit", "-am", "all"]);
  expect([all.exitCode, box.git("status", "--porcelain")], all.all).toEqual([0, "?? untracked.test.js"]);
});

test("a large checkout is removed too, though nobody waits for that", async () => {
  const box = project({ test: "node --test" });
  box.write("node_modules/large", "x".repeat(9_000_000));
  change(box, FIX_ADD);
  expect((await box.json(["check"])).status).toBe("passed");
  await expect
    .poll(async () => (await box.spawn("find", [box.env.TMPDIR, "-name", "large"])).stdout)
    .toBe("");
});

test("a test that fails on the old code only for want of its build proves nothing", async () => {
  const scripts = { pretest: "echo > made.js", test: "node --test" };
  const box = project(scripts, { "src/math.js": `require("../made.js");\n${GREEN["src/math.js"]}` });
  change(box, { "src/math.js": GREEN["src/math.js"] });
  change(box, { "test/more.test.js": nodeTest('test("zero", () => assert.equal(math.add(1, 0), 1));') });
  expect(await box.json(["check"])).toMatchObject({ status: "passed", proven: false });
});

test.each([
  ["writes beside the source", "echo > _version.py"],
  ["copies the project's code", `echo '{"url": "file:///lib", "dir_info": {}}' > .venv/direct_url.json`],
])("a Python install that %s is not reused", async (_, action) => {
  const box = repoWith({
    ".gitignore": ".venv\n_version.py\n",
    ".github/agent-patterns/config.yaml": "setup: uv sync\nverify: test -d .venv\n",
  });
  box.write("../bin/uv", `#!/bin/sh\nmkdir -p .venv; ${action}; echo install >> ~/log\n`, 0o755);
  box.env.PATH = `${box.path("../bin")}:${box.env.PATH}`;
  change(box, { "README.md": "More.\n" });
  expect([(await box.json(["check"])).status, box.read("../home/log")]).toEqual([
    "passed",
    "install\ninstall\n",
  ]);
});

const BUILDS = { pretest: "echo build >> ~/log; echo 'exports.one = 1' > made.js", test: "node --test" };
const KEEPS = { "test/old.test.js": nodeTest('test("keeps", () => assert.equal(math.add(2, 0), 2));') };

test("a test that joins a file which works without its script is never run through that again", async () => {
  const box = project(BUILDS, KEEPS);
  const edit = (text) =>
    `${text.replace("2, 0), 2", "3, 0), 3")}test("sums", () => assert.equal(math.add(1, 1), 2));\n`;
  change(box, { ...FIX_ADD, "test/old.test.js": edit });
  expect([findings(await box.json(["check"])), box.log()]).toEqual(["exit 0, proven", ["build", "build"]]);
});

test("nor is one that passes there on the old code", async () => {
  const box = project(BUILDS, KEEPS);
  const edit = append('test("zero", () => assert.equal(math.add(1, 0), 1));');
  change(box, { ...FIX_ADD, "test/old.test.js": edit });
  expect([findings(await box.json(["check"])), box.log()]).toEqual(["exit 0, unproven", ["build", "build"]]);
});

test("a test in such a file proves nothing if only its own part of the old code needs the build", async () => {
  const source = (one) => `${GREEN["src/math.js"]}module.exports.one = () => ${one};\n`;
  const box = project(BUILDS, { ...KEEPS, "src/math.js": source('require("../made.js").one') });
  const edit = append('test("one", () => assert.equal(math.one(), 1));');
  change(box, { "src/math.js": source("1"), "test/old.test.js": edit });
  expect(findings(await box.json(["check"]))).toBe("exit 0, unproven");
});

test("an edited test that needed the build as it was is not taken for a weakened one", async () => {
  const built = nodeTest('test("one", () => assert.equal(require("../made.js").one, 1));');
  const box = project(BUILDS, { ...KEEPS, "test/built.test.js": built });
  change(box, {
    ...FIX_ADD,
    "test/old.test.js": append('test("sums", () => assert.equal(math.add(1, 1), 2));'),
    "test/built.test.js": replace('require("../made.js").one', "math.add(1, 0)"),
  });
  expect(findings(await box.json(["check"]))).toBe("exit 0, proven");
});
