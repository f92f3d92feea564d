// The runners that are slow to start. The others are in test/integration/checks/runners.test.ts.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { JS_RESULTS, jsProject, record, runnerContract } from "../support/runners.ts";

const vitest = (line) => jsProject(line, 'import { describe, it } from "vitest";', true);

runnerContract("vitest", vitest("vitest run"), JS_RESULTS);
runnerContract("jest", jsProject("NODE_OPTIONS=--experimental-vm-modules jest --bail", ""), JS_RESULTS);

test("vitest keeps the reporters of its config, and an expected failure has not passed", async () => {
  const files = {
    ...vitest("vitest"),
    "vitest.config.mjs":
      'export default { test: { pool: "threads", reporters: [["junit", { outputFile: "own.xml" }], "./mine.mjs"] } };',
    "mine.mjs": 'export default class { onTestRunEnd() { console.log("my reporter"); } }',
    "test/c.test.js": 'import { it } from "vitest"; it.fails("is known", () => { throw 1; });',
    "test/d.test.js": 'import "./missing.js";',
  };
  const got = await record(files, "npm test", { watch: ["src/math.js"] });
  expect(got.statuses, got.console).toEqual(
    [...JS_RESULTS.statuses, "failed test/d.test.js", "skipped test/c.test.js > is known"].sort(),
  );
  expect(got.console).toContain("my reporter");
  expect(existsSync(join(got.root, "own.xml"))).toBe(true);
  expect(got.coverage["src/math.js"].missed).toContain(5);
});

test("jest keeps the reporters of its config, and its coverage, with workers", async () => {
  const files = {
    ...jsProject("jest --maxWorkers=2 --no-cache --coverage --coverageProvider=v8", ""),
    "jest.config.js": 'module.exports = { reporters: ["./mine.js"] };',
    "mine.js": 'module.exports = class { onRunComplete() { console.log("my reporter"); } };',
    "test/d.test.js": 'require("./missing.js");',
  };
  const got = await record(files, "npm test", { watch: ["src/math.js"] });
  expect(got.statuses, got.console).toEqual([...JS_RESULTS.statuses, "failed test/d.test.js"].sort());
  expect(got.console).toMatch(/my reporter[\s\S]*math\.js.*\| 4-6/);
  expect(got.coverage["src/math.js"]?.missed ?? []).not.toContain(2);
});

const GO = {
  Makefile: "test:\n\tgo test -failfast $$(go list ./...)\n",
  "go.mod": "module example.com/calc\n\ngo 1.19\n",
  "calc.go":
    "package calc\n\nfunc Add(a, b int) int {\n\treturn a + b\n}\n\nfunc Unused(a int) int {\n\treturn a * 2\n}\n",
  "other/orphan.rb": "puts 1\n",
  "untested/u.go": "package untested\n\nfunc U() int {\n\treturn 1\n}\n",
  "a_test.go": `package calc
import "testing"
func TestMath(t *testing.T) {
	t.Run("adds", func(t *testing.T) { if Add(1, 2) != 3 { t.Fail() } })
	t.Run("is wrong", func(t *testing.T) { t.Error("first failure") })
}
func TestWrong(t *testing.T) { t.Error("second failure") }
func TestWaits(t *testing.T) { t.Skip() }
`,
  "b_test.go": 'package calc\nimport "testing"\nfunc TestAlone(t *testing.T) {}\n',
};

runnerContract("go", GO, {
  statuses: [
    "failed a_test.go > TestMath/is_wrong",
    "failed a_test.go > TestWrong",
    "passed a_test.go > TestMath/adds",
    "passed b_test.go > TestAlone",
    "skipped a_test.go > TestWaits",
  ],
  only: { files: ["b_test.go"], titles: ["TestAlone"] },
  onlyStatuses: ["passed b_test.go > TestAlone"],
  source: { path: "calc.go", hit: 4, missed: 8 },
  orphan: "other/orphan.rb",
});

test("a Go package that does not build fails in each of its test files", async () => {
  const got = await record({ ...GO, "calc.go": "package calc\n" }, "go test ./...");
  expect(got.statuses).toEqual(["failed a_test.go", "failed b_test.go"]);
  expect(got.console).toContain("undefined: Add");
});

runnerContract(
  "cargo",
  {
    Makefile: "test:\n\tcargo test -q --offline -- --nocapture\n",
    "Cargo.toml": '[package]\nname = "my-calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub mod math;\n",
    "src/orphan.rs": "pub fn a() {}\n",
    "src/math.rs": `/// \`\`\`
/// assert_eq!(my_calc::math::add(1, 2), 3);
/// \`\`\`
pub fn add(a: i32, b: i32) -> i32 { a + b }
#[cfg(test)]
mod tests {
    #[test] fn is_wrong() { println!("test fake ... ok"); panic!("first failure") }
    #[test] #[should_panic] fn panics() { panic!() }
    #[test] #[ignore = "later"] fn waits() {}
}
`,
    "tests/b.rs": '#[test] fn alone() {}\n#[test] fn wrong() { panic!("second failure") }\n',
  },
  {
    statuses: [
      "failed src/math.rs > math::tests::is_wrong",
      "failed tests/b.rs > wrong",
      "passed my_calc (doc tests) > src/math.rs - math::add",
      "passed src/math.rs > math::tests::panics - should panic",
      "passed tests/b.rs > alone",
      "skipped src/math.rs > math::tests::waits",
    ],
    only: { files: ["tests/b.rs"], titles: ["alone"] },
    onlyStatuses: ["passed tests/b.rs > alone"],
    orphan: "src/orphan.rs",
  },
);
