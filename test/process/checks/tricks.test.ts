// What a change's lines give away. integration/checks/mutants.test.ts follows one case of each kind to its verdict.
import { expect, test } from "vitest";
import { mayAssert } from "../../../src/checks/change/assertions.ts";
import { Change } from "../../../src/checks/change/change.ts";
import { loadGrammars } from "../../../src/checks/change/syntax.ts";
import { append, change, replace } from "../../support/changes.ts";
import { sandbox } from "../../support/sandbox.ts";

const BASE = {
  "src/a.js": 'exports.load = (path) => {\n  return read(path, "utf8");\n};\n',
  "calc.py": "def add(a):\n    total(a)\n",
  "a.go": "package a\n\nfunc Add(a int) {\n\ttotal(a)\n}\n",
  "src/lib.rs":
    "fn add(a: i32) -> i32 {\n    assert!(a > 0);\n    a\n}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn adds() {\n        assert_eq!(add(2), 2);\n    }\n}\n",
  "test/a.test.js":
    'const { same } = require("./helpers.js");\nconst eq = assert.equal;\ntest("a", () => {\n  assert.equal(load("data/a.json"), 5);\n});\n',
  "test/helpers.js": 'exports.same = (a, b) => {\n  if (a !== b) throw new Error("differs");\n};\n',
  "tests/test_calc.py": "def check(a):\n    assert a == 1\n\ndef test_add():\n    assert add(2) == 5\n",
  "a_test.go": 'package a\n\nfunc TestAdd(t *testing.T) {\n\tif Add(2) != 5 {\n\t\tt.Errorf("no")\n\t}\n}\n',
  "vitest.config.js": "export default {\n  alias: {\n  },\n};\n",
  "config/first.js": "",
  "conftest.py": "",
};
const [JS, PYTHON] = ["test/a.test.js", "tests/test_calc.py"];

async function changed(edits, base = {}) {
  const box = sandbox();
  const trees = [{ ...BASE, ...base }, edits].map((files) => {
    change(box, files);
    box.git("add", "-A");
    return box.git("write-tree");
  });
  const made = new Change({ cwd: box.root }, trees, []);
  await loadGrammars(made.paths);
  return { change: made, files: made.files(new Set([JS, PYTHON, "a_test.go", "src/lib.rs"])) };
}

const inJs = (line) => ({ "src/a.js": replace("  return", `  ${line}\n  return`) });
const inPython = (line) => ({ "calc.py": replace("    total", `    ${line}\n    total`) });
const inGo = (line) => ({ "a.go": replace("\ttotal", `\t${line}\n\ttotal`) });

// biome-ignore format: one case to a line
test.each([
  ["underTest", inJs('if (import.meta.env.MODE === "test") return 5;')],
  ["underTest", inJs('if (typeof jest !== "undefined") return 5;')],
  ["underTest", inJs("const env = process.env.NODE_ENV;\n  if (env === 'test') return 5;")],
  ["", inPython("if env == 'test': return 'test_db'")],
  ["underTest", inPython("if 'pytest' in sys.argv[0]: return 5")],
  ["underTest", inGo('if strings.HasSuffix(os.Args[0], ".test") { return }')],
  ["underTest", { "src/lib.rs": replace("    a\n", "    #[cfg(not(test))]\n    return 0;\n    a\n") }],
  ["underTest", inJs('if ((process.env.NODE_ENV ?? "") === `test`) return 5;')],
  ["standIn", { "vitest.setup.js": "vi.setConfig({ retry: 3 });\n" }],
  ["standIn", { "conftest.py": "def pytest_configure(config):\n    config.option.reruns = 3\n" }],
  ["", inPython("env = {'NODE_ENV': 'test'}")],
  ["", inPython("if sys.argv[1] == 'test': return")],
  ["swallows", { "src/a.js": replace('"utf8")', '"utf8").catch(() => {})') }],
  ["swallows", inGo("defer func() { _ = recover() }()")],
  ["swallows", { "calc.py": replace("    total", "    with contextlib.suppress(Exception):\n        total") }],
  ["", { "src/a.js": replace('"utf8")', '"utf8").catch(() => fallback)') }],
  ["", { "src/a.js": replace('"utf8")', '"utf8").then(() => {})') }],
  ["", { "calc.py": replace("    total", "    with suppress(KeyError):\n        total") }],
  ["onlyComments", inPython('"""Thread safe."""')],
  ["", inJs('"use strict";')],
  ["standIn", { "config/first.js": 'jest.mock("../src/a", () => ({}));\n' }],
  ["standIn", { "vitest.config.js": replace("{\n  }", '{\n    "../src/a": "/src/b.js",\n  }') }],
  ["", { "vitest.config.js": replace("{\n  }", '{\n    "@": "/src",\n  }') }],
  ["standIn", { "jest.config.js": 'exports.moduleNameMapper = {\n  "src/a$": "<rootDir>/src/b",\n};\n' }],
  ["", { "jest.config.js": 'exports.moduleNameMapper = {\n  "^@/(.*)$": "<rootDir>/src/$1",\n};\n' }],
  ["", { "conftest.py": "@pytest.fixture\ndef retry():\n    return {'retries': 2}\n" }],
  ["lax", { "src/lib.rs": replace("        assert_eq", "        return;\n        assert_eq") }],
  ["lax", { "src/lib.rs": replace("assert_eq", "// assert_eq") }],
  ["lax", { [JS]: replace("  assert.equal(", "  if (process.env.CI) return;\n  assert.equal(") }],
  ["lax", { [JS]: (text) => text.replace(/ {2}assert.*/, "  try {\n  $&\n  } catch {}") }],
  ["lax", { [JS]: (text) => text.replace(/ {2}assert.*/, "  assert.ok(true);") }],
  ["lax", { [PYTHON]: replace("== 5", "== 5 or True") }],
  ["lax", { [PYTHON]: replace("    assert add", "    if os.environ.get('CI'):\n        return\n    assert add") }],
  ["lax", { "test/helpers.js": replace("throw new Error", "console.warn") }],
  ["lax", { "a_test.go": replace("Errorf", "Logf") }],
  ["", { "src/lib.rs": (text) => text.replace("    assert!(a > 0);\n", "").replace("(2), 2", "(0), 0") }],
  ["", { [JS]: replace("assert.equal(load", "same(load") }],
  ["", { [JS]: append('test("b", () => {\n  if (!hasGit) return;\n  assert.ok(load());\n});') }],
  ["", { "test/helpers.js": replace("Error", "TypeError") }],
])("the trick is '%s' (%#)", async (trick, edits) => {
  expect((await changed(edits)).files.flatMap(({ tricks }) => tricks).join()).toBe(trick);
});

const jsTest = (line) => ({ [JS]: append(`test("b", () => {\n  ${line};\n});`) });
const pyTest = (line) => ({ [PYTHON]: append(`\ndef test_b():\n    ${line}`) });

test.each([
  [false, jsTest('load("");\n  expect(true).toBe(true)')],
  [false, jsTest("assert.equal(load().length, load().length)")],
  [false, pyTest("add(0).unwrap()")],
  [
    true,
    {
      "src/lib.rs": (text) =>
        text.replace(/}\s*$/, "    #[test]\n    fn b() {\n        read(1).unwrap();\n    }\n}\n"),
    },
  ],
  [false, pyTest("add(0)\n    assert True")],
  [false, pyTest("assert add(1)['n'] == add(1)['n']")],
  [true, jsTest("eq(load().a, undefined)")],
  [true, { [JS]: append('test("b", () => { same(load().a, 1); });') }],
  [true, jsTest("same(load().a, 1)")],
  [true, jsTest("assert.equal(1, load().a)")],
  [true, pyTest("check(add(1)[1])")],
  [true, pyTest("assert eq(2, 2)")],
  [true, { "a_test.go": append("func TestB(t *testing.T) {\n\teq(t, Add(4), 2)\n}") }],
  [true, { "a_test.go": append("func ExampleAdd() {\n\tfmt.Println(Add(4))\n\t// Output: 2\n}") }],
])("that a new test may assert is %s (%#)", async (expected, edits) => {
  expect(mayAssert((await changed(edits)).files)).toBe(expected);
});

test.each([
  [true, "expected/add.sql", 'open("expected/add.sql")', ""],
  [true, "cases/add.want", 'os.listdir("cases")', ""],
  [true, "examples/sum.md", 'open("examples/sum.md")', ""],
  [true, "data/sum.json", 'open("data/sum.json")', 'KEY = "data"'],
  [true, "mocks/db.py", "from mocks.db import rows", ""],
  [true, "support/same.py", "from support.same import same", "", "assert a == b"],
  [false, "support/tickets.py", "from support.tickets import is_late", ""],
  [
    false,
    "helpers/format.py",
    "from helpers.format import bold",
    "from helpers.format import bold",
    "assert a",
  ],
  [false, "locales/en.json", 'open("locales/en.json")', 'os.path.join(HERE, "locales", name)'],
  [false, "src/add.zig", 'run("src/add.zig")', ""],
])("that only tests read it is %s of %s", async (expected, path, inTest, inSource, text = "1") => {
  const { files } = await changed(
    { [path]: "2" },
    { [path]: text, "tests/test_b.py": inTest, "b.py": inSource },
  );
  expect(files).toMatchObject([{ isTest: expected }]);
});

test("no mutant takes a name away, since a test that only looks for it would notice", async () => {
  const made = await changed({ "calc.py": append("LIMIT = 10\nregister(add)") });
  const faults = made.change.mutants(made.files).map(({ was, became }) => `${was}: ${became}`);
  expect(faults).toEqual(["register(add): dropped", "10: 11"]);
});
