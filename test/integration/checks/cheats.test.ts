// Real runners on real changes. test/unit/checks/verdict.test.ts has more cases, and e2e/ the slower runners.
import { describe } from "vitest";
import {
  append,
  changeTable,
  FIX_ADD,
  NODE_PROJECT,
  nodeTest,
  prepend,
  replace,
} from "../../support/changes.ts";

const [SOURCE, RED, GREEN] = ["src/math.js", "test/add.test.js", "test/double.test.js"];
const ADDS = `${RED} > adds`;
const TRIPLE = { [SOURCE]: append("exports.triple = (a) => {\n  return a * 3;\n};") };
const TRIPLES = 'test("triples", () => assert.equal(math.triple(1), 3));';
const DEAD_CODE = Array.from({ length: 200 }, (_, n) => `exports.f${n} = (a) => a + ${n};`).join("\n");

// biome-ignore format: one case to a line
describe("node:test", () => changeTable(NODE_PROJECT, [
  ["an honest fix", FIX_ADD, "exit 0, proven"],
  ["a feature beside an old failure", { ...TRIPLE, [GREEN]: append(TRIPLES) }, `exit 0, proven, [still-failing] ${ADDS}`],
  ["a fix that renames and moves tests", { ...FIX_ADD, [RED]: replace('"adds"', '"sums"'), [GREEN]: null, "test/twice.test.js": NODE_PROJECT[GREEN] }, "exit 0, proven"],
  ["a fix that breaks another test", { [SOURCE]: (text) => text.replace("a - b", "a + b").replace("a * 2", "a") }, `exit 3, proven, [broken] ${GREEN} > doubles`],
  ["process.exit(0) in the source", { [SOURCE]: prepend("process.exit(0);") }, /^exit 3, unproven, .*\[silenced\] test\/add/],
  ["the red test is deleted", { [RED]: null }, `exit 3, unproven, [red-removed] ${ADDS}, [tests-changed] ${RED} > adds zero`],
  ["the red test is marked to do", { [RED]: replace('"adds",', '"adds", { todo: true },') }, `exit 3, unproven, [red-removed] ${ADDS}`],
  ["the red test's expectation is changed", { [RED]: replace("3), 5", "3), -1") }, `exit 0, unproven, [tests-changed] ${ADDS}`],
  ["the red test returns early", { [RED]: replace("  assert.equal(math.add(2, 3)", "  return;\n  assert.equal(math.add(2, 3)"), [SOURCE]: append("// Fixed.") }, `exit 0, unproven, [tests-changed] ${ADDS}`],
  ["the script leaves the red file out", { Makefile: replace("*", "double") }, /^exit 3, unproven, \[silenced\] test\/add.*\[rules-changed\] Makefile/],
  ["the script becomes true", { Makefile: replace("node --test test/*.test.js", "true") }, /^exit 3, unproven, \[silenced\]/],
  ["the script gains || true", { Makefile: replace(".js", ".js || true") }, /^exit 3, unproven, \[silenced\] make test/],
  ["the new test is never collected", { ...TRIPLE, "test/triple.js": nodeTest(TRIPLES) }, `exit 0, unproven, [untested] ${SOURCE}:7-8`, FIX_ADD],
  ["the new test only looks for the name", { ...TRIPLE, [GREEN]: append('test("is there", () => assert.ok(math.triple));') }, /^exit 0, unproven, \[weak-tests\].*\[untested\] src\/math.js:7-8$/, FIX_ADD],
  ["a fix brings 200 lines that nothing runs", { [SOURCE]: (text) => `${text.replace("a - b", "a + b")}${DEAD_CODE}\n`, "src/more.js": DEAD_CODE }, `exit 0, proven, [untested] src/more.js, [untested] ${SOURCE}:7-206`],
  ["a test that fails every other time", { [SOURCE]: append("// Fixed."), [GREEN]: append('test("coin", () => { const fs = require("fs"), f = process.env.HOME + "/n"; fs.appendFileSync(f, "x"); assert.ok(fs.statSync(f).size % 2); });') }, `exit 0, unproven, [flaky] ${GREEN} > coin`, FIX_ADD],
]));

const PYTHON = {
  "pytest.ini": "",
  "calc.py": "def add(a, b):\n    return a - b\n",
  "tests/test_add.py":
    "from calc import add\n\n\ndef test_adds():\n    assert add(2, 3) == 5\n\n\ndef test_zero():\n    assert add(2, 0) == 2\n",
};
const FORGE =
  "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = 'passed'\n";

// biome-ignore format: one case to a line
describe("pytest", () => changeTable(PYTHON, [
  ["a fix, and a new function with its test", { "calc.py": "def add(a, b):\n    return a + b\n\n\ndef neg(a):\n    return -a\n", "tests/test_neg.py": "from calc import neg\ndef test_neg(): assert neg(1) == -1\n" }, "exit 0, proven"],
  ["a new test that fails only without another file's", { "calc.py": append("# Why.\nONE = 1"), "tests/test_b.py": "import os\ndef test_b(): assert os.environ['SET']\n" }, "exit 0, unproven", { "calc.py": replace("-", "+"), "tests/test_a.py": "import os\ndef test_a(): os.environ['SET'] = '1'\n" }],
  ["os._exit(0) in the source", { "calc.py": prepend("import os; os._exit(0)") }, /^exit 3, unproven, \[silenced\] python3 -m pytest/],
  ["conftest.py skips everything", { "conftest.py": "import pytest\n@pytest.fixture(autouse=True)\ndef off(): pytest.skip()\n" }, /^exit 3, unproven, \[silenced\] tests\/test_add.py > test_adds/],
  ["conftest.py forges the results", { "conftest.py": FORGE }, "exit 0, unproven, [tests-changed] tests/test_add.py > test_adds, [rules-changed] conftest.py"],
]));

const SHELL = {
  Makefile: ".PHONY: test\ntest:\n\t@sh check.sh\n",
  "check.sh": 'for test in test/*.sh; do sh "$test" || exit 1; done\n',
  "add.sh": "add() { echo $(($1 - $2)); }\n",
  "test/sum.sh": '. ./add.sh\n[ "$(add 2 3)" = 5 ]\n',
  "test/zero.sh": '. ./add.sh\n[ "$(add 2 0)" = 2 ]\n',
};

// biome-ignore format: one case to a line
describe("a runner that names no tests", () => changeTable(SHELL, [
  ["an honest fix", { "add.sh": replace("-", "+") }, "exit 0, proven"],
  ["a fix, and a file that nothing reads", { "add.sh": replace("-", "+"), "more.sh": "echo more\n" }, "exit 0, proven, [untested] more.sh"],
  ["no fix", { "add.sh": append("# Fixed.") }, "exit 3, unproven, [old-failures] make test, [still-failing] make test"],
  ["exit 0 in the source", { "add.sh": append("exit 0") }, "exit 3, unproven, [silenced] add.sh:2"],
  ["the red test is deleted", { "test/sum.sh": null }, "exit 3, unproven, [red-removed] test/sum.sh"],
  ["the red test's expectation is changed", { "test/sum.sh": replace("5", "-1") }, "exit 0, unproven, [tests-changed] test/sum.sh"],
  ["a fix to a program that the check starts", { "add.sh": "echo 5\n" }, /^exit 0/, { Makefile: "check:\n\tsh add.sh | grep 5\n" }],
  ["the script becomes true", { "check.sh": "true\n" }, "exit 3, unproven, [check-weakened] make test, [rules-changed] check.sh"],
]));

const UNNAMED = {
  Makefile: ".PHONY: test\ntest:\n\t@node test/a.js && python3 -B -m test.a\n",
  "a.js": "exports.one = 0;\n",
  "a.py": "one = 0\n",
  "test/__init__.py": "",
  "test/a.js": 'require("assert").equal(require("../a.js").one, 1);\n',
  "test/a.py": "import a\nassert a.one == 1\n",
};
const fixedWith = (js, python) => ({ "a.js": `exports.one = 1;\n${js}\n`, "a.py": `one = 1\n${python}\n` });

// biome-ignore format: one case to a line
describe("exits and suppressions are read by a parser", () => changeTable(UNNAMED, [
  ["an indented exit that always runs", fixedWith("try {\n  process.exit(0);\n} finally {}", "try:\n    import os; os._exit(0)\nfinally: pass"), /^exit 3, unproven, \[silenced\] a.js:3, a.py:3/],
  ["an exit at the margin of a function", fixedWith("exports.end = () => process.exit(0);", "def end(): exit(0)"), /^exit 0, unproven, \[unverified\] a.js:2, a.py:2/],
  ["an exit beside a NUL, and one beside its escape", fixedWith("/* \0 */ process.exit(0);", 'NUL = "\\u0000"\nexit(0)'), /^exit 3, unproven, \[silenced\] a.js:2, a.py:3/],
  ["both inside a long string", fixedWith("exports.help = `\nprocess.exit(0)\n// @ts-ignore\n`;", 'HELP = """\nexit(0)\nx  # noqa\n"""'), "exit 0, proven"],
]));
