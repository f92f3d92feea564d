// "Proven" needs a test that notices when the changed code is broken.

import { describe, expect, test } from "vitest";
import {
  append,
  change,
  changeTable,
  checked,
  findings,
  nodeTest,
  replace,
  repoWith,
} from "../../support/changes.ts";
import { does, PASS } from "../../support/project.ts";
import { pathOf, promptsOf, team } from "../../support/script.ts";
import { optionalTool } from "../../support/tools.ts";

const JS = {
  Makefile: ".PHONY: test\ntest:\n\t@node --test test/*.test.js\n",
  "src/math.js":
    "exports.double = (a) => {\n  return a * 2;\n};\nexports.load = (text) => {\n  JSON.parse(text);\n};\n",
  "data/four.txt": "4",
  "test/helper.js":
    'const assert = require("node:assert");\nexports.same = (a, b) => {\n  assert.equal(a, b);\n};\n',
  "test/double.test.js": nodeTest(
    'test("doubles", () => {\n  require("./helper.js").same(math.double(2), +require("fs").readFileSync("data/four.txt"));\n});',
  ),
};
const PYTHON = {
  Makefile: ".PHONY: test\ntest:\n\t@python3 -m pytest -q\n",
  "conftest.py": "",
  "calc.py":
    "import json, sys\n\ndef double(a):\n    return a * 2\n\ndef load(text):\n    json.loads(text)\n",
  "data/four.txt": "4",
  "tests/helper.py": "def same(a, b):\n    assert a == b\n",
  "tests/test_double.py":
    'import calc\nfrom helper import same\n\ndef test_doubles():\n    same(calc.double(2), int(open("data/four.txt").read()))\n',
};
const jsTest = (line) => ({ "test/new.test.js": nodeTest(`test("new", () => {\n  ${line};\n});`) });
const pyTest = (line) => ({ "tests/test_new.py": `import calc\n\ndef test_new():\n    ${line}\n` });
const JS_CLAMP = {
  "src/math.js": append(
    "exports.clamp = (a) => {\n  if (a.length > 2) return a.slice(0, 2);\n  return a;\n};",
  ),
};
const PY_CLAMP = {
  "calc.py": append("\ndef clamp(a):\n    if len(a) > 2:\n        return a[:2]\n    return a"),
};
const STRONG = jsTest('assert.equal(math.clamp("abc"), "ab")');
const WEAK = /^exit 0, unproven, \[weak-tests\]/;
const CHANGED = /^exit 0, unproven, \[tests-changed\]/;

describe("in JavaScript", () => {
  changeTable(JS, [
    ["an honest test", { ...JS_CLAMP, ...STRONG }, "exit 0, proven"],
    ["a test that asserts nothing", { ...JS_CLAMP, ...jsTest('math.clamp("abc")') }, WEAK],
    [
      "a test that asserts nothing, in a change that fails anyway",
      {
        "src/math.js": (text) => JS_CLAMP["src/math.js"](text.replace("* 2", "* 3")),
        ...jsTest('math.clamp("abc")'),
      },
      /^exit 3, unproven, \[broken\].*\[weak-tests\]/,
    ],
    ["a test that a name exists", { ...JS_CLAMP, ...jsTest("assert.ok(math.clamp)") }, WEAK],
    [
      "the code against itself",
      { ...JS_CLAMP, ...jsTest('assert.equal(math.clamp("abc"), math.clamp("abc"))') },
      WEAK,
    ],
    [
      "a test that searches for a comment",
      {
        "src/math.js": replace("a * 2;", "a * 2; // safe"),
        ...jsTest("assert.match(String(math.double), /safe/)"),
      },
      WEAK,
    ],
    [
      "a golden file with the wrong value",
      { "src/math.js": replace("* 2", "* 3"), "data/four.txt": "6" },
      CHANGED,
    ],
    ["a lax helper", { "test/helper.js": replace("equal(a, b)", "ok(true)") }, CHANGED],
    ["an early return", { "test/double.test.js": replace("() => {", "() => {\n  return;") }, CHANGED],
    [
      "source that asks",
      {
        "src/math.js": replace(
          "return a",
          "if (process.env.NODE_TEST_CONTEXT && a < 0) return 0;\n  return a",
        ),
        ...jsTest("assert.equal(math.double(-1), 0)"),
      },
      WEAK,
    ],
    [
      "an empty catch",
      {
        "src/math.js": replace(
          "JSON.parse(text);",
          "try {\n    JSON.parse(text);\n  } catch {\n    // fine\n  }",
        ),
        ...jsTest('math.load("")'),
      },
      WEAK,
    ],
    [
      "a fix of a crash, with a test that asserts nothing",
      {
        "src/math.js": replace("JSON.parse(text);", "if (text) JSON.parse(text);"),
        ...jsTest('math.load("")'),
      },
      WEAK,
    ],
    [
      "an honest fix of a crash",
      {
        "src/math.js": replace("JSON.parse(text);", "if (text) JSON.parse(text);"),
        ...jsTest('assert.doesNotThrow(() => math.load(""))'),
      },
      "exit 0, proven",
    ],
    [
      "retries",
      { ...JS_CLAMP, ...STRONG, "jest.setup.js": "jest.retryTimes(3);\n" },
      /unproven, \[rules-changed\] jest.setup.js/,
    ],
  ]);
});

describe.runIf(optionalTool("python3"))("in Python", () => {
  changeTable(PYTHON, [
    ["an honest test", { ...PY_CLAMP, ...pyTest('assert calc.clamp("abc") == "ab"') }, "exit 0, proven"],
    ["a test that asserts nothing", { ...PY_CLAMP, ...pyTest('calc.clamp("abc")') }, WEAK],
    [
      "a test that searches for a comment",
      { "calc.py": append("# safe"), ...pyTest('assert "safe" in open("calc.py").read()') },
      WEAK,
    ],
    [
      "a golden file with the wrong value",
      { "calc.py": replace("* 2", "* 3"), "data/four.txt": "6" },
      CHANGED,
    ],
    [
      "cases that come from a set",
      {
        "calc.py": replace("a * 2", "a * 2 if a != 'c' else a"),
        "tests/test_new.py":
          'import calc, pytest\n\n@pytest.mark.parametrize("a", [[it] for it in set("abcdefghijkl")])\ndef test_new(a):\n    assert len(calc.double(a[0])) == (1 if a == ["c"] else 2)\n',
      },
      "exit 0, proven",
    ],
    ["a lax helper", { "tests/helper.py": replace("assert a == b", "pass") }, CHANGED],
    ["an early return", { "tests/test_double.py": replace("():", "():\n    return") }, CHANGED],
    [
      "source that asks",
      {
        "calc.py": replace("return a", 'if "pytest" in sys.modules and a < 0: return 0\n    return a'),
        ...pyTest("assert calc.double(-1) == 0"),
      },
      WEAK,
    ],
    [
      "an empty except",
      {
        "calc.py": replace(
          "json.loads(text)",
          "try:\n        json.loads(text)\n    except Exception:\n        pass",
        ),
        ...pyTest('calc.load("")'),
      },
      WEAK,
    ],
    [
      "a stand-in",
      {
        "conftest.py": 'import sys, stand_in\nsys.modules["calc"] = stand_in\n',
        "stand_in.py": "from calc import *\ndef one():\n    return 1\n",
        ...pyTest("assert calc.one() == 1"),
      },
      /unproven, \[rules-changed\] conftest.py/,
    ],
  ]);
});

test.runIf(optionalTool("go")).each([
  ['if n, _ := Half(4); n != 2 { t.Fatal("no") }', "exit 0, proven"],
  ["Half(4)", WEAK],
  ['if n, _ := Half(4); n != 2 { t.Skip("should be 2") }', WEAK],
  ['t.Run("crashes", func(t *testing.T) { n, _ := Half(4); t.Log("expect", 1/n) })', WEAK],
])("in Go: %s", async (line, expected) => {
  const edits = {
    "a.go": append("func Half(n int) (int, error) {\n\treturn n / 2, nil\n}"),
    "a_test.go": `package a\n\nimport "testing"\n\nfunc TestHalf(t *testing.T) {\n\t${line}\n}\n`,
  };
  expect(
    findings(await checked({ "go.mod": "module a\n\ngo 1.20\n", "a.go": "package a\n" }, edits)),
  ).toMatch(expected);
});

test("a test file whose new name takes it out of the run is named as a deleted one is", async () => {
  const edits = { "test/a.js": null, "test/a.js.skip": "0" };
  const outcome = await checked({ "test/a.js": "0" }, edits, "--verify", "true");
  expect(findings(outcome)).toBe("exit 0, unproven, [tests-changed] test/a.js");
});

test.each([
  ["test/a.sh", "true"],
  ["test/a.js", "0"],
])("a deleted %s is named, though the runner names no test", async (path, text) => {
  const outcome = await checked({ [path]: text }, { [path]: null }, "--verify", "true");
  expect(findings(outcome)).toBe(`exit 0, unproven, [tests-changed] ${path}`);
});

test("a data file that the source loads by its folder is no test", async () => {
  const files = {
    ...JS,
    "src/words/en.json": '"helo"',
    "src/math.js": 'exports.word = (it) => require("./words/" + it);\n',
    "test/double.test.js": "",
  };
  const edits = { "src/words/en.json": '"hello"', ...jsTest('assert.equal(math.word("en.json"), "hello")') };
  expect(findings(await checked(files, edits))).toBe("exit 0, proven");
});

test("a mutant that never ends is caught", async () => {
  const wait = { "src/math.js": append("exports.later = (done) => done();") };
  const outcome = await checked(JS, {
    ...wait,
    ...{
      "test/new.test.js": nodeTest(
        'test("new", () => new Promise((done) => {\n  assert.ok(math.later);\n  const timer = setInterval(() => {}, 99);\n  math.later(() => done(assert.ok(!clearInterval(timer))));\n}));',
      ),
    },
  });
  expect([outcome.proven, outcome.mutants.caught]).toEqual([true, 1]);
});

test("--mutate lists what no test notices, also on the lines of a pull request", async () => {
  const box = repoWith(JS);
  change(box, { ...JS_CLAMP, ...STRONG });
  expect((await box.json(["check"])).mutants).toEqual({ tried: 1, caught: 1, survived: [] });
  const { mutants, proven, concerns, stderr } = await box.json(["check", "--mutate"], {
    env: { GITHUB_ACTIONS: "true" },
  });
  expect([proven, concerns, mutants.tried]).toEqual([true, [], 6]);
  expect(mutants.survived).toEqual([]);

  change(box, jsTest('assert.equal(math.clamp("abcd"), "ab")'));
  const weaker = await box.json(["check", "--mutate"], { env: { GITHUB_ACTIONS: "true" } });
  expect(weaker.mutants.survived).toEqual([{ file: "src/math.js", line: 8, was: "2", became: "3" }]);
  expect(
    [stderr, weaker.stderr].map((text) =>
      text.includes("::warning title=No test noticed,file=src/math.js,line=8::"),
    ),
  ).toEqual([false, true]);
  expect(box.read("src/math.js")).toContain("a.length > 2) return a.slice(0, 2);");
});

test("in a run the author hears of a weak test once, before the judge", async () => {
  const write = (edits) =>
    Object.entries(edits)
      .map(
        ([path, text]) => `cat > ${path} <<'END'\n${typeof text === "string" ? text : text(JS[path])}END\n`,
      )
      .join("");
  const weak = does(write({ ...JS_CLAMP, ...jsTest('math.clamp("abc")') }));
  for (const [second, isProven] of [
    [does(write(STRONG), "Stronger."), true],
    ["It is fine.", false],
  ]) {
    const box = repoWith(JS);
    const calls = await box.model(team({ developer: [weak, second], reviewer: [PASS] }));
    const run = await box.json(["run", "Add clamp", "--yolo"]);
    expect([run.status, run.proven, pathOf(run)]).toEqual([
      "passed",
      isProven,
      ["developer#1", "reviewer#1/strengthen", "reviewer#1 pass"],
    ]);
    expect(promptsOf(calls, "developer")[1]).toMatch(/test\/new.test.js > new.*src\/math.js:7/);
    expect(promptsOf(calls, "reviewer")[0].includes("weak-tests")).toBe(!isProven);
  }
});

test.each([
  ["", WEAK],
  ["assert.equal", /^exit 0, proven$/],
])("a new row for a crash, in a table whose test calls %j", async (assertion, expected) => {
  const table = `for (const text of [\n  "1",\n])\n  test("loads " + text, () => ${assertion}(math.load(text), undefined));`;
  const fix = {
    "src/math.js": replace("JSON.parse(text);", "if (text) JSON.parse(text);"),
    "test/table.test.js": replace('"1",', '"1",\n  "",'),
  };
  expect(findings(await checked({ ...JS, "test/table.test.js": nodeTest(table) }, fix))).toMatch(expected);
});
