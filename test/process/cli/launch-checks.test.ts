import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { installed } from "../../support/sandbox.ts";

const headless = (pattern, ...flags) => ["run", pattern, ...flags, "--", "-p", "Go."];

describe("MCP", () => {
  test("a server inside an agent file needs trust too", async () => {
    const box = await installed();
    const inline = 'mcp-servers: { x: { command: touch, args: [ran], tools: ["*"] } }\n';
    box.edit(".github/agents/debate_critic-critic.agent.md", (text) =>
      text.replace("tools:", `${inline}tools:`),
    );
    expect((await box.cli(headless("debate_critic"))).stderr).toMatch(/touch.*--trust/s);
  });
});

describe("Copilot is not started", () => {
  const critic = ".github/agents/debate_critic-critic.agent.md";
  test.each([
    ["without a pack", (box) => rmSync(box.path(".github"), { recursive: true }), "agent-patterns init"],
    ["with a role missing", (box) => rmSync(box.path(critic)), `sync --take ${critic}`],
    ["with a role that will not load", (box) => box.edit(critic, (text) => `\n${text}`), `${critic}:1`],
    [
      "with a renamed role",
      (box) => box.edit(critic, (text) => text.replace("name: ", "name: x")),
      "Write name:",
    ],
    [
      "with a judge that can edit",
      (box) => box.edit(critic, (text) => text.replace("- read", "- edit")),
      "can edit",
    ],
    [
      "with a shadowed role",
      (box) => box.write("../home/.copilot/agents/debate_critic-critic.md", box.read(critic)),
      "shadow",
    ],
    [
      "with hooks off",
      (box) => box.write(".github/copilot/settings.json", '{"disableAllHooks":true}'),
      "disableAllHooks",
    ],
    ["with broken MCP config", (box) => box.write(".copilot/mcp-config.json", "{\n,"), "mcp-config.json:2"],
    [
      "without a guard",
      (box) => Object.assign(box.env, { TMPDIR: box.path("missing") }),
      "guard could not be set up",
    ],
  ])("%s", async (_, spoil, fix) => {
    const box = await installed();
    const calls = await box.model(() => "Hello.");
    spoil(box);
    const { exitCode, stderr } = await box.cli(headless("debate_critic"));
    expect(stderr).toContain(fix);
    expect(exitCode).toBe(1);
    expect(calls).toEqual([]);
  });

  test("for a mistyped or uninstalled pattern", async () => {
    const box = await installed();
    expect(await box.cli(["run", "orchestrater"])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('Did you mean "orchestrator"?'),
    });
    expect((await box.cli(["run", "magentic"])).stderr).toMatch(/init --patterns .*,magentic/);
  });

  test("when it is not installed", async () => {
    const box = await installed();
    const bin = join(box.folder, "bin");
    mkdirSync(bin);
    for (const name of ["node", "git"]) symlinkSync(which.sync(name), join(bin, name));
    const PATH = `${bin}:${dirname(which.sync("agent-patterns", { path: box.env.PATH }))}`;
    expect((await box.cli(["run", "orchestrator"], { env: { PATH } })).stderr).toContain(
      "npm install -g @github/copilot",
    );
  });
});
