import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentText } from "../../support/agents.ts";
import { sandbox } from "../../support/sandbox.ts";

const AGENT = ".github/agents/a.agent.md";
const HOME = ".github/agent-patterns";

test("our own files lint clean, with MCP servers, a new pattern and an export", async () => {
  const box = sandbox();
  await box.init("--all", "--mcp", "playwright,azure,microsoft-learn");
  for (const args of [["new", "mine"], ["sync"], ["export", "claude"]]) await box.cli(args, { reject: true });
  const { findings, checked, exitCode } = await box.json(["lint", "--strict"]);
  expect({ findings, exitCode }).toEqual({ findings: [], exitCode: 0 });
  expect(checked).toBeGreaterThan(80);
});

test.each([
  ["long-body", 5, agentText("", "x".repeat(30_001)), "30,001 characters"],
  ["ignored-key", 3, agentText("user-invokable: false\ntarget: vscode"), 'mean "user-invocable"?), target.'],
  ["dropped-tool", 3, agentText("tools: [runTests, terminal]"), 'runTests, terminal (write "execute")'],
  ["dropped-tool", 3, agentText("tools: Read, Bash(git:*)"), 'Bash(git:*) (write "execute")'],
  ["dropped-tool", 3, agentText("tools: [mcp__forge__open]"), '(write "forge/open")'],
  ["dropped-tool", 3, agentText("tools: [serach, git]"), '(write "search"); git (no such tool'],
  ["dangling-agent", 7, agentText("tools: [agent]", '\n\nCall agent_type: "ghost".'), '"ghost"'],
  ["lead-can-edit", 4, agentText("name: Team Lead\ntools: [agent, edit/editFiles]"), "can edit"],
  ["shadowed-name", 3, agentText("name: explore"), "built-in"],
])("%s is a warning at line %i", async (rule, line, text, words) => {
  const box = sandbox();
  box.write(AGENT, `\uFEFF${text.replaceAll("\n", "\r\n")}`);
  expect(await box.json(["lint"])).toMatchObject({
    exitCode: 0,
    findings: [{ file: AGENT, line, severity: "warning", rule, message: expect.stringContaining(words) }],
  });
});

test("VS Code's agents and handoffs are followed, and its own modes are no dangling names", async () => {
  const box = sandbox();
  box.write(
    AGENT,
    agentText("tools: [agent]\nagents: [Explore]\nhandoffs: [{ agent: agent }, { agent: reserch }]"),
  );
  expect((await box.json(["lint"])).findings).toMatchObject([
    { line: 4, message: "Copilot CLI ignores agents, handoffs." },
    { line: 5, message: 'No agent that loads is named "reserch". Did you mean "research"?' },
  ]);
});

test("--strict fails on a warning, and --quiet hides it", async () => {
  const box = sandbox();
  box.write(AGENT, agentText("target: vscode"));
  expect((await box.cli(["lint", "--strict"])).exitCode).toBe(1);
  expect(await box.cli(["lint", "--quiet"])).toMatchObject({
    exitCode: 0,
    stdout: "Checked 1 file: 0 errors, 1 warning.",
  });
});

test("frontmatter is never run, and its text cannot drive the terminal", async () => {
  const box = sandbox();
  const code = `require("fs").writeFileSync(${JSON.stringify(box.path("ran"))}, "")`;
  box.write(".github/agents/js.md", `---js\n{ description: ${code} }\n---\n`);
  box.write(".github/agents/tag.md", agentText(`x: { toString: !!js/function 'function () { ${code} }' }`));
  box.write(AGENT, agentText('tools: ["\\e[2Jwipe"]'));
  const { exitCode, stdout } = await box.cli(["lint"]);
  expect(exitCode).toBe(1);
  expect(stdout).toContain(".github/agents/js.md:1: error:");
  expect(stdout).toContain("drops wipe");
  expect(box.exists("ran")).toBe(false);
});

test("a generated lead that lost a role and gained a tool is told both", async () => {
  const box = sandbox();
  await box.init();
  const lead = ".github/agents/debate_critic.agent.md";
  rmSync(box.path(".github/agents/debate_critic-critic.agent.md"));
  box.edit(lead, (text) => text.replace("  - read\n", "  - read\n  - edit\n"));
  expect((await box.json(["lint"])).findings).toMatchObject([
    { file: lead, rule: "lead-can-edit" },
    { file: lead, rule: "dangling-agent", message: expect.stringContaining("debate_critic-critic") },
  ]);
});

test("every broken pattern and the config are reported in one go", async () => {
  const box = sandbox();
  await box.init();
  for (const name of ["one", "two"]) await box.cli(["new", name], { reject: true });
  box.edit(`${HOME}/patterns/one/pattern.yaml`, (text) => text.replace("revise: maker", "revise: makr"));
  rmSync(box.path(`${HOME}/patterns/two/checker.md`));
  box.write(`${HOME}/config.yaml`, "version: 1\nlangauge: ko\n");
  box.write(".copilot/mcp-config.json", '{\n  "servers": {}\n}');
  expect((await box.json(["lint"])).findings).toMatchObject([
    { file: ".copilot/mcp-config.json", line: 2, rule: "mcp-dialect", severity: "warning" },
    { file: `${HOME}/config.yaml`, line: 2, rule: "invalid-config" },
    { file: `${HOME}/patterns/one/pattern.yaml`, message: 'Unknown step "makr". Did you mean "maker"?' },
    { file: `${HOME}/patterns/two/pattern.yaml`, message: expect.stringContaining("has no prompt") },
  ]);
});

test("a path narrows the report, but the rest of the repo still counts", async () => {
  const box = sandbox();
  box.write(AGENT, agentText("tools: [agent]", 'Call agent_type: "b".'));
  box.write(".github/agents/b.md", agentText("target: vscode"));
  const result = await box.json(["lint", "a.agent.md"], { cwd: box.path(".github/agents") });
  expect(result).toMatchObject({ checked: 1, findings: [] });
  expect(await box.json(["lint", "missing.md"])).toMatchObject({ exitCode: 2, error: { code: "usage" } });
});

test("any folder of agents can be checked, outside a repo and with a link to itself", async () => {
  const box = sandbox();
  const folder = join(box.folder, "downloads");
  mkdirSync(folder);
  symlinkSync(folder, join(folder, "loop"));
  for (const file of ["a.md", "b.md"]) box.write(join(folder, file), agentText("name: same"));
  expect(await box.json(["lint", "downloads"], { cwd: box.folder })).toMatchObject({
    checked: 2,
    findings: [{ file: "downloads/b.md", rule: "duplicate-name" }],
  });
});

test("tools prints the catalogue", async () => {
  const box = sandbox();
  expect((await box.cli(["tools"])).stdout).toMatch(/^execute:.*\n.*bash.*\n.*Windows.*powershell/m);
  const { groups } = await box.json(["tools"]);
  expect(groups).toContainEqual(expect.objectContaining({ name: "search", claude: ["Grep", "Glob"] }));
});
