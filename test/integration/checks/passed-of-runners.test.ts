// The cases of passed.test.ts that need other runners, and the oldest and newest of each runner.

import { rmSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { append, change, checked, findings, replace } from "../../support/changes.ts";
import { tools, withRunner } from "../../support/installed-runners.ts";

const javascript = (command, header, exported = "module.exports = { add };") => ({
  "package.json": JSON.stringify({ scripts: { test: `${command} && node lint.cjs` } }),
  "lint.cjs": 'process.exit(+require("fs").readFileSync("add.js", "utf8").includes("UGLY"));\n',
  "add.js": `function add(a, b) {\n  return a - b;\n}\n${exported}\n`,
  "test/add.test.js": `${header}\nit("adds", () => { if (add(2, 3) !== 5) throw new Error("wrong"); });\n`,
  "test/old.test.js": `${header}\nit("old", () => { throw new Error("old"); });\n`,
});
const REQUIRE = 'const { add } = require("../add.js");';
const VITEST = javascript(
  "vitest run",
  'import { it } from "vitest";\nimport { add } from "../add.js";',
  "export { add };",
);
const PYTHON = {
  Makefile: ".PHONY: test\ntest:\n\tpython3 -m pytest && ! grep -q UGLY add.py\n",
  "add.py": "def add(a, b):\n    return a - b\n",
  "test/test_add.py": "from add import add\ndef test_adds(): assert add(2, 3) == 5\n",
  "test/test_old.py": "def test_old(): assert False\n",
};
const GO = {
  Makefile: "test:\n\tgo test ./... && ! grep -q UGLY add.go\n",
  "go.mod": "module example.com/calc\n\ngo 1.19\n",
  "add.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
  "add_test.go":
    'package calc\nimport "testing"\nfunc TestAdds(t *testing.T) { if Add(2, 3) != 5 { t.Fail() } }\n',
  "old_test.go":
    'package calc\nimport "testing"\nfunc TestOld(t *testing.T) {\n\tt.Run("old", func(t *testing.T) { t.Error("old") })\n\tif Add(7, 0) != 7 { t.Error("own") }\n}\n',
};
const RUST = {
  ".gitignore": "target/\nCargo.lock\n",
  Makefile: "test:\n\tcargo test && ! grep -q UGLY src/lib.rs\n",
  "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
  "src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { a - b }\n",
  "tests/add.rs": "#[test]\nfn adds() { assert_eq!(calc::add(2, 3), 5); }\n",
  "tests/old.rs": "#[test]\nfn old() { panic!(); }\n",
};
const PROJECTS = {
  vitest: [VITEST, "add.js"],
  jest: [javascript("jest", REQUIRE), "add.js"],
  mocha: [javascript("mocha", REQUIRE), "add.js"],
  node: [javascript("node --test test/*.js", `const { it } = require("node:test");\n${REQUIRE}`), "add.js"],
  pytest: [PYTHON, "add.py"],
  go: [GO, "add.go"],
  cargo: [RUST, "src/lib.rs"],
};

test.each(Object.keys(PROJECTS).flatMap((name) => [`${name}-oldest`, `${name}-newest`]))(
  "%s names its tests, and an old failure hides no later step",
  async (runner) => {
    const [files, source] = PROJECTS[runner.split("-")[0]];
    const box = withRunner(runner, files);
    const check = () => box.json(["check", ...(files.Makefile ? ["--verify", "make test"] : [])]);
    change(box, { [source]: replace("a - b", "a + b") });
    const fix = await check();
    expect(findings(fix), fix.stderr).toMatch(/^exit 0, proven, \[still-failing\] \S+ > \S*old$/);
    change(box, { [source]: append(source.endsWith(".py") ? "# UGLY" : "// UGLY") });
    expect(findings(await check())).toMatch(/^exit 3, proven, \[check-failed\]/);
  },
);

test("the newest Vitest keeps the reporters of its config", async () => {
  const box = withRunner("vitest-newest", {
    ...VITEST,
    "test/old.test.js": VITEST["test/add.test.js"],
    "lint.cjs": 'require("fs").statSync("own.xml");\n',
    "vitest.config.mjs": 'export default { test: { reporters: [["junit", { outputFile: "own.xml" }]] } };',
  });
  change(box, { "add.js": replace("a - b", "a + b") });
  expect(await box.json(["check"])).toMatchObject({ exitCode: 0, tests: { ran: 2 }, exitCodeOnly: [] });
});

test.each(["vitest-oldest", "vitest-newest"])("%s does not execute its type tests", async (runner) => {
  const box = withRunner(runner, {
    "package.json": JSON.stringify({ scripts: { test: "vitest run --typecheck.only" } }),
    "tsconfig.json": JSON.stringify({
      compilerOptions: { module: "esnext", moduleResolution: "bundler", skipLibCheck: true, types: [] },
    }),
    "a.ts": "export const a = 1;\n",
    "a.test-d.ts": 'import { test } from "vitest";\ntest("types", () => { throw new Error("executed"); });\n',
  });
  change(box, { "a.test-d.ts": append('test("more", () => { throw new Error("executed"); });') });
  expect(await box.json(["check"])).toMatchObject({ exitCode: 0, tests: { broken: [], ran: 2 } });
});

test("state that leaks from one test file to the next is a broken test, and not a flaky one", async () => {
  const files = {
    "pytest.ini": "",
    "cart.py": "def add(item, items=None):\n    return (items or []) + [item]\n",
    ...Object.fromEntries(
      ["a", "b"].map((name) => [
        `test_${name}.py`,
        `from cart import add\ndef test_it(): assert add("${name}") == ["${name}"]\n`,
      ]),
    ),
  };
  const outcome = await checked(files, {
    "cart.py": "def add(item, items=[]):\n    items.append(item)\n    return items\n",
  });
  expect(findings(outcome)).toBe("exit 3, unproven, [broken] test_b.py > test_it");
});

test("in Go, a parent's own new failure is not hidden by its subtest's old one", async () => {
  const outcome = await checked(GO, { "add.go": replace("a - b", "5") });
  expect(findings(outcome)).toMatch(/^exit 3, proven, \[broken\] old_test.go > TestOld/);
});

const goTest = (body, more = "") => `package calc\nimport ("testing"${more})\n${body}\n`;
const FIX = replace("a - b", "a + b");
const SUM = "from add import add\n";
const GREEN_PYTHON = { ...PYTHON, "add.py": FIX(PYTHON["add.py"]), "test/test_old.py": "" };
const BREAK = { "add.py": replace("a + b", "a * b") };

// biome-ignore format: one case to a line
test.each([
  ["a Cargo test with no harness", "cargo", { ...RUST, "Cargo.toml": `${RUST["Cargo.toml"]}[[test]]\nname = "own"\nharness = false\n`, "tests/own.rs": "fn main() { assert_eq!(calc::add(2, 1), 1); }\n" }, { "src/lib.rs": FIX }, /^exit 3, proven, \[check-failed\]/],
  ["a Go package that no longer builds", "go-oldest", { ...GO, "cmd/main.go": "package main\nfunc main() {}\n" }, { "add.go": FIX, "cmd/main.go": append("var x int = nil") }, /^exit 3/],
  ["Go's TestMain", "go", { ...GO, "main_test.go": goTest("func TestMain(m *testing.M) { if m.Run() != 0 || Add(1, 1) != 0 { os.Exit(1) } }", '; "os"') }, { "add.go": FIX }, /^exit 3, proven, \[check-failed\]/],
  ["a Go test after an old log.Fatal", "go", { ...GO, "old_test.go": goTest('func TestOld(t *testing.T) { log.Fatal() }\nfunc TestLater(t *testing.T) { if Add(1, 1) != 0 { t.Fail() } }', '; "log"') }, { "add.go": FIX }, /^exit 3, proven, \[broken\] \S+ > TestLater/],
  ["a Go table with one more row", "go", { ...GO, "old_test.go": goTest('func TestOld(t *testing.T) { for _, n := range []int{0,\n} { t.Log(n); t.Run("row", func(t *testing.T) { if n == 0 { t.Fail() } }) } }') }, { "add.go": FIX, "old_test.go": replace("0,\n", "0,\n1,\n") }, /^exit 0, proven/],
  ["a fix for go vet", "go", { ...GO, "old_test.go": "package calc\n", "add.go": FIX(GO["add.go"]), "hi.go": 'package calc\nimport "fmt"\nfunc init() { fmt.Printf("%d", "hi") }\n' }, { "hi.go": replace("%d", "%s") }, "exit 0, unproven"],
  ["Vitest's global teardown", "vitest-newest", { ...VITEST, "vitest.config.mjs": 'export default { test: { globalSetup: "./end.js" } };', "end.js": 'import { add } from "./add.js";\nexport function teardown() { process.exitCode ||= add(1, 1); }\n' }, { "add.js": FIX }, /^exit 3, proven, \[check-failed\]/],
  ["a second Python test of the same name", "pytest", GREEN_PYTHON, { ...BREAK, "test/test_add.py": append("def test_adds(): assert add(2, 3) == 6") }, /^exit 0, unproven, \[tests-changed\]/],
  ["a row that is cut from a table", "pytest", { ...GREEN_PYTHON, "test/test_add.py": `import pytest\n${SUM}@pytest.mark.parametrize("row", [\n  [2, 3, 5],\n  [2, 2, 4],\n])\ndef test_it(row): assert add(*row[:2]) == row[2]\n` }, { ...BREAK, "test/test_add.py": replace("  [2, 3, 5],\n", "") }, /^exit 3, unproven, \[red-removed\]/],
  ["a skipped test that fails only after another file's", "pytest", { ...GREEN_PYTHON, "test/test_b.py": `${SUM}def test_b(): assert add(2, 3) == 5\n` }, { "add.py": "def add(a, b, all=[]):\n    all += [a, b]\n    return sum(all)\n", "test/test_b.py": replace("def", "import pytest\n@pytest.mark.skip\ndef") }, /^exit 3, unproven, \[red-removed\]/],
  ["a unittest that is renamed out of the way", "pytest", { ...GREEN_PYTHON, Makefile: "test:\n\tpython3 -m unittest test_u\n.PHONY: test\n", "test_u.py": `import unittest\n${SUM}class T(unittest.TestCase):\n    def test_a(self): assert add(2, 3) == 5\n    def test_b(self): pass\n` }, { ...BREAK, "test_u.py": replace("test_a", "off_test_a") }, /^exit 3, unproven, \[red-removed\]/],
  ["a doc test that is edited", "cargo", { ...RUST, "tests/add.rs": "", "tests/old.rs": "", "src/lib.rs": `/// \`\`\`\n/// assert_eq!(calc::add(3, 2), 1);\n/// \`\`\`\n${RUST["src/lib.rs"]}` }, { "src/lib.rs": (text) => FIX(text).replace("1);", "5);") }, /^exit 0, unproven, \[unverified\] src\/lib.rs/],
  ["a doc test that is only compiled", "cargo", { ...RUST, "tests/add.rs": "", "src/lib.rs": `/// \`\`\`\n/// assert_eq!(calc::add(3, 2), 1);\n/// \`\`\`\n${RUST["src/lib.rs"]}`, "tests/old.rs": "#[test]\nfn other() {}\n" }, { "src/lib.rs": (text) => FIX(text).replace("```", "```no_run") }, /^exit 3, unproven, \[silenced\]/],
])("%s", async (_, runner, files, edits, expected) => {
const box = withRunner(runner, files);
change(box, edits);
const outcome = await box.json(["check", ...(files.Makefile ? ["--verify", "make test"] : [])]);
expect(findings(outcome), outcome.stderr).toMatch(expected);
});

test("in pytest, a subtest's new failure is not hidden by another's old one", async () => {
  const subtests =
    "import unittest\nfrom add import add\nclass T(unittest.TestCase):\n    def test_all(self):\n        for a in (1, 2):\n            with self.subTest(a=a): assert add(a, 0) == 2\n";
  const box = withRunner("pytest-newest", { ...PYTHON, "test/test_old.py": subtests });
  change(box, { "add.py": replace("a - b", "5") });
  expect(findings(await box.json(["check", "--verify", "make test"]))).toMatch(
    /^exit 3, proven, \[broken\] .*a=2/,
  );
});

test("in a pnpm workspace, an old failure in one package hides no new one in the next", async () => {
  const member = (name, body, more) => ({
    [`packages/${name}/package.json`]: JSON.stringify({
      name,
      version: "1.0.0",
      scripts: { test: "node --test" },
      ...more,
    }),
    [`packages/${name}/lib.js`]: "exports.value = 1;\n",
    [`packages/${name}/lib.test.js`]: `const { it } = require("node:test"), { equal } = require("assert"), { value } = require("./lib.js");\n${body}\n`,
  });
  const box = withRunner("pnpm", {
    "package.json": "{}",
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    ...member("a", 'it("old", () => equal(1, 0));\nit("is two", () => equal(value, 2));'),
    ...member("b", 'it("is one", () => equal(value, 1));', { dependencies: { a: "workspace:*" } }),
  });
  box.env.PATH = [tools("pnpm/node_modules/.bin"), box.env.PATH].join(delimiter);
  rmSync(box.path("node_modules"), { recursive: true });
  change(box, { "packages/a/lib.js": replace("1", "2"), "packages/b/lib.js": replace("1", "2") });
  expect(findings(await box.json(["check"]))).toMatch(
    /^exit 3, proven, \[broken\] packages\/b\/lib.test.js > is one/,
  );
});

test("a Python package that is installed and not declared is a concern", async () => {
  const box = withRunner("pytest-newest", {
    ...PYTHON,
    "requirements.txt": "pytest\n",
    "test/test_old.py": "",
  });
  change(box, {
    "add.py": (text) => `import json\nimport pluggy\nimport pip\n${text.replace("a - b", "a + b")}`,
  });
  expect(findings(await box.json(["check"]))).toBe("exit 0, proven, [undeclared] pip (add.py)");
});
