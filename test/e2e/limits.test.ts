import { describe, expect, test } from "vitest";
import { hang } from "../support/runs.ts";
import { sandbox } from "../support/sandbox.ts";
import { choose, delegate, delegation, team, tool, withBlock } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const PROPOSER = "debate_critic-proposer";
const [propose, synthesize, scribe] = [PROPOSER, "debate_critic-synthesizer", "team-scribe"].map((agent) =>
  delegate(agent),
);
const inBackground = (agent) => delegate(agent, { mode: "background" });
const agentIdIn = (call) => /agent_id: ([\w-]+)/.exec(JSON.stringify(call.messages))[1];
const readReply = (call) => tool("read_agent", { agent_id: agentIdIn(call), wait: true });

/** A lead that makes these moves in order, whatever it is told, and then only says that it is done. */
async function leading(pattern, moves, roles = {}, prepare = (box) => box.init()) {
  const box = sandbox();
  await prepare(box);
  const members = team(roles);
  const left = [...moves];
  const calls = await box.model((call) => {
    if (call.agent !== pattern) return members(call);
    const move = left.shift() ?? "Done.";
    return typeof move === "function" ? move(call) : move;
  });
  const told = (text) =>
    calls.findLast(({ agent }) => agent === pattern).messages.filter(({ content }) => content.includes(text));
  return {
    box,
    told,
    turnsOf: (role) => calls.filter(({ agent }) => agent?.endsWith(role)).length,
    refusals: () => told("has had all the turns").map(({ content }) => content),
    reminders: () => told("has not had its turn").length,
    run: () => box.cli(["run", pattern, "--yolo", "--", "-p", "Go."], { reject: true }),
  };
}

describe("a role called past its max", () => {
  test.each(["debate_critic", "orchestrator"])("is denied under %s, with what to do", async (pattern) => {
    const lead = await leading(pattern, [propose, propose, propose, propose, scribe]);
    await lead.run();
    expect(lead.turnsOf("proposer")).toBe(3);
    expect(lead.refusals()).toEqual([expect.stringMatching(/\(3\).*unresolved.*team-scribe/)]);
    expect(lead.reminders()).toBe(0);
  });

  test("is denied in parallel calls", async () => {
    const lead = await leading("debate_critic", [{ calls: Array(6).fill(delegation(PROPOSER)) }, scribe]);
    await lead.run();
    expect(lead.turnsOf("proposer")).toBe(3);
    expect(lead.refusals()).toHaveLength(3);
  });

  test("is denied through write_agent, however it is addressed", async () => {
    const write = (to) => (call) => tool("write_agent", { message: "Again.", ...to(agentIdIn(call)) });
    const writes = [(id) => ({ agent_id: id }), (id) => ({ agent_ids: [id] }), () => ({ scope: "children" })];
    const [first, second, third] = writes.map(write);
    const moves = [inBackground(PROPOSER), readReply, third, readReply, second, readReply];
    const lead = await leading("debate_critic", [...moves, first, second, third, scribe]);
    await lead.run();
    expect(lead.turnsOf("proposer")).toBe(3);
    expect(lead.refusals()).toHaveLength(3);
  });

  test("is denied however its name is spelled", async () => {
    const spellings = [PROPOSER.toUpperCase(), ` ${PROPOSER} `, `${PROPOSER}.agent.md`, `${PROPOSER}.agent`];
    const again = { calls: spellings.map((name) => delegation(name)) };
    const lead = await leading("debate_critic", [propose, propose, propose, again, scribe]);
    await lead.run();
    expect(lead.turnsOf("proposer")).toBe(3);
  });

  test("is denied through a built-in agent", async () => {
    const roles = { undefined: [[propose, "I asked."]] };
    const moves = [propose, propose, propose, delegate("general-purpose"), scribe];
    const lead = await leading("debate_critic", moves, roles);
    await lead.run();
    expect(lead.told("I asked.")).toHaveLength(1);
    expect(lead.turnsOf("proposer")).toBe(3);
  });

  test("follows the config's limit", async () => {
    const lead = await leading("debate_critic", [propose, propose, scribe], {}, async (box) => {
      box.write(".github/agent-patterns/config.yaml", "limits: { debate_critic: 1 }\n");
      await box.init();
    });
    await lead.run();
    expect(lead.turnsOf("proposer")).toBe(1);
  });
});

test.each([
  [[], 0],
  // For the call, and for the ends of the Scribe's turn and the lead's.
  [[delegate("team-scribe")], 3],
])("no hook starts for a tool call that is no delegation (%#)", async (delegations, starts) => {
  const look = tool("glob", { pattern: "*.md" });
  const lead = await leading("debate_critic", [...delegations, look, look, look]);
  const { box } = lead;
  const log = JSON.stringify(box.path("../started"));
  box.write("../log.cjs", `require("node:fs").appendFileSync(${log}, process.argv[1] + "\\n");`);
  box.env.NODE_OPTIONS = `--require ${box.path("../log.cjs")}`;
  await lead.run();
  expect(lead.told("README.md").length).toBeGreaterThanOrEqual(3);
  expect(box.read("../started").match(/dist\/hook\.js/g) ?? []).toHaveLength(starts);
});

describe("the Scribe", () => {
  const converged = { synthesizer: [choose("converged")] };

  test.each([
    ["the team has converged", [propose, synthesize, "Use Postgres."], converged],
    ["the lead closes with an offer", [propose, synthesize, "Use Postgres. Shall I set it up?"], converged],
    ["the lead gives up halfway", [propose, "Use Postgres."], {}],
    ["a limit has ended the work", [propose, propose, propose, propose, "What now?"], {}],
    ["a background agent's reply has been read", [inBackground(PROPOSER), readReply], {}],
  ])("is asked for once when %s", async (_, moves, roles) => {
    const lead = await leading("debate_critic", moves, roles);
    await lead.run();
    expect(lead.reminders()).toBe(1);
  });

  test.each([
    ["nothing was delegated", ["Hello."], {}],
    ["the lead asks a question", [propose, "Which matters more?\n\n1. Cost\n2. Speed"], {}],
    [
      "a role is blocked",
      [propose, "Name the budget."],
      { proposer: [withBlock("No.", { blocked: "budget" })] },
    ],
  ])("is not asked for when %s", async (_, moves, roles) => {
    const lead = await leading("debate_critic", moves, roles);
    await lead.run();
    expect(lead.reminders()).toBe(0);
  });

  test("is not asked for while the lead waits for a background agent, and the counts last", async () => {
    const moves = [propose, propose, inBackground(PROPOSER), "Waiting.", propose, scribe];
    const lead = await leading("debate_critic", moves);
    await lead.run();
    expect(lead.told("<system_notification>\nAgent")).toHaveLength(1);
    expect(lead.reminders()).toBe(0);
    expect(lead.turnsOf("proposer")).toBe(3);
  });
});

test("in a terminal, counts outlast the person's answer and start afresh with the next work", async () => {
  const lead = await leading("debate_critic", [
    ...[propose, propose, "Which matters more?"],
    ...[propose, propose, scribe, "The first is unresolved."],
    ...[propose, propose, propose, scribe, "The second is settled."],
  ]);
  const { box } = lead;
  box.trustFolder();
  const screen = terminal(box, ["run", "debate_critic", "--yolo"]);

  await screen.waitFor(/debate_critic/);
  await screen.type("Postgres or SQLite");
  await screen.waitFor("Which matters more?");
  await screen.type("Cost");
  await screen.waitFor("The first is unresolved.");
  expect(lead.turnsOf("proposer")).toBe(3);
  await screen.type("Tabs or spaces");
  await screen.waitFor("The second is settled.");
  expect(lead.turnsOf("proposer")).toBe(6);
  expect(lead.reminders()).toBe(0);
  await screen.leave();
  await screen.waitFor("[exit 0]");
});

test("in a terminal, counts start afresh after the person breaks the work off", async () => {
  const { reached, reply } = hang();
  const moves = [propose, propose, propose, reply, propose, scribe, "The second is settled."];
  const lead = await leading("debate_critic", moves);
  const { box } = lead;
  box.trustFolder();
  const screen = terminal(box, ["run", "debate_critic", "--yolo"]);
  await screen.waitFor(/debate_critic/);
  await screen.type("Postgres or SQLite");
  await reached;
  // It takes two presses in quick succession. One more would join the next letter, as Alt does.
  const cancel = () => {
    const isCancelled = /cancell?ed|aborted/i.test(screen.screen());
    if (!isCancelled) screen.press("Escape");
    return isCancelled;
  };
  await expect.poll(cancel, { interval: 400 }).toBe(true);

  await screen.type("Tabs or spaces");
  await screen.waitFor("The second is settled.");
  expect([lead.turnsOf("proposer"), lead.refusals()]).toEqual([4, []]);
  await screen.leave();
  await screen.waitFor("[exit 0]");
});
