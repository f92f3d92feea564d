import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { JS_RESULTS, jsProject, record, runnerContract } from "../../support/runners.ts";

const NODE_TEST = 'const { describe, it } = require("node:test");';
const nodeProject = (line) => jsProject(line, NODE_TEST);

runnerContract("node:test", nodeProject("node --test"), JS_RESULTS);
runnerContract("mocha", jsProject("mocha --bail", ""), JS_RESULTS);

test.each([
  ["a reporter with no destination", "node --test --test-reporter=dot", /^[.X]+$/m],
  [
    "NODE_OPTIONS of its own",
    "NODE_OPTIONS=--title=mine node --test && false || node -p process.title",
    /adds/,
  ],
  ["files run one by one", "node test/a.test.js; node test/b.test.js", /adds/],
])("node:test is read when the script has %s", async (_, line, shown) => {
  const got = await record(nodeProject(line), "npm test");
  expect(got.statuses, got.console).toEqual(JS_RESULTS.statuses);
  expect(got.console).toMatch(shown);
});

test("the NODE_OPTIONS of the environment and of the script both reach the tests", async () => {
  const got = await record(
    {},
    "node -p process.title; NODE_OPTIONS=--title=script node -p process.title",
    {},
    { NODE_OPTIONS: "--title=outer" },
  );
  expect(got.console).toBe("outer\nscript");
});

test("a file that crashes, and a plain script, are tests of their own", async () => {
  const got = await record({ "test/crash.js": 'require("./missing");', "test/plain.js": "" }, "node --test");
  expect(got.statuses).toEqual(["failed test/crash.js", "passed test/plain.js"]);
  expect(got.tests[0].output).toContain("Cannot find module './missing'");
});

test.each(["node --test", "npx mocha"])("%s is unfinished when a test exits with 0", async (line) => {
  const header = line.includes("mocha") ? "" : NODE_TEST;
  const got = await record({ "test/a.test.js": `${header}it("leaves", () => process.exit(0));` }, line);
  expect(got.unfinished).toBe(true);
  expect(got.statuses.join()).not.toContain("leaves");
});

test.each(["node --test test/outer.js", "npx mocha test/outer.js"])(
  "a runner that a test starts is not heard: %s",
  async (line) => {
    const files = {
      "inner/node.js": `${NODE_TEST}it("inner", () => { throw 1; });`,
      "inner/mocha.js": 'it("inner", () => { throw new Error(); });',
      "inner/test_x.py": "def test_inner(): assert False\n",
      "test/outer.js": `${line.includes("mocha") ? "" : NODE_TEST}
      it("outer", function () {
        this.timeout?.(0);
        const line = "node inner/node.js; node_modules/.bin/mocha inner/mocha.js; python3 -m pytest inner";
        const { stdout } = require("child_process").spawnSync(line, { shell: true });
        require("assert").match(String(stdout), /1 failing[^]*1 failed/);
      });`,
    };
    const got = await record(files, line);
    expect(got.statuses, got.console).toEqual(["passed test/outer.js > outer"]);
  },
);

const python = (line) => ({
  Makefile: `test:\n\tsh -c '${line}'\n`,
  "calc/__init__.py": "def add(a, b):\n    return a + b\n\n\ndef unused(a):\n    return a * 2\n",
  "calc/orphan.py": "print(1)\n",
  "tests/test_a.py": `import pytest
from calc import add

class TestMath:
    @pytest.mark.parametrize("a", ["x::y", "z"])
    def test_adds(self, a): assert add(a, "") == a
def test_wrong(): assert add(1, 1) == 3, "first failure"
def test_wrong_too(): assert add(1, 1) == 4, "second failure"
@pytest.mark.xfail
def test_waits(): assert False
`,
  "tests/test_b.py": "def test_alone(): pass\n",
});
const PYTHON_RESULTS = {
  statuses: [
    "failed tests/test_a.py > test_wrong",
    "failed tests/test_a.py > test_wrong_too",
    "passed tests/test_a.py > TestMath > test_adds[x::y]",
    "passed tests/test_a.py > TestMath > test_adds[z]",
    "passed tests/test_b.py > test_alone",
    "skipped tests/test_a.py > test_waits",
  ],
  only: { files: ["tests/test_b.py"], titles: ["test_alone"] },
  onlyStatuses: ["passed tests/test_b.py > test_alone"],
  source: { path: "calc/__init__.py", hit: 2, missed: 6 },
  orphan: "calc/orphan.py",
};

runnerContract("pytest", python("python3 -m pytest -x"), PYTHON_RESULTS);

test.each(["PYTHONPATH=. python3 -m pytest", "python3 -m pytest"])(
  "one bad import hides no other test: %s",
  async (line) => {
    const got = await record({ ...python(line), "tests/test_c.py": "from calc import new\n" }, "make test");
    expect(got.statuses, got.console).toEqual([...PYTHON_RESULTS.statuses, "failed tests/test_c.py"].sort());
  },
);

test("pytest still writes the project's own report, and Python loads its own sitecustomize", async () => {
  const files = {
    ...python("python3 -m pytest"),
    "pytest.ini": "[pytest]\naddopts = --junitxml=own.xml\n",
    "site/sitecustomize.py": 'print("own site")',
  };
  const got = await record(files, "make test", {}, { PYTHONPATH: "site" });
  expect(got.statuses).toEqual(PYTHON_RESULTS.statuses);
  expect(existsSync(join(got.root, "own.xml"))).toBe(true);
  expect(got.console).toContain("own site");
});

test("code that Python runs only in a child process counts as run", async () => {
  const start =
    'import subprocess, sys\ndef test_it(): subprocess.check_call([sys.executable, "-c", "import calc; calc.unused(1)"])\n';
  const got = await record({ ...python("python3 -m pytest"), "tests/test_b.py": start }, "make test", {
    watch: ["calc/__init__.py"],
  });
  expect(got.coverage["calc/__init__.py"].missed).toEqual([]);
});

const XML = '<testsuite name="s"><testcase classname="A" name="b"/></testsuite>';

test("JUnit XML is read only if the command wrote it", async () => {
  const files = { "sample.xml": XML.replace("A", "Old"), "new.txt": XML };
  const got = await record(files, "mkdir -p build/results && cp new.txt build/results/r.xml");
  expect(got).toMatchObject({ runners: ["junit"], statuses: ["passed A > b"] });
});

test.each([
  ["cut short", "head -c 40 new.txt > r.xml", /^r\.xml is not valid XML/],
  ["too large", "cp new.txt r.xml && truncate -s 65M r.xml", /larger than 64 MB/],
  ["damaged", 'echo nonsense > "$AGENT_PATTERNS_RECORDING/results/1"', /damaged/],
])("results that are %s are a problem", async (_, line, problem) => {
  expect(await record({ "new.txt": XML }, line)).toMatchObject({
    tests: [],
    problem: expect.stringMatching(problem),
  });
});

test("TAP is read from the console, and anything else has only its exit code", async () => {
  expect(await record({}, "printf '1..2\\nok 1 a\\nnot ok 2 b\\n'")).toMatchObject({
    runners: ["tap"],
    statuses: ["failed b", "passed a"],
  });
  expect(await record({}, "echo ok")).toMatchObject({ runners: [], tests: [] });
});
