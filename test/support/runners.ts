import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { DEFAULT_TESTS } from "../../src/checks/change/test-files.ts";
import { Recording } from "../../src/checks/runners/recording.ts";
import { testName } from "../../src/checks/runners/results.ts";
import { pathMatcher } from "../../src/git/trees.ts";
import { scratchFolder } from "./sandbox.ts";

/** Runs a command in a new project with these files and our own node_modules, and gives what was recorded. */
export async function record(files, command, request = {}, moreEnv = {}) {
  const root = join(scratchFolder(), "a project");
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  mkdirSync(root, { recursive: true });
  symlinkSync(resolve("node_modules"), join(root, "node_modules"));
  const inherited = Object.entries(process.env).filter(([name]) => !/^(VITEST|npm_|NODE_ENV)/.test(name));
  const PATH = [process.env.PATH, resolve(".tools/bin")].join(delimiter);
  const env = { ...Object.fromEntries(inherited), PATH, CI: "true", GOTOOLCHAIN: "local", ...moreEnv };
  const recording = new Recording({ root, watch: [], ...request }, env);
  try {
    const options = {
      cwd: root,
      env: { ...env, ...recording.env },
      extendEnv: false,
      // Given a socket, bash reads .bashrc, which may put a real runner before our shim.
      stdin: "ignore",
      reject: false,
      all: true,
    };
    const { exitCode, stdout, all } = await execa("bash", ["-c", command], options);
    recording.takeStdout(Buffer.from(`${stdout}\n`));
    const report = recording.report();
    const statuses = report.tests.map((each) => `${each.status} ${testName(each)}`).sort();
    const coverage = recording.coverage(pathMatcher(DEFAULT_TESTS));
    return { ...report, statuses, coverage, exitCode, console: all, root };
  } finally {
    recording.close();
  }
}

const script = (line) => ({ "package.json": JSON.stringify({ scripts: { test: line } }) });

const LIBRARY = `function add(a, b) {
  return a + b;
}
function unused(a) {
  return a * 2;
}
`;

/** The same project for each JavaScript runner. */
export function jsProject(line, header, isModule = false) {
  const from = isModule
    ? 'import { add } from "../src/math.js";'
    : 'const { add } = require("../src/math.js");';
  const assert = isModule ? 'import assert from "node:assert";' : 'const assert = require("node:assert");';
  const top = `${header}\n${assert}\n${from}\n`;
  return {
    ...script(line),
    Makefile: ".PHONY: test\ntest:\n\tsh run.sh\n",
    "run.sh": "npm test\n",
    "src/math.js": `${LIBRARY}${isModule ? "export { add, unused };" : "module.exports = { add, unused };"}\n`,
    "src/orphan.js": "console.log(1);\n",
    "test/a.test.js": `${top}describe("math", () => {
  it("adds", () => assert.equal(add(1, 2), 3));
  it("adds", () => assert.equal(add(2, 2), 4));
  it("is wrong", () => assert.equal(add(1, 1), 3, "first failure"));
  it("is wrong too", () => assert.equal(add(1, 1), 4, "second failure"));
  it.skip("waits", () => {});
});\n`,
    "test/b.test.js": `${top}it("stands alone", () => assert.equal(add(0, 0), 0));\n`,
  };
}

export const JS_RESULTS = {
  statuses: [
    "failed test/a.test.js > math > is wrong",
    "failed test/a.test.js > math > is wrong too",
    "passed test/a.test.js > math > adds",
    "passed test/a.test.js > math > adds",
    "passed test/b.test.js > stands alone",
    "skipped test/a.test.js > math > waits",
  ],
  only: { files: ["test/b.test.js"], titles: ["stands alone"] },
  onlyStatuses: ["passed test/b.test.js > stands alone"],
  source: { path: "src/math.js", hit: 2, missed: 5 },
  orphan: "src/orphan.js",
};

// node:test has no such flag, and Jest would end without its results.
const CANNOT_BAIL = ["node:test", "jest"];

/** What every runner must give. Each project has two failures, which say "first failure" and "second failure". */
export function runnerContract(runner, files, { statuses, only, onlyStatuses, source, orphan }) {
  test(`${runner} names each test behind make and sh, with its own output and the coverage`, async () => {
    const got = await record(files, "make test", { watch: [source?.path, orphan].filter(Boolean) });
    expect(got.statuses, got.console).toEqual(statuses);
    expect(got).toMatchObject({ runners: [runner], unfinished: undefined, exitCode: 2 });
    const outputs = got.tests.filter(({ status }) => status === "failed").map(({ output }) => output);
    expect(
      outputs
        .map((text) => ["first failure", "second failure"].filter((words) => text.includes(words)))
        .sort(),
    ).toEqual([["first failure"], ["second failure"]]);
    expect(outputs.join()).not.toContain(got.root);
    expect(got.console).toContain("first failure");
    expect(got.coverage[orphan]).toBe("not-loaded");
    if (source) {
      expect(got.coverage[source.path].hit).toContain(source.hit);
      expect(got.coverage[source.path].missed).toContain(source.missed);
    }
  });

  test(`${runner} still names a failure when it may stop at the first`, async () => {
    const got = await record(files, "make test", { bails: true });
    const failed = got.tests.filter(({ status }) => status === "failed");
    expect([failed.length, got.exitCode], got.console).toEqual([CANNOT_BAIL.includes(runner) ? 2 : 1, 2]);
  });

  test(`${runner} runs only the tests that are asked for`, async () => {
    const got = await record(files, "make test", { only });
    expect(got.statuses, got.console).toEqual(onlyStatuses);
    expect(got.exitCode).toBe(0);
  });
}
