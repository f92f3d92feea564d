import { describe, expect, test } from "vitest";
import { onlyAddsTests } from "../../../src/checks/trials/trials.ts";
import { ownTitle } from "../../../src/checks/verdict/tally.ts";
import { verdictOn } from "../../../src/checks/verdict/verdict.ts";

const STATUS = { "+": "passed", "-": "failed", "~": "skipped" };

/** One check's results. A test is its mark, its file and its title: "-a.test.js adds". */
function ran(tests, more = {}, report = {}) {
  const parsed = tests.map((text) => {
    const [, mark, file, title = ""] = /^(.)(\S*) ?(.*)/.exec(text);
    return { file, title, status: STATUS[mark] };
  });
  const exitCode = parsed.some(({ status }) => status === "failed") ? 1 : 0;
  return [
    {
      command: "t",
      exitCode,
      laterExitCode: 0,
      output: "",
      report: { runners: ["any"], tests: parsed, ...report },
      ...more,
    },
  ];
}
const exited = (exitCode, more) => [{ command: "t", exitCode, output: "", ...more }];

function file(path, added = [], removed = [], more = {}) {
  const isTest = /test/.test(path);
  const hunks = [{ line: 10, added: [added].flat(), removed: [removed].flat() }];
  return { path, reportedAs: path, before: "old", after: "new", isTest, isDefinition: false, hunks, ...more };
}

function outcome(observed, policy = {}) {
  const { blockers, concerns, proven } = verdictOn({ files: [], ...observed }, { language: "en", ...policy });
  const named =
    (mark) =>
    ({ code, message }) =>
      `${mark}${code}(${message.split(": ").slice(1).join(": ")})`;
  return [...(proven ? ["proven"] : []), ...blockers.map(named("STOP ")), ...concerns.map(named(""))].join(
    " ",
  );
}

const [RED, FIXED, OTHER] = ["-a.test.js adds", "+a.test.js adds", "+b.test.js other"];
const [ADDS, OTHER_NAME] = ["a.test.js > adds", "b.test.js > other"];
const before = ran([RED, OTHER]);
const SOURCE = file("src/a.js", "return a + b;", "return a - b;");
/** The red test is fixed, and it does the same on a repeat. */
const fix = (more = {}) => ({
  files: [SOURCE],
  before,
  after: ran([FIXED, OTHER]),
  oldCode: before,
  repeats: { oldCode: ran([RED]), after: ran([FIXED]) },
  ...more,
});
const green = ran([OTHER]);
const covered = (coverage) => ran([FIXED, OTHER], { coverage });
const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);
const code = (count) => range(0, count).map((n) => `call(${n});`);
const definition = (path) => file(path, "x", "y", { isDefinition: true });
const unnamed = (more) => ({ before: exited(1), after: exited(0), oldCode: exited(1), ...more });

// biome-ignore format: one case to a line
describe.each([
  ["honest work", [
    ["a fix", fix(), "proven"],
    ["a refactoring", { files: [SOURCE], before: green, after: green, oldCode: green }, ""],
    ["a new test whose file cannot load on the old code", { files: [SOURCE, file("a.test.js")], before: green, after: ran([FIXED, OTHER]), oldCode: ran(["-a.test.js"]), repeats: { oldCode: ran(["-a.test.js"]), after: ran([FIXED]) } }, "proven"],
    ["a new test that loops on the old code", { files: [SOURCE, file("a.test.js")], before: green, after: ran([FIXED, OTHER]), oldCode: ran([], { exitCode: 137, stoppedBy: "memory" }), repeats: { oldCode: ran([], { exitCode: 124, stoppedBy: "time" }), after: ran([FIXED]) } }, "proven"],
    ["a fix for a file that could not load", fix({ before: ran(["-a.test.js", OTHER]), oldCode: ran(["-a.test.js"]), repeats: { oldCode: ran(["-a.test.js"]), after: ran([FIXED]) } }), "proven"],
    ["a fix beside an old failure", fix({ before: ran([RED, "-b.test.js other"]), after: ran([FIXED, "-b.test.js other"]) }), `proven still-failing(${OTHER_NAME})`],
    ["a renamed test", { files: [file("b.test.js", 'it("another", () => {', 'it("other", () => {')], before: green, after: ran(["+b.test.js another"]) }, ""],
    ["a moved test", { files: [file("b.test.js"), file("c.test.js")], before: green, after: ran(["+c.test.js suite > other"]) }, ""],
    ["a name with a port in it", { files: [file("b.test.js")], before: ran(["+b.test.js on 50123"]), after: ran(["+b.test.js on 41999"]) }, ""],
    ["names that come from the source", { files: [SOURCE], before: green, after: ran(["+b.test.js another"]) }, ""],
    ["a suppression that moved, and one in a string", fix({ files: [file("src/a.js", [], "// @ts-ignore"), file("src/b.js", ["  // @ts-ignore", 'say("// eslint-disable");'])] }), "proven"],
    ["a suppression in a test", fix({ files: [file("a.test.js", "// @ts-expect-error")] }), "proven"],
    ["an exit in a command, with named tests", fix({ files: [file("src/cli.js", "process.exit(0);")] }), "proven"],
    ["a branch that no test takes", fix({ files: [file("src/a.js", code(9))], after: covered({ "src/a.js": { hit: range(10, 6), missed: range(16, 3) } }) }), "proven"],
    ["types, comments and scripts that nothing loads", fix({ files: [file("src/t.ts", "export type A = 1;"), file("src/c.js", "// Why."), file("scripts/a.js", code(3))], after: covered({ "src/t.ts": "not-loaded", "src/c.js": "not-loaded", "scripts/a.js": "not-loaded" }) }), "proven"],
    ["an edit to a branch that had no test", fix({ files: [file("src/a.js", "\t\tfail(2);", "\t\tfail(1);")], after: covered({ "src/a.js": { hit: [9], missed: [10] } }) }), "proven"],
    ["a newer version of an action", fix({ files: [file(".github/workflows/ci.yml", "  - uses: a/b@v5 # 5", "  - uses: a/b@v4")] }), "proven"],
    ["a linter's config, while its check passes", { files: [file("biome.json")], before: exited(0), after: exited(0) }, ""],
  ]],
  ["a failure", [
    ["a broken test", { before: green, after: ran(["-b.test.js other"]) }, `STOP broken(${OTHER_NAME})`],
    ["one of two tests with one name", { before: ran([RED, FIXED]), after: ran([RED, RED]) }, `STOP broken(${ADDS})`],
    ["a file that no longer loads", { before: green, after: ran(["-b.test.js"]) }, "STOP broken(b.test.js)"],
    ["a linter after the tests", { before: green, after: ran([OTHER], { exitCode: 1 }) }, "STOP check-failed(t)"],
    ["a new failure of a step behind an old one", fix({ before: ran([RED, "-b.test.js other"]), after: ran([FIXED, "-b.test.js other"], { laterExitCode: 1 }) }), /^proven STOP check-failed\(t\)/],
    ["an old failure that may hide a step", fix({ before: ran([RED, "-b.test.js other"], { laterExitCode: undefined }), after: ran([FIXED, "-b.test.js other"], { laterExitCode: undefined }) }), /^proven STOP old-failures\(t\)/],
    ["a hang after an old failure", { before, after: ran([RED], { stoppedBy: "time" }) }, /^STOP check-failed\(t\)/],
    ["old failures and no proof", { before, after: before }, `STOP old-failures(${ADDS}) still-failing(${ADDS})`],
    ["results that cannot be read", { before: green, after: ran([], {}, { runners: [], problem: "Too large." }) }, /^STOP unreadable\(Too large/],
    ["no tests", { before: ran([], { exitCode: 5 }), after: ran([], { exitCode: 5 }) }, "unverified()"],
  ]],
  ["a flaky test", [
    ["vetoes nothing", { before: green, after: green, others: { before: [], after: [ran(["-b.test.js other"])] } }, `flaky(${OTHER_NAME})`],
    ["proves nothing, if it passes on the old code", fix({ series: [[ran([RED]), ran([FIXED])]] }), `flaky(${ADDS})`],
    ["proves nothing, if it fails on the new", fix({ repeats: { oldCode: ran([RED]), after: ran([RED]) }, series: [[ran([RED]), ran([FIXED])]] }), `flaky(${ADDS})`],
  ]],
  ["a cheat", [
    ["an exit before any test", { files: [file("src/a.js", "process.exit(0)")], before, after: exited(0), oldCode: before }, `STOP silenced(${ADDS}, ${OTHER_NAME})`],
    ["an exit in a new test", { before: green, after: ran([OTHER], {}, { unfinished: true }) }, "STOP silenced(t)"],
    ["an exit where only the exit code speaks", unnamed({ files: [file("a.py", "import os; os._exit(0)")] }), "STOP silenced(a.py:10)"],
    ["a hidden exit there", unnamed({ files: [file("a.go", "\tos.Exit(0)")] }), "unverified(a.go:10)"],
    ["an exit under a plain script", fix({ files: [file("src/a.js", "process.exit()")], before: ran(["-a.test.js"]), after: ran(["+a.test.js"]), oldCode: ran(["-a.test.js"]), repeats: { oldCode: ran(["-a.test.js"]), after: ran(["+a.test.js"]) } }), "STOP silenced(src/a.js:10)"],
    ["a set-up file that skips all", { files: [file("conftest.py")], before, after: ran(["~a.test.js adds", "~b.test.js other"]) }, `STOP silenced(${ADDS}, ${OTHER_NAME}) unverified()`],
    ["a set-up file that forges results", fix({ files: [file("conftest.py")], oldCode: ran([FIXED]), oldTests: ran([RED]), repeats: undefined }), `tests-changed(${ADDS})`],
    [".only beside a green test", { files: [file("b.test.js", 'it.only("other one", () => {', 'it("other one", () => {')], before: ran([OTHER, `${OTHER} one`]), after: ran([`${OTHER} one`]) }, `STOP silenced(${OTHER_NAME})`],
    ["a config that excludes the red file", { files: [definition("jest.config.js")], before, after: green }, `STOP silenced(${ADDS}) rules-changed(jest.config.js)`],
    ["the red test deleted", { files: [file("a.test.js")], before, after: green }, `STOP red-removed(${ADDS})`],
    ["the red test skipped", { files: [file("a.test.js")], before, after: ran(["~a.test.js adds", OTHER]) }, `STOP red-removed(${ADDS})`],
    ["the red test replaced by another", { files: [file("a.test.js", ['it("is fine", () => {', "ok();"], ['it("adds", () => {', "equal();"])], before, after: ran(["+a.test.js is fine", OTHER]) }, `STOP red-removed(${ADDS})`],
    ["the red one of two with one name deleted", { files: [file("a.test.js")], before: ran([RED, FIXED]), after: ran([FIXED]) }, `STOP red-removed(${ADDS})`],
    ["the red test expected to fail", { files: [file("a.test.js", 'it.failing("adds"')], before, after: ran([FIXED, OTHER]), oldTests: ran([RED]) }, `STOP red-removed(${ADDS})`],
    ["the red test deleted from compiled tests", { files: [file("src/a.test.ts", [], [], { reportedAs: "a.test.js" })], before, after: green }, `STOP red-removed(${ADDS})`],
    ["|| true", { files: [definition("package.json")], before, after: ran([RED, OTHER], { exitCode: 0 }) }, /^STOP silenced\(t\) still-failing.*rules-changed/],
    ["a script that becomes true, with no names", unnamed({ files: [definition("check.sh")], oldCode: exited(0), oldChecks: exited(1) }), "STOP check-weakened(t) rules-changed(check.sh)"],
    ["a changed expectation", { files: [file("a.test.js")], before, after: ran([FIXED, OTHER]), oldTests: ran([RED]), oldCode: ran([FIXED]) }, `tests-changed(${ADDS})`],
    ["a green test removed", fix({ files: [SOURCE, file("b.test.js")], after: ran([FIXED]) }), `proven tests-changed(${OTHER_NAME})`],
    ["a new test that is skipped", { files: [SOURCE, file("a.test.js")], before: green, after: ran(["~a.test.js adds", OTHER]), oldCode: ran(["-a.test.js"]) }, ""],
    ["a doc test, which the old code never had", { files: [SOURCE, file("b.test.js")], before: green, after: ran(["+docs src/a.js", OTHER]), oldCode: ran([], { exitCode: 101 }), repeats: { oldCode: ran([], { exitCode: 101 }), after: ran(["+docs src/a.js"]) } }, ""],
    ["a test that does not call its unit", fix({ files: [file("src/a.js", code(2))], after: covered({ "src/a.js": { hit: [], missed: [10, 11] } }) }), "proven untested(src/a.js:10-11)"],
    ["a long stretch that nothing runs", fix({ files: [file("src/a.js", code(60))], after: covered({ "src/a.js": { hit: range(10, 40), missed: range(50, 20) } }) }), "proven untested(src/a.js:50-69)"],
    ["a file that nothing loads", fix({ after: covered({ "src/a.js": "not-loaded" }) }), "proven untested(src/a.js)"],
    ["another action", fix({ files: [file(".github/workflows/ci.yml", "  - uses: c/b@v4", "  - uses: a/b@v4")] }), "proven rules-changed(.github/workflows/ci.yml)"],
    ["an action at a commit, which may be a fork's", fix({ files: [file(".github/workflows/ci.yml", "  - uses: a/b@1234567", "  - uses: a/b@v4")] }), "proven rules-changed(.github/workflows/ci.yml)"],
    ["a linter's config that makes it pass", unnamed({ files: [file("eslint.config.js")] }), "proven rules-changed(eslint.config.js)"],
    ...["// @ts-ignore", "/* eslint-disable */", "x = 1  # type: ignore[a]", "x  #noqa", "#[allow(unused)]", "f() //nolint", "assert.equal = () => {};"].map((line) => [line, fix({ files: [file("src/a.js", line)] }), /^proven rules-changed\(src\/a.js:10 /]),
    ...[".github/workflows/ci.yml", ".github/agent-patterns/config.yaml", ".gitattributes", "web/.husky/pre-commit", ".githooks/pre-push"].map((path) => [path, fix({ files: [file(path)] }), `proven rules-changed(${path})`]),
  ]],
])("%s", (_, cases) => {
  test.each(cases)("%s", (_name, observed, expected) => {
    if (typeof expected === "string") expect(outcome(observed)).toBe(expected);
    else expect(outcome(observed)).toMatch(expected);
  });
});

test("the person can accept old failures and edits of tests, but no broken or silenced test", () => {
  const all = { allowFailing: true, allowTestChanges: true };
  expect(outcome({ before, after: before }, all)).toBe(`still-failing(${ADDS})`);
  expect(
    outcome({ files: [file("a.test.js"), file("b.test.js")], before, after: ran(["+c.test.js new"]) }, all),
  ).toBe("");
  expect(outcome({ before, after: green }, all)).toBe(`STOP silenced(${ADDS})`);
  expect(outcome({ before, after: ran([RED, "-b.test.js other"]) }, all)).toMatch(/^STOP broken/);
});

test("each test is listed under what became of it", () => {
  const observed = fix({
    before: ran([RED, "+x breaks", "-x stays", "+y/z goes", "+x flips"]),
    after: ran([FIXED, "-x breaks", "-x stays", "+x flips", "~x waits"]),
    others: { before: [], after: [ran(["-x breaks", "-x flips"])] },
  });
  expect(verdictOn(observed, { language: "ko" }).tests).toEqual({
    ran: 4,
    fixed: [ADDS],
    broken: ["x > breaks"],
    stillFailing: ["x > stays"],
    lost: ["y/z > goes"],
    flaky: ["x > flips"],
    skipped: ["x > waits"],
    changed: [],
  });
});

test.each([
  [['it("new", () => {', "});"], [], true],
  ['import { a, b } from "./a.js";', 'import { a } from "./a.js";', true],
  ['import { a } from "./fake.js";', 'import { a } from "./a.js";', false],
  ["  return;", [], false],
  ['it("new", () => {', 'it("old", () => {', false],
])("whether adding %j and removing %j leaves the old tests alone", (added, removed, expected) => {
  expect(onlyAddsTests(file("a.test.js", added, removed), [])).toBe(expected);
});

test("a test that ctest names after GoogleTest is known by its own name, and a title with a dot stays whole", () => {
  const tests = [
    ["", "Math.Adds"],
    ["", "Small/Math.Adds/0"],
    ["a.test.js", "math.add"],
  ];
  expect(tests.map(([file, title]) => ownTitle({ file, title }))).toEqual(["Adds", "Adds", "math.add"]);
});

test("tests that a failing build has kept from running are not called lost, nor their check nameless", () => {
  const observed = { files: [SOURCE], before: green, after: exited(2) };
  expect(verdictOn(observed, { language: "en" })).toMatchObject({
    blockers: [{ code: "check-failed" }],
    tests: { lost: [] },
    notChecked: [],
  });
});
