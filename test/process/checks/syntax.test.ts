import { beforeAll, expect, test } from "vitest";
import { mutantsOf } from "../../../src/checks/change/mutants.ts";
import { findInlineTests, loadGrammars, withSyntax } from "../../../src/checks/change/syntax.ts";

const SOURCES = {
  "a.js": "const f = (a) => {\n  // é 😀\n  if (a > 1) log(a);\n};",
  "a.ts": "function f(a: 7): void {\n  // é 😀\n  if (a > 1) log(a);\n}",
  "a.tsx": "function f(a: 7) {\n  // é 😀\n  if (a > 1) log(a);\n}",
  "a.py": 'def f(a):\n    """é 😀"""\n    if a > 1: log(a)',
  "a.go": "package a\nfunc f(a int) (int, error) {\n\tif a > 1 { log(a) }\n\treturn a, nil\n}",
  "a.rs": "fn f(a: u8) -> Result<u8, E> {\n    // é\n    if a > 1 { log(a); }\n    Ok(a)\n}",
  "A.java": "class A {\n  void f(int a) {\n    if (a > 1) log(a);\n  }\n}",
  "a.c": "void f(int a) {\n  /* é */\n  if (a > 1) log(a);\n}",
};

beforeAll(() => loadGrammars(Object.keys(SOURCES)));

const mutants = (file, text, lines, tests = "") => mutantsOf([{ path: file, text, lines }], tests);

test.each(Object.entries(SOURCES))(
  "a line of %s gets one fault of each kind, and each still parses",
  (file, text) => {
    const found = mutants(file, text, [3]);
    const kinds = ["returns nothing", expect.stringMatching(/(!|not )\(a > 1\)/), "a <= 1", "dropped", "2"];
    expect(found.map(({ became }) => became)).toEqual(kinds);
    for (const mutant of found)
      expect(
        [withSyntax({ path: file, text: mutant.text() }, (root) => root.hasError), mutant.text() === text],
        mutant.text(),
      ).toEqual([false, false]);
  },
);

test.each([
  ["a.rs", "const A: [u8; N] = [b'^', b'X'];", ["b'X'", "b'Y'"]],
  ["a.go", "var a = '\\n'", ["'X'"]],
  ["A.java", "class A { char a = 'a'; }", ["'X'"]],
  ["a.c", "char a = '\\'';", ["'X'"]],
])("a character in %s becomes another", (file, text, expected) => {
  expect(mutants(file, text, [1]).map(({ became }) => became)).toEqual(expected);
});

test("only changed lines are mutated, and a function that the tests name comes first", () => {
  const text =
    "function a() {\n  return x;\n}\nfunction b() {\n  function c() {\n    return y;\n  }\n}\nfunction d() {\n  return 1 + 2;\n}";
  expect(mutants("a.js", text, [2, 6], "c()").map(({ was }) => was)).toEqual([
    "function c() …",
    "function a() …",
  ]);
});

test("Rust's inline tests are told from the code, whatever braces their strings hold", () => {
  const tests = (name) =>
    `#[cfg(test)]\nmod ${name} {\n    // }\n    const A: &str = r#"}"#;\n    fn b<'a>(_: &'a str) -> char { '}' }\n}`;
  const source = (name) => `fn ${name}() {}\n${tests(name)}\nfn after() {}\n`;
  expect(findInlineTests(source("a"))).toEqual({
    text: `${tests("a")}\n`,
    lines: [[2, 7]],
    rest: "fn a() {}\n\nfn after() {}\n",
  });
  expect(`${findInlineTests(source("old")).rest}\n${findInlineTests(source("new")).text}`).toBe(
    `fn old() {}\n\nfn after() {}\n\n${tests("new")}\n`,
  );
});

test("a tree is freed after its use, so that a vast change cannot fill the parser's memory", () => {
  const file = { path: "a.js", text: "f(1, 2);\n".repeat(2000) };
  const addresses = Array.from({ length: 10 }, () => withSyntax(file, ({ id }) => id));
  expect(Math.max(...addresses) - Math.min(...addresses)).toBeLessThan(2_000_000);
});
