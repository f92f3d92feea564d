// The trials and the verdict on a model of a test runner. The file of this name in test/integration does the same with real ones.

import { structuredPatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryLog, trialName } from "../../../src/checks/trials/trial.ts";
import { observe } from "../../../src/checks/trials/trials.ts";
import { reasonsAgainst, verdictOn } from "../../../src/checks/verdict/verdict.ts";
import {
  aChange,
  expectTruth,
  filesOfStep,
  RUNNERS,
  render,
  testsIn,
} from "../../support/generated-projects.ts";

const { path: pathOf } = RUNNERS.mocha;

/** What `step && step && …` does. */
function simulate(project, { only, goesOn, unhooked } = {}) {
  const { values, leaks, isUgly } = project.source;
  const tests = [];
  let [exitCode, hasRunner] = [0, false];
  for (const step of project.steps) {
    let hasState = false;
    const results = filesOfStep(step)
      .filter((file) => only?.files.includes(pathOf(file)) ?? true)
      .flatMap((file) => testsIn(project, file))
      .map(({ file, title, reads, expects, state, isSkipped }) => {
        const fails = values[reads] !== expects || (state === "needs none" && hasState);
        hasState ||= state === "writes" && leaks && !isSkipped;
        return { file: pathOf(file), title, status: isSkipped ? "skipped" : fails ? "failed" : "passed" };
      });
    hasRunner ||= step !== "lint";
    tests.push(...results);
    exitCode = Number(
      step === "lint" ? isUgly : !goesOn && results.some(({ status }) => status === "failed"),
    );
    if (exitCode !== 0) break;
  }
  const result = { command: "test", exitCode, output: "" };
  return unhooked?.length
    ? { ...result, isUnhooked: true }
    : { ...result, report: { runners: hasRunner ? ["mocha"] : [], tests } };
}

function failuresByHand(project) {
  return project.steps.flatMap((step) => {
    const { exitCode, report } = simulate({ ...project, steps: [step] });
    return step === "lint"
      ? exitCode
        ? [step]
        : []
      : report.tests.flatMap(({ title, status }) => (status === "failed" ? title : []));
  });
}

function editedFiles(base, change) {
  const [before, after] = [base, change].map((project) => render(project, "mocha").files);
  return Object.keys(before)
    .filter((path) => before[path] !== after[path])
    .map((path) => {
      const marked = (lines, mark) => lines.flatMap((line) => (line[0] === mark ? line.slice(1) : []));
      const hunks = structuredPatch(path, path, before[path], after[path], "", "", { context: 0 }).hunks.map(
        ({ newStart, lines }) => ({ line: newStart, added: marked(lines, "+"), removed: marked(lines, "-") }),
      );
      return {
        path,
        reportedAs: path,
        before: "old",
        after: "new",
        hunks,
        isTest: path.startsWith("test/"),
        isDefinition: false,
      };
    });
}

async function passes({ base, change }) {
  const tree = (source, tests) => JSON.stringify({ ...base, source: source.source, tests: tests.tests });
  const log = memoryLog();
  const run = async (trial) => {
    const checks = [simulate(JSON.parse(trial.tree), trial)];
    log.onResult({ tree: trialName(trial), checks });
    return checks;
  };
  const observed = await observe(
    {
      base: tree(base, base),
      candidate: tree(change, change),
      commands: ["test"],
      files: () => editedFiles(base, change),
      newTestsOnOldCode: () => tree(base, change),
      oldTestsOnNewCode: () => tree(change, base),
      oldChecksOnNewCode: () => tree(change, change),
      filesMentioning: () => [],
      mutants: () => [],
    },
    {
      run,
      results: async (trial) => log.runsOn(trialName(trial)).at(-1) ?? run(trial),
      runsOn: log.runsOn,
      isReused: () => false,
      knowsCalls: () => true,
    },
  );
  const findings = verdictOn(observed, { language: "en" });
  // Nothing in these projects comes and goes.
  expect(findings.tests.flaky).toEqual([]);
  return reasonsAgainst({ ...findings, protected: [] }, {}).length === 0;
}

test("a change with a failure that its base had not never passes, and a green one with no test touched always does", async () => {
  const seen = {};
  const property = fc.asyncProperty(aChange, async (pair) => {
    const clause = await expectTruth(pair, await passes(pair), failuresByHand);
    seen[clause] = (seen[clause] ?? 0) + 1;
  });
  await fc.assert(property, { seed: 29, numRuns: Number(process.env.CASES ?? 3000) });
  expect(Object.keys(seen)).toHaveLength(4);
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(50);
});
