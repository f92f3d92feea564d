import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CargoConsole } from "../../../src/checks/runners/cargo.ts";
import { GoEvents } from "../../../src/checks/runners/go.ts";
import { parseJunit, readJunitFile } from "../../../src/checks/runners/junit.ts";
import { mergeCoverage } from "../../../src/checks/runners/results.ts";
import { looksLikeTap, parseTap } from "../../../src/checks/runners/tap.ts";

const lines = (tests) => tests.map(({ status, title }) => `${status} ${title}`);

test("JUnit XML gives each case, with the output of a failure and no colour codes", () => {
  const tests = parseJunit(`<?xml version="1.0"?><testsuites><testsuite name="outer"><testsuite name="inner">
    <testcase name="a &amp; b" time="0.1"><system-out>quiet</system-out></testcase></testsuite>
    <testcase classname="C" name="bad"><failure message="no">\u001b[31m<![CDATA[1 < 2]]></failure></testcase>
    <testcase classname="C" name="crashes"><error/></testcase>
    <testcase classname="C" name="waits"><skipped/></testcase>
    <testcase classname="C" name="off" status="notrun"/></testsuite></testsuites>`);
  expect(lines(tests)).toEqual([
    "passed inner > a & b",
    "failed C > bad",
    "failed C > crashes",
    "skipped C > waits",
    "skipped C > off",
  ]);
  expect(tests.map(({ output }) => output).slice(0, 2)).toEqual([undefined, "no\n1 < 2\n"]);
});

test("JUnit XML cannot define entities", () => {
  expect(() => parseJunit('<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>')).toThrow(
    /undefined entity/,
  );
});

test("TAP gives subtests, directives and diagnostics, from several streams among other lines", () => {
  const { tests, unfinished } = parseTap(`> npm test
TAP version 14
# Subtest: suite
    ok 1 - inner # time=3ms
    not ok 2 - wrong
      ---
      found: 3
      ...
    1..2
not ok 1 - suite # time=9ms
ok 2 - later # SKIP
not ok 3 - known # TODO
1..3
1..1
not ok 1 bats
# (in test file a.bats, line 2)
TAP version 13
# tape's test
ok 1 should be strictly equal
1..1
`);
  expect(lines(tests)).toEqual([
    "passed suite > inner",
    "failed suite > wrong",
    "skipped later",
    "skipped known",
    "failed bats",
    "passed tape's test > should be strictly equal",
  ]);
  expect(tests[1].output).toContain("found: 3");
  expect(tests[4].output).toContain("line 2");
  expect(unfinished).toBeUndefined();
});

test.each(["1..2\nok 1 a\n", "TAP version 13\nok 1 a\n", "1..1\nok 1 a\nBail out!\n"])(
  "TAP that is cut short is unfinished: %j",
  (text) => {
    expect(parseTap(text).unfinished).toBe(true);
  },
);

test("a test of node-tap has its file, and one name whether or not it throws", () => {
  const read = (word, more) =>
    parseTap(`TAP version 14
# Subtest: ./test/a.js
    # Subtest: adds
        ${word} 1 - ${more}
        1..1
    ${word} 1 - adds
    1..1
${word} 1 - ./test/a.js
1..1
`).tests.map(({ file, title, status }) => `${status} ${file}: ${title}`);
  expect(read("ok", "sum")).toEqual(["passed test/a.js: adds > sum", "passed test/a.js: adds"]);
  expect(read("not ok", "sum")).toEqual(["failed test/a.js: adds > sum", "passed test/a.js: adds"]);
  const thrown = ["a is not a function", "---", "tapCaught: testFunctionThrow", "..."].join("\n          ");
  expect(read("not ok", thrown)).toEqual(["failed test/a.js: adds"]);
});

test("Go's console is not TAP", () => {
  expect(looksLikeTap("ok  \texample.com/a\t0.1s\n")).toBe(false);
});

test("a Go test that was running when its process died has failed", () => {
  const events = new GoEvents();
  for (const event of [
    { Action: "run", Test: "TestA" },
    { Action: "output", Test: "TestA", Output: "panic\n" },
    { Action: "fail" },
  ])
    events.take(JSON.stringify({ Package: "p", ...event }));
  expect(events.results()).toEqual([
    { importPath: "p", title: "TestA", status: "failed", output: "panic\n" },
  ]);
});

test("a Cargo target that ends before its summary is unfinished", () => {
  const console = new CargoConsole();
  for (const line of [
    "     Running tests/a.rs (target/debug/deps/a-0f)",
    "running 2 tests",
    "test one ... ok",
    "   Doc-tests a",
    "running 0 tests",
    "test result: ok.",
  ])
    console.take(line);
  expect([lines(console.results), console.isFinished]).toEqual([["passed one"], false]);
});

test("coverage claims only what every process agrees on", () => {
  const log = (...loads) => [{ begin: "js" }, ...loads, { end: true }];
  const merge = (...logs) => mergeCoverage(logs, ["src/a.js", "src/b.js", "lib/c.ts"], () => false);
  const [one, other] = [
    log({ file: "src/a.js", hit: [1], missed: [2, 3] }),
    log({ file: "src/a.js", hit: [2], missed: [1, 3] }),
  ];
  expect(merge(one, other)).toEqual({ "src/a.js": { hit: [1, 2], missed: [3] }, "src/b.js": "not-loaded" });
  expect(merge(one, log({ file: "src/a.js" }))).toEqual({ "src/b.js": "not-loaded" });
  expect(merge(one, [{ begin: "js" }])).toEqual({});
});

test("TAP that comes out of order is one stream", () => {
  const { tests, unfinished } = parseTap("1..3\nok 2 - b\nnot ok 1 - a\nok 3 - c\n");
  expect([lines(tests), unfinished]).toEqual([["passed b", "failed a", "passed c"], undefined]);
});

test("of a test that Gradle has retried the last try counts", () => {
  const box = mkdtempSync(join(tmpdir(), "ap-"));
  onTestFinished(() => rmSync(box, { recursive: true }));
  const tries = (...bodies) =>
    bodies.map((body) => `<testcase classname="a.ATest" name="t()">${body}</testcase>`);
  const read = (...bodies) => {
    const path = join(box, "test-results/TEST-a.ATest.xml");
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, `<testsuite>${tries(...bodies)}</testsuite>`);
    return lines(readJunitFile(box, path));
  };
  expect(read("<failure/>", "")).toEqual(["passed a.ATest > t()"]);
  expect(read("<failure/>", "<failure/>")).toEqual(["failed a.ATest > t()"]);
});
