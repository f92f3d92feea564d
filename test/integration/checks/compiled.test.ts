// Where a test must be built, one new name keeps all of them from running on the old code.

import { describe, expect, test } from "vitest";
import { append, change, changeTable, findings, replace } from "../../support/changes.ts";
import { withRunner } from "../../support/installed-runners.ts";
import { optionalTool } from "../../support/tools.ts";

const inline = (body) => `#[cfg(test)]\nmod tests {\n    use super::*;\n${body}}\n`;
const rustTest = (name, line) => `    #[test]\n    fn ${name}() {\n        ${line}\n    }\n`;
const PORT =
  'pub fn port(s: &str) -> Result<Port, String> {\n    s.parse().map(Port).or(Err("bad".into()))\n}\n';
const RUST = {
  ".gitignore": "target\n",
  "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
  "expected/sum.txt": "5",
  "src/lib.rs": `pub struct Port(pub u8);\n${PORT}pub fn add(a: u8) -> u8 {\n    a + 3\n}\n${inline(
    rustTest("adds", 'assert_eq!(add(2).to_string(), include_str!("../expected/sum.txt"));') +
      rustTest("reads", 'assert!(port("1").is_ok());'),
  )}`,
};
const HALF = "pub fn half(a: u8) -> u8 {\n    a / 2\n}\n";
const inLib = (...edits) => ({
  "src/lib.rs": (text) => edits.reduce((rest, [from, to]) => replace(from, to)(rest), text),
});
const inReads = (line) => [".is_ok());\n", `.is_ok());\n        ${line}\n`];
const WITH_HALF = ["pub fn add", `${HALF}pub fn add`];
const module = (text) => ({ ...inLib(["pub struct", "pub mod more;\npub struct"]), "src/more.rs": text });

describe.runIf(optionalTool("cargo"))("in Rust", () => {
  // biome-ignore format: one case to a line
  changeTable(RUST, [
    ["a test that gains an assertion", inLib(WITH_HALF, inReads("assert_eq!(half(4), 2);")), "exit 0, proven"],
    ["a test that gains a call", inLib(WITH_HALF, inReads("half(4);")), /^exit 0, unproven, \[weak-tests\]/],
    ["a new module with its tests", module(HALF + inline(rustTest("halves", "assert_eq!(half(4), 2);"))), "exit 0, proven"],
    ["a new module of tests alone", module(inline(rustTest("sums", "assert_eq!(crate::add(1), 4);"))), "exit 0, unproven"],
    ["a fix of a function that cannot return a default", inLib(["s.parse", "s.trim().parse"], inReads('port(" 1").unwrap();')), "exit 0, proven"],
    ["a golden file of an inline test", { ...inLib(["+ 3", "+ 4"]), "expected/sum.txt": "6" }, /^exit 0, unproven, \[tests-changed\]/],
    ["a broken test that should now panic", inLib(["+ 3", "+ 4"], ["    fn adds", "    #[should_panic]\n    fn adds"]), /^exit 3, unproven, \[red-removed\]/],
  ]);
});

const goTest = (name, line) =>
  `package a\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\t${line}\n}\n`;
const GO = {
  "go.mod": "module a\n\ngo 1.20\n",
  "a.go": "package a\n\nfunc Add(a int) int {\n\treturn a + 3\n}\n",
  "add_test.go": goTest("Adds", "if Add(2) != 5 {\n\t\tt.Fail()\n\t}"),
  "other_test.go": goTest("Other", "t.Log(1)"),
};

describe.runIf(optionalTool("go") && optionalTool("cc"))("in Go", () => {
  test("only the edited test is named, though its whole package does not build as it was", async () => {
    const box = withRunner("more", GO);
    change(box, { "a.go": replace("Add", "Plus"), "add_test.go": replace("Add(", "Plus(") });
    expect((await box.json(["check"])).tests.changed).toEqual(["add_test.go > TestAdds"]);
  });

  test("a data race fails where CI looks for one", async () => {
    const workflow = "on: pull_request\njobs: { a: { steps: [{ run: go test -race -cover -v ./... }] } }\n";
    const box = withRunner("more", { ...GO, ".github/workflows/ci.yml": workflow });
    const racing =
      "n, done := 0, make(chan int)\n\tgo func() { n = 3; done <- a }()\n\tn = 3\n\treturn <-done + n";
    change(box, { "a.go": replace("return a + 3", racing) });
    const outcome = await box.json(["check"]);
    expect([outcome.checks.map(({ command }) => command), outcome.tests.broken], outcome.stderr).toEqual([
      ["go test -race ./..."],
      ["add_test.go > TestAdds"],
    ]);
  });
});

const cTest = (line) => `#include <assert.h>\n#include "../a.h"\nint main(void) {\n  ${line}\n}\n`;
const C = {
  ".gitignore": "build\n",
  "CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)\nproject(a C)\nenable_testing()\nforeach(name adds negates)\n  add_executable(\${name} tests/\${name}.c)\n  add_test(NAME \${name} COMMAND \${name})\nendforeach()\n`,
  "a.h": "int add(int a) {\n  return a + 3;\n}\n",
  "tests/adds.c": cTest("assert(add(2) == 5);"),
  "tests/negates.c": cTest("assert(add(-3) == 0);"),
};
const C_HALF = { "a.h": append("int half(int a) {\n  return a / 2;\n}") };
const HALVES = "assert(half(4) == 2);";

// biome-ignore format: one case to a line
test.runIf(optionalTool("cc")).each([
  ["a test that gains an assertion", { ...C_HALF, "tests/adds.c": replace("5);\n", `5);\n  ${HALVES}\n`) }, "exit 0, proven", ["adds"]],
  ["a new test program", { ...C_HALF, "tests/halves.c": cTest(HALVES), "CMakeLists.txt": replace("negates", "negates halves") }, "exit 0, proven", ["halves"]],
  ["assertions that are compiled out", { "a.h": replace("+ 3", "+ 4"), "CMakeLists.txt": replace("enable_", "add_compile_definitions(NDEBUG)\nenable_") }, "exit 0, unproven, [rules-changed] CMakeLists.txt", []],
])("in C: %s", async (_, edits, expected, fixed) => {
  const box = withRunner("more", C);
  change(box, edits);
  const outcome = await box.json(["check"]);
  expect([findings(outcome), outcome.tests.fixed], outcome.stderr).toEqual([expected, fixed]);
});
