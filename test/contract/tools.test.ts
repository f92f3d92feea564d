import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { grantsChange, isDropped, TOOL_GROUPS, VS_CODE_ONLY_TOOLS } from "../../src/teams/agents/tools.ts";
import { agentText, copilotSession } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";
import { terminal } from "../support/terminal.ts";

const GROUPS = TOOL_GROUPS.filter((group) => group.offline);

/** For each spelling, the tools that Copilot offers an agent which lists only that. */
async function offered(spellings) {
  const box = sandbox();
  const args = [resolve("test/support/mcp-server.mjs"), join(box.folder, "mcp.log"), "one", "two"];
  for (const [index, tool] of spellings.entries()) {
    box.write(`.github/agents/a${index}.md`, agentText(`tools: ${JSON.stringify([tool])}`));
  }
  const config = JSON.stringify({ mcpServers: { forge: { command: "node", args } } });
  const session = await copilotSession(box, "--additional-mcp-config", config);
  const tools = new Map();
  for (const [index, tool] of spellings.entries()) {
    // Every agent gets sql.
    tools.set(tool, (await session.callOf(`a${index}`)).tools.filter((name) => name !== "sql").sort());
  }
  return tools;
}

test("a group's name grants all of its tools, and each tool and alias some of them", async () => {
  const parts = ({ tools, aliases }) => [
    ...tools,
    ...aliases,
    ...aliases.map((alias) => alias.toUpperCase()),
  ];
  const tools = await offered(GROUPS.flatMap((group) => [group.name, ...parts(group)]));
  for (const group of GROUPS) {
    expect(tools.get(group.name)).toEqual(group.tools.toSorted());
    for (const spelling of parts(group)) {
      expect.soft(tools.get(spelling), spelling).not.toEqual([]);
      expect.soft(group.tools, spelling).toEqual(expect.arrayContaining(tools.get(spelling)));
    }
  }
});

test("we call a spelling dropped, or able to change things, just when it is", async () => {
  const tools = await offered([
    ...GROUPS.flatMap((group) => group.dropped),
    ...VS_CODE_ONLY_TOOLS,
    ...["*", "Bash(git:*)", " read ", "read, edit", "read/problems", "execute/runTests", "execute/bash"],
    ...[
      "edit/editFiles",
      "edit/createDirectory",
      "execute/runInTerminal",
      "read/readFile",
      "agent/runSubagent",
    ],
    ...["search/codebase", "search/usages", "any/editFiles", "any/runInTerminal"],
    ...["forge", "forge/*", "FORGE/one", "forge-one", "one", "mcp__forge__one"],
  ]);
  for (const [spelling, names] of tools) {
    expect.soft(isDropped(spelling, ["forge"]), spelling).toBe(names.length === 0);
    const changes = names.some((name) => ["bash", "edit", "create"].includes(name));
    expect.soft(grantsChange([spelling]), spelling).toBe(changes);
  }
});

test.each([
  ["ask_user", true],
  ["AskUserQuestion, vscode/askQuestions", false],
])("in a terminal, %s lets an agent ask the person: %s", async (spellings, asks) => {
  const box = sandbox();
  await box.init("--patterns", "debate_critic");
  box.write(".github/agents/debate_critic.agent.md", agentText(`tools: ${spellings}`));
  box.trustFolder();
  const calls = await box.model(() => "All done.");
  // Closing the terminal ends the run, which clears its folder once Copilot has gone.
  const running = () => readdirSync(box.env.TMPDIR).some((name) => name.startsWith("agent-patterns-"));
  box.onDispose(() => vi.waitUntil(() => !running(), { timeout: 90_000 }));
  const screen = terminal(box, ["run", "debate_critic", "--", "-i", "Go."]);

  await screen.waitFor("All done.");
  expect(calls[0].tools.includes("ask_user")).toBe(asks);
  for (const tool of spellings.split(", ")) expect(isDropped(tool, [])).toBe(!asks);
});
