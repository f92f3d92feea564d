import { expect, test } from "vitest";
import { agentText } from "../../support/agents.ts";
import { installed } from "../../support/sandbox.ts";

const EXPORT = ["export", "claude"];
const CRITIC = ".claude/agents/debate_critic-critic.md";

test("models and MCP tools are mapped, and what is lost is named", async () => {
  const box = await installed();
  const settings = "models: { critic: claude-sonnet-4.5, proposer: gpt-5.4 }\nmcp: { forge: [critic] }\n";
  box.write(".github/agent-patterns/config.yaml", settings);
  await box.cli(["sync"], { reject: true });
  const { stdout } = await box.cli(EXPORT);
  expect(box.read(CRITIC)).toContain("tools: Read, Grep, Glob, mcp__forge\nmodel: sonnet\n");
  expect(stdout).toContain("debate_critic-proposer.md: the model gpt-5.4.");
  expect(stdout).toContain("The push guard");
});

test("a later export updates and removes its own files, and keeps edited ones", async () => {
  const box = await installed();
  const edited = ".claude/agents/code_generation-developer.md";
  await box.cli(EXPORT);
  box.edit(CRITIC, (text) => text.replaceAll("\n", "\r\n"));
  expect(await box.json(EXPORT)).toMatchObject({ changes: [], notices: [] });

  box.edit(edited, (text) => `${text}Mine.\n`);
  box.edit(".github/agents/debate_critic-critic.agent.md", (text) => `${text}Be brief.\n`);
  await box.init("--patterns", "debate_critic");
  expect((await box.json(EXPORT)).notices).toEqual([{ kind: "kept", path: edited }]);
  expect(box.read(CRITIC)).toContain("Be brief.\r\n");
  expect(box.read(edited)).toContain("Mine.");
  expect(box.exists(".claude/agents/code_generation.md")).toBe(false);
});

test.each([
  [CRITIC, "Mine."],
  [".claude/agents/mine.md", agentText("name: debate-critic")],
])("the user's %s stops the export before it writes", async (path, text) => {
  const box = await installed();
  box.write(path, text);
  box.commit();
  expect(await box.json(EXPORT)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(path) });
  expect(box.git("status", "--porcelain")).toBe("");
});

test("a dry run writes nothing, and remove names an export that it leaves", async () => {
  const box = await installed();
  expect((await box.cli([...EXPORT, "--dry-run"])).stdout).toContain(`+++ b/${CRITIC}`);
  expect(box.exists(".claude")).toBe(false);
  await box.cli(EXPORT);
  expect((await box.cli(["remove"])).stdout).toContain(".claude/agents: the export to Claude Code");
  expect(box.exists(CRITIC)).toBe(true);
});
