// Runners that write their own report, and the tools and flags that stand between us and a runner.

import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { append, change, findings, replace } from "../../support/changes.ts";
import { tools, withRunner } from "../../support/installed-runners.ts";

const manifest = (test, more) => JSON.stringify({ name: "calc", scripts: { test }, ...more });
const ADD = "exports.add = (a, b) => a - b;\n";
const javascript = (command, header, footer = "") => ({
  files: {
    "package.json": manifest(command),
    "add.js": ADD,
    "test/add.test.js": `${header}\nconst { add } = require("../add.js");\ntest("keeps", (...[t]) => { if (add(2, 0) !== 2) throw new Error("lost"); t?.pass?.(); });\n//\n${footer}`,
    "test/other.test.js": `${header}\ntest("other", (...[t]) => t?.pass?.());\n${footer}`,
  },
  source: "add.js",
  addsTest: {
    "test/add.test.js": replace(
      "//",
      'test("adds", (...[t]) => { if (add(2, 3) !== 5) throw new Error("wrong"); t?.pass?.(); });',
    ),
  },
});
const python = (base, files) => ({
  files: {
    "add.py": "def add(a, b):\n    return a - b\n",
    "tests/__init__.py": "",
    "tests/test_add.py": `${base}\nfrom add import add\nclass Add(Case):\n    def test_keeps(self): self.assertEqual(add(2, 0), 2)\n`,
    "tests/test_other.py": `${base}\nclass Other(Case):\n    def test_other(self): pass\n`,
    ...files,
  },
  source: "add.py",
  addsTest: { "tests/test_add.py": append("    def test_adds(self): self.assertEqual(add(2, 3), 5)") },
});
const UNITTEST = "from unittest import TestCase as Case";
const PYTHON_NAME = "tests/test_add.py > Add > test_";
const NODE_TEST = javascript("", 'const { test } = require("node:test");');
const RUST = {
  files: {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "my-calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
    "tests/add.rs": "#[test]\nfn keeps() { assert_eq!(my_calc::add(2, 0), 2) }\n",
  },
  source: "src/lib.rs",
  addsTest: { "tests/add.rs": append("#[test]\nfn adds() { assert_eq!(my_calc::add(2, 3), 5) }") },
};
const CMAKE = {
  files: {
    Makefile: "test:\n\techo a demo\n",
    "CMakeLists.txt":
      "cmake_minimum_required(VERSION 3.21)\nproject(calc NONE)\nenable_testing()\nadd_subdirectory(tests)\n",
    "add.sh": "a=$1 b=$2; echo $((a - b))\n",
    "tests/CMakeLists.txt": `add_test(NAME keeps COMMAND sh -c "test $(sh \${CMAKE_SOURCE_DIR}/add.sh 2 0) = 2")\n`,
  },
  source: "add.sh",
  addsTest: {
    "tests/CMakeLists.txt": (text) => text + text.replace("keeps", "adds").replace("0) = 2", "3) = 5"),
  },
};
const TURBO = {
  files: {
    ...Object.fromEntries(
      Object.entries(NODE_TEST.files).map(([path, text]) => [`packages/a/${path}`, text]),
    ),
    ".gitignore": "node_modules/\n.turbo\n",
    "packages/a/package.json": manifest("node --test"),
    "package.json": manifest("turbo run test", {
      name: "all",
      workspaces: ["packages/*"],
      packageManager: "npm@10.0.0",
    }),
    // A cache that the change does not invalidate, and that outlasts a checkout.
    "turbo.json": JSON.stringify({ tasks: { test: { inputs: ["package.json"] } } }),
  },
  source: "packages/a/add.js",
  addsTest: { "packages/a/test/add.test.js": NODE_TEST.addsTest["test/add.test.js"] },
};
const TOX = "[tox]\nskipsdist = true\n[testenv]\ncommands = python -m unittest\n";
const DJANGO = {
  "manage.py":
    "import sys\nfrom django.conf import settings\nfrom django.core.management import execute_from_command_line\nsettings.configure()\nexecute_from_command_line(sys.argv)\n",
};
const IN_FILE = "test/add.test.js > ";

// biome-ignore format: one case to a line
test.each([
  ["AVA", "more-js", javascript("ava", 'const test = require("ava");'), "add > "],
  ["uvu", "more-js", javascript("uvu test", 'const { test } = require("uvu");', "test.run();\n"), IN_FILE],
  ["Bun", "", javascript("bun test", 'const { test } = require("bun:test");'), IN_FILE],
  ["Turborepo", "more-js", TURBO, `packages/a/${IN_FILE}`],
  ["unittest", "more", python(UNITTEST), PYTHON_NAME],
  ["Django", "more", python("from django.test import SimpleTestCase as Case", DJANGO), PYTHON_NAME],
  ["tox", "more", python(UNITTEST, { "tox.ini": TOX }), PYTHON_NAME, "tox -e py"],
  ["ctest", "more", CMAKE, ""],
  ["nextest", "more", RUST, "tests/add.rs > ", "cargo nextest run"],
  ["cargo's flags", "", RUST, "tests/add.rs > ", "cargo --offline --color never test --verbose"],
  ["pytest --sw", "pytest-newest", python(UNITTEST), PYTHON_NAME, "python3 -m pytest --sw"],
  ["vitest --bail 1", "vitest-newest", javascript("vitest run --globals --bail 1", ""), IN_FILE],
  ["node --test in one process", "node-newest", NODE_TEST, IN_FILE, "node --test --test-isolation=none"],
])("%s: a fix is proven, and a broken test is named", async (_, runner, { files, source, addsTest }, prefix, verify) => {
  const box = withRunner(runner, files);
  box.env.PATH += delimiter + tools("managers/node_modules/.bin");
  Object.assign(box.env, { TURBO_CACHE_DIR: box.path("../turbo"), TURBO_TELEMETRY_DISABLED: "1" });
  const check = () => box.json(["check", ...(verify ? ["--verify", verify] : [])]);

  change(box, { ...addsTest, [source]: replace("a - b", "a + b") });
  const fix = await check();
  expect([findings(fix), fix.tests.fixed], fix.stderr + JSON.stringify(fix.failures)).toEqual(["exit 0, proven", [`${prefix}adds`]]);

  change(box, { [source]: replace("a + b", "a * b") });
  expect((await check()).tests.broken.sort()).toEqual([`${prefix}adds`, `${prefix}keeps`]);
});

test("under unittest an old failure of one subtest hides neither another subtest nor a later step", async () => {
  const cases =
    "    def test_table(self):\n        for b in (1, 0):\n            with self.subTest(b=b): self.assertEqual(add(3, b), 3 + b)";
  const { files } = python(UNITTEST);
  const box = withRunner("more", {
    ...files,
    "tests/test_add.py": append(cases)(files["tests/test_add.py"]),
  });
  const flags = ["check", "--allow-failing", "--verify", "python3 -m unittest && ! grep -q UGLY add.py"];
  change(box, { "add.py": append("# UGLY") });
  expect(findings(await box.json(flags))).toMatch(/^exit 3, unproven, \[check-failed\]/);
  change(box, { "add.py": "def add(a, b):\n    return a - b if a == 2 else 0\n" });
  expect((await box.json(flags)).tests.broken).toEqual([`${PYTHON_NAME}table (b=0)`]);
});

test("a JUnit report's class leads to its file, so that Maven can be asked for that one alone", async () => {
  const report = '<testsuite><testcase classname="calc.AddTest" name="adds">%s</testcase></testsuite>';
  const box = withRunner("", {
    "mvn.sh": `echo "$MAVEN_OPTS" >> ~/options; printf '${report}' "$(cmp -s add src/test/java/calc/AddTest.java || echo '<failure/>')" > TEST-a.xml; ! grep -q failure TEST-a.xml`,
    add: "1",
    "src/test/java/calc/AddTest.java": "1",
  });
  change(box, { add: "2", "src/test/java/calc/AddTest.java": "2" });
  const { tests } = await box.json(["check", "--verify", "sh mvn.sh"]);
  expect([tests.changed, box.read("../home/options")]).toEqual([
    ["src/test/java/calc/AddTest.java > adds"],
    expect.stringMatching(/^\n\n-Dtest=AddTest\* .* -Dcheckstyle.skip=true/),
  ]);
});

test("Gradle is given a script that chooses the classes of a short run", async () => {
  const report = '<testsuite><testcase classname="calc.AddTest" name="adds"/></testsuite>';
  const box = withRunner("", {
    gradlew: `echo "$* $AGENT_PATTERNS_CLASSES" >> ~/options; test -f "\${3:-add}" && echo '${report}' > TEST-a.xml`,
    add: "1",
    "src/test/java/calc/AddTest.java": "1",
  });
  change(box, { add: "2", "src/test/java/calc/AddTest.java": "2" });
  await box.json(["check", "--verify", "sh gradlew test"]);
  expect(box.read("../home/options")).toMatch(/^test \ntest \n(test -I \S+only.gradle AddTest\*\n)+$/);
});

test.each([
  [
    "node-tap, after a build,",
    "cp add.js built.js && tap --allow-incomplete-coverage",
    'require("../built.js"); const { test: t } = require("tap");',
  ],
  [
    "borp",
    "borp --coverage --check-coverage --lines 50 --functions 50",
    'const { test: t } = require("node:test");',
  ],
])("the other files of %s run only in the two whole runs", async (_, command, header) => {
  const { files, addsTest } = javascript(
    command,
    `${header} const test = (name, body) => t(name, async (...args) => body(...args));`,
  );
  const notes = 'require("fs").appendFileSync(process.env.HOME + "/runs", "x");';
  const box = withRunner("tap", { ...files, "test/other.test.js": files["test/other.test.js"] + notes });
  change(box, { ...addsTest, "add.js": replace("a - b", "a + b") });
  const outcome = await box.json(["check"]);
  expect([findings(outcome), box.read("../home/runs")], outcome.stderr).toEqual(["exit 0, proven", "xx"]);
  expect(outcome.tests.fixed).toEqual([expect.stringMatching(/^test\/add.test.js > adds/)]);
});

const MOCHA = javascript("touch built.js && nyc mocha --throw-deprecation", "");
MOCHA.files["test/built.test.js"] = 'require("../built.js");\n';
MOCHA.files["test/a.setup.js"] = "global.test = (...args) => it(...args);\n";
const THRESHOLD = { "pytest.ini": "[pytest]\naddopts = -W error --cov=. --cov-fail-under=100\n" };

// biome-ignore format: one case to a line
test.each([
  ["nyc, around a Mocha that starts Node again", "mocha-newest", MOCHA],
  ["an old nyc, which wraps Node itself", "mocha-oldest", MOCHA],
  ["a threshold of pytest-cov", "pytest-newest", python(UNITTEST, THRESHOLD)],
])("the short runs pass under %s", async (_, runner, { files, source, addsTest }) => {
  const box = withRunner(runner, files);
  change(box, { ...addsTest, [source]: replace("a - b", "a + b") });
  const outcome = await box.json(["check"]);
  expect([findings(outcome), outcome.stderr.match(/the fixed tests .*new code.*: the checks .*/g)]).toEqual([
    "exit 0, proven",
    ["the fixed tests alone on the new code: the checks pass"],
  ]);
});

test("Cargo's other targets run only in the two whole runs", async () => {
  const box = withRunner("cargo", {
    ...RUST.files,
    "Cargo.toml": `${RUST.files["Cargo.toml"]}[[test]]\nname = "own"\nharness = false\n`,
    "tests/own.rs": 'fn main() { println!("own-{}", 6 * 7) }\n',
  });
  change(box, { ...RUST.addsTest, "src/lib.rs": replace("a - b", "a + b") });
  const outcome = await box.json(["check", "--verbose"]);
  expect([findings(outcome), outcome.stderr.match(/own-42/g)?.length]).toEqual(["exit 0, proven", 2]);
});

// The server of a test that fails is never closed, and would keep each short run waiting until its bound.
test.each([
  ["uvu", "more-js", "uvu test", 'const { test } = require("uvu");', "test.run();"],
  ["Mocha", "mocha-newest", "mocha", "const test = it;", ""],
  ["Jest", "jest-newest", "jest", "", ""],
  ["node:test", "", "node --test", 'const { test } = require("node:test");', ""],
])("%s does not wait for what a failing test leaves open", async (_, runner, command, header, footer) => {
  const tests = `${header}
const { add } = require("../add.js");
test("keeps", () => require("assert").equal(add(1, 0), 1));
// more
${footer}`;
  const adds = `test("adds", () => {
  const server = require("net").createServer().listen(0, "127.0.0.1");
  require("assert").equal(add(2, 3), 5);
  return new Promise((done) => server.on("listening", () => server.close(done)));
});`;
  const box = withRunner(runner, {
    "package.json": JSON.stringify({ scripts: { test: command } }),
    "add.js": "exports.add = (a, b) => a - b;\n",
    "test/add.test.js": tests,
  });
  change(box, { "add.js": replace("a - b", "a + b"), "test/add.test.js": replace("// more", adds) });
  const result = await box.json(["check", "--verbose"]);
  expect(findings(result)).toBe("exit 0, proven");
  expect(result.stderr).not.toContain("its time limit");
});

test("a fault in code that only one of CI's sets of features builds is found, and laid to that check", async () => {
  const steps = ["cargo test", "cargo test --features wide"].map((run) => ({ run }));
  const box = withRunner("", {
    ".gitignore": "target/\nCargo.lock\n",
    ".github/workflows/ci.yml": JSON.stringify({ on: "pull_request", jobs: { ci: { steps } } }),
    "Cargo.toml":
      '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n[features]\nwide = []\n',
    "src/lib.rs":
      '#[cfg_attr(feature = "wide", path = "wide.rs")]\nmod one;\n#[test]\nfn one() { assert_eq!(one::ONE, 1); }\n',
    "src/one.rs": "pub const ONE: u8 = 1;\n",
    "src/wide.rs": "pub const ONE: u64 = 1;\n",
  });
  change(box, { "src/wide.rs": replace("= 1", "= 2") });
  expect(findings(await box.json(["check"]))).toMatch(/^exit 3, unproven, \[broken\] src\/lib.rs > one$/);

  box.commit();
  change(box, { "README.md": "More.\n" });
  expect(findings(await box.json(["check", "--base", "HEAD"]))).toContain("[old-failures] src/lib.rs > one");
});

test("a mutant that kills Cargo's test program has been built, and counts", async () => {
  const source = (limit) =>
    `pub fn down(a: u32) -> u32 {\n    if a == 0 { return 0; }\n    let next = a - ${limit};\n    1 + down(next)\n}\n`;
  const box = withRunner("cargo", {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
    "src/lib.rs": source("(1)"),
    "tests/down.rs": "extern crate calc;\n#[test]\nfn counts() { assert_eq!(calc::down(3), 3); }\n",
  });
  change(box, { "src/lib.rs": source("1") });
  // With `a + 1`, the stack overflows.
  expect((await box.json(["check", "--mutate"])).mutants).toEqual({ tried: 3, caught: 3, survived: [] });
});
