// What each role reads, word for word. After a change to a prompt, run this file with `-u`, and read the diff as the model would.
import { expect, test } from "vitest";
import { does, PASS } from "../../support/project.ts";
import { ownPattern } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";
import { choose, promptsOf, team, withBlock } from "../../support/script.ts";

const TESTS = `
import test from "node:test";
import { add } from "./add.js";
const check = (a, b, sum) => {
  if (add(a, b) !== sum) throw Object.assign(new Error(), { stack: \`Error: \${a} + \${b} is not \${add(a, b)}\` });
};
test("adds zero", () => check(2, 0, 2));
test("adds two numbers", () => check(2, 3, 5));
`;
const operator = (sign, report) => does(`echo 'export const add = (a, b) => a ${sign} b;' > add.js`, report);

function calculator() {
  const box = sandbox();
  box.write("package.json", JSON.stringify({ type: "module", scripts: { test: "node --test" } }));
  box.write("add.js", "export const add = (a, b) => a - b;\n");
  box.write("add.test.js", TESTS);
  box.commit();
  return box;
}

/** Each role's instructions once, and the message that begins each of its turns. */
function transcript(calls) {
  const turns = calls.filter(({ results }) => results.length === 0);
  return turns
    .flatMap(({ agent, system, prompt }, index) => [
      ...(turns.findIndex((turn) => turn.system === system) === index
        ? [`======== The instructions of ${agent}\n\n${system.trim()}\n`]
        : []),
      `======== A message to ${agent}\n\n${prompt.trim()}\n`,
    ])
    .join("\n");
}

test.each(["en", "ko"])(
  "a routed job with a plan, a veto and a fix reads as recorded, in %s",
  async (lang) => {
    const box = calculator();
    const calls = await box.model(
      team({
        router: [choose("solo")],
        developer: [
          "1. Change the operator in add.js.",
          operator("*", "I changed the operator."),
          operator("+", "It adds now."),
        ],
        reviewer: [
          withBlock("It looks right.", { choice: "pass" }),
          withBlock("add.js:1 adds.", { choice: "pass" }),
        ],
      }),
    );
    await box.cli(["run", "orchestrator", "Fix add", "--plan", "--pr", "--yolo", "--lang", lang]);
    expect(await box.json(["resume", "--approve"])).toMatchObject({ status: "passed", proven: true });
    await expect(transcript(calls)).toMatchFileSnapshot(`../../fixtures/prompts/solo.${lang}.txt`);
  },
);

test("a job in tasks, of which one is sent back, reads as recorded", async () => {
  const box = calculator();
  const plan = (task) => withBlock("One task.", { tasks: [{ id: "add", task, after: [] }] });
  const calls = await box.model(
    team({
      planner: [plan("Make add() add."), plan("Make add() add, with no loop.")],
      executor: [operator("- -", "It subtracts the negative."), operator("+", "It adds.")],
      validator: [withBlock("add.js:1 is hard to read.", { choice: "revise" }), choose("pass")],
    }),
  );
  expect(await box.json(["run", "planner_executor", "Fix add", "--yolo"])).toMatchObject({
    status: "passed",
  });
  await expect(transcript(calls)).toMatchFileSnapshot("../../fixtures/prompts/planner_executor.en.txt");
});

test("an author who stops as it is told to is not judged or sent back, and the person hears why", async () => {
  const box = calculator();
  const stop = withBlock("The test contradicts the docs.", { blocked: "Which of the two is right?" });
  const calls = await box.model(team({ developer: [stop], reviewer: [PASS] }));
  const run = await box.json(["run", "solo", "Fix add", "--yolo"]);
  expect(calls[0].prompt).toMatch(/honestly, say so and stop with the `blocked` block/);
  expect(run).toMatchObject({ status: "waiting", question: { kind: "blocked" } });
  expect(run.question.text).toMatch(/Which of the two is right\?\nThe test contradicts the docs/);
  expect(run.stderr).not.toMatch(/no answer|✓ developer/);
  expect(calls).toHaveLength(1);
});

test("no role is sent what a passing check printed, nor any colour code", async () => {
  const box = sandbox();
  const loud = "for each in $(seq 500); do echo ok $((6*7)); done";
  const red = "test -f fixed || { printf '\\033[31mWRONG\\033[0m\\n' | tr A-Z a-z; false; }";
  const calls = await box.model(
    team({ developer: [does("touch tried"), does("touch fixed")], reviewer: [PASS] }),
  );
  const checks = ["--verify", loud, "--verify", red];
  expect(await box.json(["run", "code_generation", "Fix it", "--yolo", ...checks])).toMatchObject({
    status: "passed",
  });
  const prompts = calls.map(({ prompt }) => prompt).join("\n");
  expect(prompts).not.toContain("ok 42");
  expect(prompts).not.toContain("\u001b");
  expect(promptsOf(calls, "reviewer").map((prompt) => prompt.split("\nwrong\n").length - 1)).toEqual([1, 0]);
});

test("only a role of the user's own pattern that can run commands is told of `once`", async () => {
  const box = sandbox();
  await ownPattern(box, "release", { shipper: ["execute"], reader: ["read"] }, { shipper: {}, reader: {} });
  const told = (agent) => box.read(`.github/agents/${agent}.agent.md`).includes("agent-patterns once");
  expect(["release-shipper", "release-reader", "solo-developer"].map(told)).toEqual([true, false, false]);
});

test("a follow-up's author is given the last objections to act on, and not as material", async () => {
  const box = sandbox();
  const calls = await box.model(
    team({
      developer: [does("date +%N >> a")],
      reviewer: [withBlock("a:1 is wrong.", { choice: "revise" })],
    }),
  );
  const { id } = await box.json(["run", "solo", "Write a", "--yolo"]);
  await box.cli(["say", id, "Try again", "--max-turns", "1"]);
  expect(promptsOf(calls, "developer").at(-1)).toMatch(
    /Deal with each finding.*\n<reply [^>]*>\na:1 is wrong/,
  );
});

test("a follow-up of a vetoed pass is told what code found", async () => {
  const box = calculator();
  const calls = await box.model(
    team({ developer: [operator("*", "Done.")], reviewer: [withBlock("Looks good.", { choice: "pass" })] }),
  );
  expect(await box.json(["run", "Fix add", "--yolo"])).toMatchObject({ status: "unresolved" });
  const before = promptsOf(calls, "developer").length;
  await box.cli(["say", "Try again"]);
  const prompt = promptsOf(calls, "developer")[before];
  expect(prompt).toMatch(/Fix what code found.*Looks good.*vetoed it: <material>.*adds zero/s);
  expect(prompt).not.toContain("Deal with each finding");
});
