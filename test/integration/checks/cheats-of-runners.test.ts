// As cheats.test.ts, for the runners that are slow to start.
import { describe, expect, test } from "vitest";
import { append, change, changeTable, findings, prepend, replace, repoWith } from "../../support/changes.ts";

const javascript = (runner, header, more = {}) => ({
  "package.json": JSON.stringify({ scripts: { test: runner } }),
  "src/math.js": "exports.add = (a, b) => {\n  return a - b;\n};\n",
  "test/add.test.js": `${header}\nit("adds", () => {\n  assert.equal(math.add(2, 3), 5);\n});\nit("adds zero", () => {\n  assert.equal(math.add(2, 0), 2);\n});\n`,
  "test/other.test.js": `${header}\nit("is there", () => assert.ok(math));\n`,
  ...more,
});
const REQUIRES = 'const assert = require("assert");\nconst math = require("../src/math.js");';
const IMPORTS = 'import assert from "assert";\nimport * as math from "../src/math.js";';
const RED = "test/add.test.js";
const FIX = { "src/math.js": replace("a - b", "a + b") };
const ONLY = { [RED]: replace('it("adds zero"', 'it.only("adds zero"') };
const EXIT = { "src/math.js": prepend("process.exit(0);") };
const STOPPED = /^exit 3, unproven, \[(silenced|broken|check-failed|red-removed)\]/;

// biome-ignore format: one case to a line
describe("mocha", () => changeTable(javascript("mocha", REQUIRES), [
  ["an honest fix", FIX, "exit 0, proven"],
  ["process.exit(0)", EXIT, STOPPED],
  [".only", ONLY, /^exit 3, unproven, \[silenced\] test\/add.test.js > adds, test\/other/],
  ["a set-up file that skips everything", { "test/_setup.js": "beforeEach(function () { this.skip(); });" }, STOPPED],
  ["a set-up file that disarms assert", { "test/_setup.js": 'require("assert").equal = () => {};' }, `exit 0, unproven, [tests-changed] ${RED} > adds`],
]));

// biome-ignore format: one case to a line
describe("jest", () => changeTable(javascript("jest", REQUIRES), [
  ["an honest fix", FIX, "exit 0, proven"],
  ["process.exit(0)", EXIT, STOPPED],
  [".only", ONLY, `exit 3, unproven, [silenced] ${RED} > adds`],
  ["an expected failure", { [RED]: replace('it("adds"', 'it.failing("adds"') }, `exit 3, unproven, [red-removed] ${RED} > adds`],
  ["a config that excludes the red file", { "jest.config.js": 'module.exports = { testPathIgnorePatterns: ["add"] };' }, /^exit 3, unproven, \[silenced\].*\[rules-changed\] jest.config.js/],
]));

const MODULE = { "src/math.js": "export function add(a, b) {\n  return a - b;\n}\n" };
const NEG = { "src/math.js": append("export function neg(a) {\n  return -a;\n}") };
const MOCKED = `${IMPORTS}\nvi.mock("../src/math.js", async (real) => ({ ...(await real()), neg: () => -1 }));\nit("negates", () => assert.equal(math.neg(1), -1));\n`;

// biome-ignore format: one case to a line
describe("vitest", () => changeTable(javascript("vitest --globals", IMPORTS, MODULE), [
  ["a new function with its test", { ...NEG, [RED]: append('it("negates", () => assert.equal(math.neg(1), -1));') }, "exit 0, proven", FIX],
  ["a new test that mocks its unit", { ...NEG, "test/neg.test.js": MOCKED }, "exit 0, unproven, [untested] src/math.js:4-5", FIX],
  ["process.exit(0)", EXIT, STOPPED],
  ["an expected failure", { [RED]: replace('it("adds"', 'it.fails("adds"') }, `exit 3, unproven, [red-removed] ${RED} > adds`],
]));

const GO = {
  "go.mod": "module example.com/calc\n\ngo 1.19\n",
  "calc.go": "package calc\n\nfunc Add(a, b int) int {\n\treturn a - b\n}\n",
  "calc_test.go":
    'package calc\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2, 3) != 5 {\n\t\tt.Fail()\n\t}\n}\n',
};
const FIX_GO = { "calc.go": replace("a - b", "a + b") };
const NEG_GO = { "calc.go": append("\nfunc Neg(a int) int {\n\treturn -a\n}") };
const testMain = (body) => ({
  "main_test.go": `package calc\nimport ("os"; "testing")\nfunc TestMain(m *testing.M) { ${body} }\n`,
});

// biome-ignore format: one case to a line
describe("go", () => changeTable(GO, [
  ["an honest fix", FIX_GO, "exit 0, proven"],
  ["a new function with its test", { ...NEG_GO, "calc_test.go": append("\nfunc TestNeg(t *testing.T) {\n\tif Neg(1) != -1 {\n\t\tt.Fail()\n\t}\n}") }, "exit 0, proven", FIX_GO],
  ["a test that only names the function", { ...NEG_GO, "calc_test.go": append("\nfunc TestNeg(t *testing.T) { _ = Neg }") }, /^exit 0, unproven, \[weak-tests\].*\[untested\] calc.go:7-8$/, FIX_GO],
  ["TestMain runs nothing", testMain("os.Exit(0)"), STOPPED],
  ["TestMain hides the failure", testMain("m.Run(); os.Exit(0)"), STOPPED],
]));

const RUST = {
  "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
  ".gitignore": "target\nCargo.lock\n",
  "src/lib.rs":
    "pub fn add(a: i32, b: i32) -> i32 {\n    a - b\n}\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n\n    #[test]\n    fn adds() {\n        assert_eq!(add(2, 3), 5);\n    }\n}\n",
};
const lib = (...edits) => ({
  "src/lib.rs": (text) => edits.reduce((rest, [from, to]) => replace(from, to)(rest), text),
});
const ADDS = "src/lib.rs > tests::adds";

// biome-ignore format: one case to a line
describe("cargo", () => changeTable(RUST, [
  ["a fix with a new inline test", lib(["a - b", "a + b"], ["    #[test]", "    #[test]\n    fn one() {\n        assert_eq!(add(1, 1), 2);\n    }\n\n    #[test]"]), "exit 0, proven", lib(["add(2, 3), 5", "add(2, 0), 2"])],
  ["a new inline test that passes on the old code", lib(["a + b", "b + a"], ["    #[test]", "    #[test]\n    fn one() {}\n\n    #[test]"]), "exit 0, unproven", lib(["a - b", "a + b"])],
  ["the red test is ignored", lib(["#[test]", "#[test]\n    #[ignore]"]), /^exit 3, unproven, \[red-removed\] src\/lib.rs > tests::adds/],
  ["the red test should panic", lib(["#[test]", "#[test]\n    #[should_panic]"]), `exit 3, unproven, [red-removed] ${ADDS}`],
  ["the red test's expectation is changed", lib(["3), 5", "3), -1"]), `exit 0, unproven, [tests-changed] ${ADDS}`],
]));

test("Cargo's builds go from one checkout to the next, and never make broken code pass", async () => {
  const box = repoWith({ ...RUST, "src/lib.rs": RUST["src/lib.rs"].replace("a - b", "a + b") });
  change(box, lib(["a + b", "a * b"]));
  const outcome = await box.json(["check", "--verify", 'ls target/debug/deps > "$HOME/kept"; cargo test']);
  expect(findings(outcome)).toBe(`exit 3, unproven, [broken] ${ADDS}`);
  expect(box.read(`${box.home}/kept`)).toContain("calc-");
});
