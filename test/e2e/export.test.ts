import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { parseFrontmatter } from "../../src/teams/agents/agent-file.ts";
import { copilotSession } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";

const EXPORT = ["export", "claude"];
const CRITIC = ".claude/agents/debate_critic-critic.md";

test("the teams become subagents that call each other, and Copilot still sees each agent once", async () => {
  const box = sandbox();
  await box.init("--all");
  await box.cli(EXPORT, { reject: true });
  const agents = readdirSync(box.path(".claude/agents")).map((file) =>
    parseFrontmatter(file, box.read(`.claude/agents/${file}`)),
  );
  const names = agents.map(({ data }) => data.name);
  for (const { data, body } of agents) {
    expect(data.name).toMatch(/^[a-z]+(-[a-z]+)*$/);
    expect(Object.keys(data)).toEqual(["name", "description", "tools"]);
    for (const [, role] of body.matchAll(/^\| `([^`]+-[^`]+)`/gm)) expect(names).toContain(role);
  }
  expect(box.read(CRITIC)).toContain("tools: Read, Grep, Glob\n");
  expect(box.read(".claude/agents/orchestrator.md")).toContain("Read, Grep, Glob, Agent, AskUserQuestion");
  expect(box.read(".claude/agents/orchestrator.md")).not.toContain(".github/agents");

  const own = readdirSync(box.path(".github/agents")).map((file) => file.replace(".agent.md", ""));
  expect((await copilotSession(box)).agents.toSorted()).toEqual(own.sort());
});
