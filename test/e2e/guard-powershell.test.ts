// The real PowerShell and git, under the guard as it is laid out on Windows.

import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { copilotCommand } from "../../src/copilot/command.ts";
import { installGuard } from "../../src/guard/guard.ts";
import { guardHook } from "../../src/guard/hooks.ts";
import { serveGitHub } from "../support/github.ts";
import { guardFixture } from "../support/guard-fixture.ts";
import { writeGuardHook } from "../support/guard-hook.ts";
import { sandbox } from "../support/sandbox.ts";
import { imitating, windowsEnv } from "../support/systems.ts";
import { optionalTool } from "../support/tools.ts";

const ADVICE = "gh pr create --draft --fill";
const pwsh = optionalTool("pwsh");
const QUIET = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };

const powerShell = (box, command, more = {}) =>
  box.spawn(pwsh, ["-NoProfile", "-NoLogo", "-Command", command], {
    ...more,
    env: { ...QUIET, ...more.env },
  });
const callOf = (command, toolName = "powershell") =>
  JSON.stringify({ sessionId: "s", toolName, toolArgs: { command, description: "Try it" } });
const commandOf = ({ stdout }, given) => (stdout ? JSON.parse(stdout).modifiedArgs.command : given);

async function underLaunch(box, cwd, command) {
  const outer = windowsEnv(box);
  const { env, folder, dispose } = await imitating("win32", () => installGuard(cwd, outer));
  onTestFinished(dispose);
  copilotCommand({ folder, env: box.env }, [], { hooks: {}, servers: {}, passed: [] });
  const { preToolUse } = JSON.parse(box.read(join(folder, "plugin/hooks.json"))).hooks;
  const { exec, args } = preToolUse.find(({ matcher }) => matcher === "powershell");
  const reply = await box.spawn(exec, args, { cwd, env, input: callOf(command), reject: true });
  return powerShell(box, commandOf(reply, command), { cwd, env });
}

async function underHook(box, cwd, command) {
  writeGuardHook(box, cwd);
  const reply = await powerShell(box, guardHook().powershell, { cwd, input: callOf(command), reject: true });
  return powerShell(box, commandOf(reply), { cwd });
}

const WAYS = [underLaunch, underHook];
const NAMED_WAYS = WAYS.map((way) => [way.name, way]);

describe.skipIf(!pwsh)("in PowerShell", () => {
  test.each([
    ["git push origin feat", WAYS],
    ["git push disk feat", WAYS],
    ["git config alias.up push; git up {{SSH}}/other.git feat", WAYS],
    ["& (Get-Command git -CommandType Application)[0] push --no-verify origin feat", WAYS],
    ["git remote set-url --push origin {{HTTP}}/origin.git; git push origin feat", [underLaunch]],
    ["$env:GIT_CONFIG_COUNT = 0; git push origin feat", WAYS],
    ["git send-pack {{SSH}}/origin.git feat", [underLaunch]],
  ])("%s lands without the guard, and is refused with it", async (line, ways) => {
    const box = sandbox();
    const { work, refs, reset, expand } = await guardFixture(box);
    const before = refs();
    await powerShell(box, expand(line), { cwd: work });
    expect(refs()).not.toBe(before);

    for (const guarded of ways) {
      await reset();
      const { all } = await guarded(box, work, expand(line));
      expect(refs(), guarded.name).toBe(before);
      expect(all, guarded.name).toContain(ADVICE);
    }
  });

  test.each(NAMED_WAYS)("git gets its arguments as they were written: %s", async (_, guarded) => {
    const box = sandbox({ name: "Zoë's ‘작업’" });
    const commit = 'git commit -q --allow-empty -m "고침 & 50%`n`nMore"';
    const { all } = await guarded(box, box.root, `${commit}; git log -1 --format=%s HEAD^ -- . gone.txt`);
    expect([all, box.git("log", "-1", "--format=%B")]).toEqual(["first", "고침 & 50%\n\nMore\n"]);
  });

  test.each(NAMED_WAYS)("gh may read, and may not write: %s", async (_, guarded) => {
    const box = sandbox({ name: "Zoë's ‘작업’" });
    const github = await serveGitHub(box);
    github.addIssue({ title: "A crash" });
    const path = "repos/acme/app/issues/1";
    const { all } = await guarded(
      box,
      box.root,
      `gh api ${path} --jq .title; gh api ${path} -X PATCH -f title=x`,
    );
    expect(all).toMatch(/^A crash\n.*refused/s);
    expect(github.writes()).toEqual([]);
  });

  test("the committed hook denies an MCP tool that writes code, and leaves a launch of ours alone", async () => {
    const box = sandbox();
    writeGuardHook(box, box.root);
    const ask = (input, env) => powerShell(box, guardHook().powershell, { input, env, reject: true });
    const { stdout } = await ask(callOf("", "github-push_files"));
    expect(JSON.parse(stdout).permissionDecision).toBe("deny");
    expect((await ask(callOf("git status"), { AGENT_PATTERNS_GUARD: box.folder })).stdout).toBe("");
  });
});
