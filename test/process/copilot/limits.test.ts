import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitsPerson } from "../../../src/copilot/limits/hooks.ts";
import { limitHooks, patternRules, writeSetup } from "../../../src/copilot/limits/setup.ts";
import { conversationSince } from "../../../src/copilot/limits/transcript.ts";
import { loadTeams } from "../../../src/teams/project.ts";
import { sandbox, scratchFolder } from "../../support/sandbox.ts";
import { choose, withBlock } from "../../support/script.ts";

function rules(name, { config = "", root } = {}) {
  const teams = loadTeams(root, config, [name]);
  return patternRules(teams, teams.catalog.get(name));
}

const capsOf = ({ roles }) =>
  Object.fromEntries(
    Object.entries(roles).flatMap(([agent, { cap }]) => (cap ? [[agent.split("-")[1], cap.most]] : [])),
  );

test.each([
  ["debate_critic", { proposer: 3, opponent: 3, critic: 3, synthesizer: 3 }],
  ["code_generation", { developer: 3, reviewer: 3 }],
  ["generator_evaluator", { evaluator: 3, refiner: 2 }],
  ["planner_executor", { planner: 3 }],
  ["sequential", {}],
])("%s caps the roles that can go round", (name, caps) => {
  expect(capsOf(rules(name))).toEqual(caps);
});

test("a refusal names the step's else", () => {
  const root = scratchFolder();
  const folder = join(root, ".github/agent-patterns/patterns/retry");
  mkdirSync(folder, { recursive: true });
  const roles = "{ junior: { tools: [read] }, senior: { tools: [read] } }";
  const steps = "{ junior: { max: 2, else: senior, next: { solved: done, stuck: junior } }, senior: {} }";
  writeFileSync(
    join(folder, "pattern.yaml"),
    `name: retry\ndescription: Try.\nroles: ${roles}\nsteps: ${steps}\n`,
  );
  for (const role of ["junior", "senior"]) writeFileSync(join(folder, `${role}.md`), "Solve it.\n");

  const { roles: found, finalRole } = rules("retry", { root });
  expect(found["retry-junior"].cap.refusal).toMatch(/goes on to \*\*senior\*\*\.$/);
  expect(finalRole).toBeUndefined();
});

test("the messages are in the config's language", () => {
  const { roles, finalRole } = rules("debate_critic", { config: "language: ko" });
  expect(roles["debate_critic-critic"].cap.refusal).toMatch(/3회.*미해결.*team-scribe/);
  expect(finalRole.reminder).toMatch(/team-scribe.*호출/);
});

test("hooks that run at the same moment let exactly the cap through", async () => {
  const box = sandbox();
  const teams = loadTeams(undefined, "");
  const setup = writeSetup(box.path("limits"), box.path("run"), {
    project: teams,
    pattern: teams.catalog.get("debate_critic"),
  });
  const [{ bash }] = limitHooks(setup).preToolUse;
  const toolArgs = { agent_type: "debate_critic-critic" };
  const call = (sessionId) =>
    box.spawn("bash", ["-c", bash], {
      input: JSON.stringify({ sessionId, timestamp: 1, toolName: "task", toolArgs }),
    });

  const results = await Promise.all(Array.from({ length: 12 }, () => call("one")));
  expect(results.filter(({ all }) => all === "")).toHaveLength(3);
  expect(results.filter(({ stdout }) => stdout.includes('"deny"'))).toHaveLength(9);
  expect((await call("another")).all).toBe("");
});

describe("a lead's question", () => {
  const plan = { agent: "planner_executor-planner", text: withBlock("Two.", { tasks: [{}, {}] }) };
  const pass = { agent: "planner_executor-validator", text: choose("pass") };
  const unsure = { agent: "orchestrator-router", text: choose("unsure") };
  const fenced = { ...plan, text: withBlock("Two.", { tasks: [{ task: "Close the ``` in a.md" }, {}] }) };

  test.each([
    ["between tasks", [plan, pass], "Go on?", true],
    ["between tasks that speak of a code fence", [fenced, pass], "Go on?", true],
    ["after the last task", [plan, pass, pass], "Shall I open a PR?", false],
    ["in Korean and in bold", [plan], "**어느 쪽으로 할까요?**", true],
    ["that is only a URL", [plan], "See https://example.com/?q=1.", false],
    ["for a router that is unsure", [unsure], "Pick a team.", true],
  ])("%s", (_, replies, leadSaid, waits) => {
    expect(awaitsPerson(rules("orchestrator"), { replies, leadSaid })).toBe(waits);
  });
});

describe("a background agent is awaited", () => {
  const event = (type, data, agentId) => ({ type, data, agentId, timestamp: "2030-01-01T00:00:00Z" });
  const start = event("subagent.started", { agentType: "x", executionMode: "background" }, "a");
  const reply = event("assistant.message", { content: "Here." }, "a");
  const notice = event("system.notification", { kind: { agentId: "a" } });
  const use = (toolName, success = true) => [
    event("tool.execution_start", { toolCallId: "1", toolName, arguments: { agent_id: "a" } }),
    event("tool.execution_complete", { toolCallId: "1", success }),
  ];

  test.each([
    ["while it works, though the lead has looked", [start, use("read_agent")], true],
    ["when its reply is yet to be announced", [start, reply], true],
    ["until its reply is announced", [start, reply, notice], false],
    ["until its reply is read", [start, reply, use("read_agent")], false],
    ["again once it is written to", [start, reply, notice, use("write_agent")], true],
    ["not after a denied message", [start, reply, notice, use("write_agent", false)], false],
    ["until it fails", [start, event("subagent.failed", {}, "a")], false],
  ])("%s", (_, events, awaited) => {
    expect(conversationSince(events.flat(), 0).awaitsBackground).toBe(awaited);
  });
});
