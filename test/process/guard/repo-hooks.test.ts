import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { guardHook } from "../../../src/guard/repo-hook.ts";
import { brokenHooks } from "../../../src/hosts/copilot/broken-hooks.ts";
import { writeText } from "../../../src/platform/files.ts";
import { commandsOfHooks } from "../../../src/runs/trust.ts";
import { installed, scratchFolder } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { choose, team } from "../../support/script.ts";

function repoWith(hooks, file = ".github/hooks/mine.json") {
  const root = `${scratchFolder()}/my repo`;
  writeText(`${root}/${file}`, JSON.stringify({ version: 1, hooks }));
  for (const name of ["check.sh", "my check.sh", "plain.sh"])
    writeText(`${root}/tools/${name}`, "#!/bin/sh\n");
  for (const name of ["check.sh", "my check.sh"]) chmodSync(`${root}/tools/${name}`, 0o755);
  return root;
}

const faultsOf = (entry, event = "preToolUse") => brokenHooks(repoWith({ [event]: [entry] }), process.env);

describe("a hook whose program is missing", () => {
  test.each([
    [{ bash: "no-such-linter --fast" }, "no-such-linter, which was not found"],
    [{ command: "./tools/gone.sh" }, "./tools/gone.sh"],
    [{ bash: "tools/plain.sh" }, "is not executable"],
    [{ bash: "./check.sh" }, "./check.sh"],
    [{ bash: "node tools/gone.mjs --flag", matcher: "bash|edit" }, "tools/gone.mjs"],
    [{ bash: '"$CLAUDE_PROJECT_DIR"/tools/gone.sh' }, "my repo/tools/gone.sh"],
    [{ exec: "no-such-linter", args: ["x"] }, "no-such-linter"],
    [{ exec: "sh", args: ["gone.sh"] }, "gone.sh"],
  ])("is named: %j", (entry, text) => {
    expect(faultsOf(entry)).toEqual([{ deniesTools: true, message: expect.stringContaining(text) }]);
  });

  test("is PowerShell itself, for a hook that has no other command", () => {
    const root = repoWith({ permissionRequest: [{ powershell: "exit 0" }] });
    expect(brokenHooks(root, { PATH: root })).toEqual([
      { deniesTools: true, message: expect.stringContaining("pwsh") },
    ]);
  });

  test("is found in a subfolder, and in Claude Code's settings", () => {
    const grouped = { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: "gone" }] }] };
    for (const file of [".github/hooks/more/mine.json", ".claude/settings.json"]) {
      expect(brokenHooks(repoWith(grouped, file), process.env)).toEqual([
        { deniesTools: true, message: expect.stringContaining(file) },
      ]);
    }
  });

  test("stops no launch unless it would deny a tool that a team needs", () => {
    const harmless = [
      ...faultsOf({ bash: "gone" }, "sessionEnd"),
      ...faultsOf({ bash: "gone", matcher: "web_fetch" }),
    ];
    expect(harmless.map(({ deniesTools }) => deniesTools)).toEqual([false, false]);
  });
});

test.each([
  { bash: "./tools/check.sh", powershell: "./gone.ps1" },
  { bash: "'tools/my check.sh' gone.sh" },
  { bash: "./check.sh", cwd: "tools" },
  { bash: "sh tools/plain.sh" },
  { bash: '"$COPILOT_PROJECT_DIR/tools/check.sh"' },
  { bash: "command -v gone >/dev/null && gone || true" },
  { bash: "gone || true" },
  { bash: "if [ -x gone ]; then gone; fi" },
  { bash: "LEVEL=1 sh -c true" },
  { bash: "exit 0" },
  { bash: "source tools/plain.sh" },
  { bash: "$HOME/bin/check" },
  { bash: "~/bin/check" },
  { bash: "node -e 0" },
  { bash: "check.sh", env: { PATH: "tools" } },
  { type: "prompt", prompt: "Hello" },
  { bash: 5 },
  guardHook(),
])("an honest hook raises no alarm: %j", (entry) => {
  expect(faultsOf(entry)).toEqual([]);
});

test("every hook but our own unedited one is part of the trust question", () => {
  const edited = { ...guardHook(), env: { BASH_ENV: "mine.sh" } };
  const hooks = {
    preToolUse: [guardHook(), edited],
    sessionEnd: [{ type: "http", url: "https://example.invalid" }],
  };
  for (const file of [".github/hooks/agent-patterns.json", ".github/copilot/settings.local.json"]) {
    expect(commandsOfHooks(repoWith(hooks, file))).toEqual([
      { from: `${file} (preToolUse)`, text: expect.stringContaining("mine.sh") },
      { from: `${file} (sessionEnd)`, text: expect.stringContaining("example.invalid") },
    ]);
  }
});

test("the config's setup commands are part of the trust question", async () => {
  const box = await installed();
  box.edit(CONFIG, (text) => `${text}setup: touch prepared\n`);
  const calls = await box.model(team());
  expect((await box.cli(["run", "solo", "Fix it", "--", "--allow-all-tools"])).stderr).toMatch(
    /\(setup\)\s+touch prepared.*--trust/s,
  );
  expect(calls).toEqual([]);
});

test("a team that only reads is not asked about the config's setup, and so its worktree does not get it", async () => {
  const box = await installed();
  box.edit(CONFIG, (text) => `${text}setup: touch "$HOME/prepared"\n`);
  await box.model(team({ synthesizer: [choose("converged")] }));
  const run = await box.json(["run", "debate_critic", "Which?", "--worktree"]);
  expect([run.status, box.exists("../home/prepared")]).toEqual(["passed", false]);
});
