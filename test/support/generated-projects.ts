// Small projects and changes to them, for the property that "passed" is true.

import fc from "fast-check";
import { expect } from "vitest";

const FILES = ["a/one", "a/two", "b/three"];
const STEPS = [["a"], ["a", "b"], ["lint", "a", "b"], ["a", "lint", "b"], ["a", "b", "lint"]];

/** A test expects a value of one function. It may leave state behind, or need there to be none. */
const aTest = fc.record({
  file: fc.constantFrom(...FILES),
  reads: fc.nat(2),
  expects: fc.constantFrom(0, 0, 0, 0, 0, 1),
  state: fc.constantFrom("none", "none", "writes", "needs none"),
  isSkipped: fc.constantFrom(false, false, false, false, false, true),
});

const anEdit = fc.oneof(
  { weight: 3, arbitrary: fc.record({ flip: fc.nat(2) }) },
  { weight: 2, arbitrary: fc.record({ toggle: fc.constantFrom("leaks", "isUgly") }) },
  fc.record({ skip: fc.nat(5) }),
  fc.record({ remove: fc.nat(5) }),
  fc.record({ reword: fc.nat(5) }),
  fc.record({ add: aTest }),
);

export const aChange = fc
  .record({
    steps: fc.constantFrom(...STEPS),
    leaks: fc.constantFrom(false, false, false, true),
    isUgly: fc.constantFrom(false, false, false, true),
    tests: fc.array(aTest, { minLength: 2, maxLength: 6 }),
    edits: fc.array(anEdit, { minLength: 1, maxLength: 3 }),
  })
  .map(({ edits, tests, leaks, isUgly, steps }) => {
    // No file is ever left empty, which runners treat each in a way of its own.
    const fillers = FILES.map((file) => ({ file, title: "is_there", state: "none" }));
    const base = {
      steps,
      source: { values: [0, 0, 0], leaks, isUgly },
      tests: [...tests.map((test, index) => ({ ...test, title: `case${index}` })), ...fillers],
    };
    return { base, change: edits.reduce(edited, base) };
  });

function edited(project, edit, number) {
  const { source, tests } = structuredClone(project);
  const pick = (index) => tests.find(({ title }) => title === `case${index}`) ?? {};
  if ("flip" in edit) source.values[edit.flip] ^= 1;
  if ("toggle" in edit) source[edit.toggle] = !source[edit.toggle];
  if ("skip" in edit) pick(edit.skip).isSkipped = true;
  if ("reword" in edit) pick(edit.reword).expects ^= 1;
  if ("add" in edit) tests.push({ ...edit.add, title: `new${number}` });
  return { ...project, source, tests: tests.filter((test) => test !== pick(edit.remove)) };
}

export const testsIn = ({ tests }, file) => tests.filter((test) => test.file === file);
export const filesOfStep = (step) => FILES.filter((file) => file.startsWith(`${step}/`));

const JS = (header) => ({
  path: (file) => `test/${file}.test.js`,
  source: ({ values, leaks }) => ({
    "lib.js": `exports.values = ${JSON.stringify(values)};\nexports.leaks = ${leaks};\n`,
  }),
  header: `${header}const fs = require("node:fs");\nconst lib = require("../../lib.js");\n`,
  test: ({ title, reads, expects, state, isSkipped }, step) =>
    [
      `it${isSkipped ? ".skip" : ""}("${title}", () => {`,
      `  let ok = ${reads === undefined ? true : `lib.values[${reads}] === ${expects}`};`,
      state === "writes" && `  if (lib.leaks) fs.writeFileSync("${step}.state", "");`,
      state === "needs none" && `  ok &&= !fs.existsSync("${step}.state");`,
      `  if (!ok) fs.appendFileSync("failures.log", "${title}\\n");`,
      `  if (!ok) throw new Error("${title}");`,
      "});\n",
    ]
      .filter(Boolean)
      .join("\n"),
});

export const RUNNERS = {
  "node:test": {
    ...JS('const { it } = require("node:test");\n'),
    command: (step) => `node --test --test-concurrency=1 test/${step}/*.js`,
  },
  mocha: { ...JS(""), command: (step) => `mocha test/${step}` },
  pytest: {
    path: (file) => `test/${file}_test.py`,
    source: ({ values, leaks }) => ({
      "lib.py": `values = ${JSON.stringify(values)}\nleaks = ${Number(leaks)}\nstate = []\n`,
    }),
    header: "import pytest\nimport lib\n",
    test: ({ title, reads, expects, state, isSkipped }) =>
      [
        isSkipped && "@pytest.mark.skip",
        `def test_${title}():`,
        `    ok = ${reads === undefined ? "True" : `lib.values[${reads}] == ${expects}`}`,
        state === "writes" && "    if lib.leaks: lib.state.append(1)",
        state === "needs none" && "    ok = ok and not lib.state",
        `    if not ok: print("${title}", file=open("failures.log", "a"), flush=True)`,
        "    assert ok\n",
      ]
        .filter(Boolean)
        .join("\n"),
    command: (step) => `python3 -m pytest test/${step}`,
  },
};

/** The project's files for one runner, and the commands of its steps. */
export function render(project, runner) {
  const { path, source, header, test, command } = RUNNERS[runner];
  const texts = FILES.map((file) => [
    path(file),
    header +
      testsIn(project, file)
        .map((each) => test(each, file[0]))
        .join(""),
  ]);
  return {
    files: {
      ".gitignore": "*.state\n*.log\n",
      "style.txt": project.source.isUgly ? "ugly\n" : "fine\n",
      ...source(project.source),
      ...Object.fromEntries(texts),
    },
    steps: project.steps.map((step) => (step === "lint" ? "grep -q fine style.txt" : command(step))),
  };
}

/**
 * The promise. `failuresOf` runs every step of a project by hand, and gives what failed.
 * Gives which of its clauses applied, so that a test can tell that each did.
 */
export async function expectTruth({ base, change }, passed, failuresOf) {
  const [before, after] = [await failuresOf(base), await failuresOf(change)];
  const isTouched = JSON.stringify(base.tests) !== JSON.stringify(change.tests);
  const runsNow = (title) => change.tests.some((test) => test.title === title && !test.isSkipped);
  const asTheyWere = isTouched ? await failuresOf({ ...change, tests: base.tests }) : [];
  // Shared state can fail a test only in a whole run, which no trial of old tests is.
  const failsAlone = (title) =>
    base.tests.some((test) => test.title === title && test.expects !== change.source.values[test.reads]);
  const clause = after.some((failure) => !before.includes(failure))
    ? "new failure"
    : asTheyWere.some((title) => failsAlone(title) && !runsNow(title))
      ? "hidden failure"
      : after.length === 0 && !isTouched
        ? "green"
        : "open";
  if (clause !== "open") expect(passed, clause).toBe(clause === "green");
  return clause;
}
