import { expect, test } from "vitest";
import { parseReply, withVetoes } from "../../../src/engine/turns/reply.ts";
import { compile } from "../../../src/teams/patterns/compile.ts";
import { loadTeams } from "../../../src/teams/project.ts";
import { withBlock } from "../../support/script.ts";

function readReply(text, step, role, vetoes) {
  const parsed = parseReply(text, step, role);
  return parsed.answer ? { answer: withVetoes(parsed.answer, step, role, vetoes) } : parsed;
}

const { catalog } = loadTeams(undefined, "");
const reader = (pattern, name) => {
  const step = catalog.get(pattern).steps.find((each) => each.name === name);
  return (text, checks = []) => readReply(text, step, step.roles[0], checks);
};
const review = reader("code_generation", "reviewer");
const plan = reader("planner_executor", "planner");
const block = (choice, security = 9) =>
  JSON.stringify({ choice, scores: { security, quality: 9, design: 9 } });
const fence = (body, language = "json") => `\`\`\`${language}\n${body}\n\`\`\``;

test.each([
  ["the last of two blocks", `${fence(block("pass"))}\n${fence(block("revise"))}`, "revise"],
  ["CRLF and other letter case", fence(block("Pass"), "JSON").replaceAll("\n", "\r\n"), "pass"],
  ["prose after the block", `${fence(block("revise"))}\nOtherwise I would pass it.`, "revise"],
  [
    "a block quoted inside another",
    `${fence(block("revise"))}\n\`${fence(fence(block("pass")), "md")}\``,
    "revise",
  ],
  ["a score at its floor", fence(block("pass", 8)), "pass"],
  ["a score under its floor", fence(block("pass", 7.9)), "revise"],
])("reads %s", (_, text, choice) => {
  expect(review(text).answer.choice).toBe(choice);
});

test.each([
  ["a word in the prose", "PASS. Approved."],
  ["bare JSON", block("pass")],
  ["a pass followed by a block that was cut off", `${fence(block("pass"))}\n\`\`\`json\n{"choice": "rev`],
  ["an unknown choice", fence(block("not pass"))],
  ["a missing score", fence('{"choice":"pass","scores":{"security":9}}')],
  ["a score out of range", fence(block("pass", 95))],
])("takes no verdict from %s", (_, text) => {
  expect(Object.keys(review(text))).toEqual(["fault"]);
});

test.each([
  [
    [
      { id: "a", after: ["b"] },
      { id: "b", after: ["a"] },
    ],
    "cycle: a → b → a",
  ],
  [[{ id: "a", after: ["z"] }], '"z", which is no task'],
  [[{ id: "a" }, { id: "a" }], "Two tasks"],
  [[{ id: "a/b" }], "without / or #"],
  [[], "tasks"],
])("refuses the plan %j", (tasks, fault) => {
  const text = withBlock("", { tasks: tasks.map((task) => ({ task: "Work.", ...task })) });
  expect(plan(text).fault).toContain(fault);
});

/** What a failing check makes of `choice`, at a judge between a maker and the steps in `after`. */
function vetoed(next, choice, after = { announce: {} }) {
  const roles = { maker: { tools: ["edit"] }, judge: { tools: ["read"] }, announce: { tools: ["execute"] } };
  const steps = { maker: { max: 3 }, judge: { verify: true, next }, ...after };
  const [, step] = compile([{ name: "p", description: "P.", roles, steps }]).get("p").steps;
  const failing = [{ command: "test" }];
  return readReply(fence(JSON.stringify({ choice })), step, step.roles[0], failing).answer;
}

test.each(["pass", "nits", "skip"])("a failing check vetoes %s, since it is no way back either", (choice) => {
  const next = { pass: "announce", nits: "announce", skip: "done", revise: "maker" };
  expect(vetoed(next, choice)).toMatchObject({ said: choice, choice: "revise" });
});

test.each([
  [{ rework: "maker", ship: "announce" }, "rework", "rework"],
  [{ rework: "maker", ship: "announce" }, "ship", "rework"],
  [{ pass: "done", ship: "announce", again: "maker" }, "pass", "again"],
  [{ pass: "done", ship: "announce", again: "maker" }, "ship", "again"],
  [{ pass: "maker", fail: "announce" }, "pass", "pass"],
  [{ ship: "announce", drop: "unresolved" }, "ship", "drop"],
  [{ pass: "done", ship: "announce" }, "pass", undefined],
])("a veto never moves work forward: %j, %s", (next, choice, expected) => {
  expect(vetoed(next, choice).choice).toBe(expected);
});

test("a veto may hand the work to an editor whom nobody judges again", () => {
  expect(vetoed({ pass: "done", fix: "fixer" }, "pass", { fixer: { ask: "maker" } }).choice).toBe("fix");
});
