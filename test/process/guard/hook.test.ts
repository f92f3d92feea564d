import { readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { HOOK_FILE, HOOK_SCRIPT } from "../../../src/guard/hooks.ts";
import { askGuardHook, hooked, writeGuardHook } from "../../support/guard-hook.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG, filesOf } from "../../support/scaffold.ts";

const PUSH = "git push origin HEAD:refs/heads/leak";
const ADVICE = "gh pr create --draft --fill";

function withHook(cache = "cache") {
  const box = sandbox();
  box.env.XDG_CACHE_HOME = box.path(`../${cache}`);
  writeGuardHook(box, box.root);
  return box;
}

const shell = async (box, command) => box.spawn("bash", ["-c", await hooked(box, command)]);

test("init --guard writes the hook, sync keeps it current, and remove takes it away", async () => {
  const box = sandbox();
  box.write(".github/hooks/mine.json", "{}");
  const before = filesOf(box);
  expect((await box.cli(["init"])).stdout).toContain("init --guard");
  expect(box.exists(HOOK_FILE)).toBe(false);
  await box.cli(["init", "--guard"]);
  expect(box.read(CONFIG)).toMatch(/^guard: always$/m);
  expect((await box.cli(["init"])).stdout).not.toContain("init --guard");
  expect((await box.cli(["sync", "--check"])).exitCode).toBe(0);

  const config = box.read(CONFIG);
  box.write(CONFIG, `${config}gh: { allow: [label create] }\n`);
  expect((await box.json(["sync"])).changes).toContainEqual({ path: HOOK_SCRIPT, action: "update" });
  box.write(CONFIG, config.replace(/^guard: always/m, "guard: run"));
  await box.cli(["sync"]);
  expect([box.exists(HOOK_FILE), box.exists(HOOK_SCRIPT)]).toEqual([false, true]);

  box.write(CONFIG, config);
  await box.cli(["sync"]);
  await box.cli(["remove"]);
  expect(filesOf(box)).toEqual(before);
});

test("remove keeps the script for a hook that was edited", async () => {
  const box = sandbox();
  await box.init("--guard");
  box.edit(HOOK_FILE, (text) => text.replace('"type"', '"timeoutSec": 5, "type"'));
  expect((await box.json(["remove"])).notices).toContainEqual({
    kind: "needed",
    path: HOOK_SCRIPT,
    by: HOOK_FILE,
  });
  expect(box.exists(HOOK_SCRIPT)).toBe(true);
});

test("a checkout with CRLF line ends still gets a script that runs", async () => {
  const box = sandbox();
  await box.init("--guard");
  box.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../clone");
  expect(box.read(`../clone/${HOOK_FILE}`)).toContain("\r\n");
  expect(await hooked(box, "true", { cwd: box.path("../clone") })).toMatch(/^export .*; true$/);
});

test.each([
  ["in Copilot's cloud agent", "bash", { COPILOT_AGENT_PROMPT: "Fix it" }],
  ["for the cloud agent's MCP tools", "github-push_files", { GITHUB_COPILOT_GIT_TOKEN: "stand-in" }],
  ["under a launch", "bash", { AGENT_PATTERNS_GUARD: "/a/launch" }],
  ["for another tool, in a program that ignores matchers", "run_task", {}],
])("the hook says nothing %s", async (_, tool, env) => {
  expect(await askGuardHook(withHook(), tool, { command: PUSH }, { env })).toBeUndefined();
});

test("its folder may have any name, is written once, and is written again if it is deleted", async () => {
  const box = withHook(`it's "a" $cache & \\1 | 한글`);
  const folder = `${box.env.XDG_CACHE_HOME}/agent-patterns/guard`;
  const refs = box.remoteRefs();
  const atOnce = await Promise.all([shell(box, PUSH), shell(box, PUSH), shell(box, PUSH)]);
  const names = readdirSync(folder);
  await shell(box, "true");
  expect(readdirSync(folder)).toEqual(names);

  for (const name of names.filter((name) => name !== "repos"))
    rmSync(`${folder}/${name}`, { recursive: true });
  for (const { stderr } of [...atOnce, await shell(box, PUSH)]) expect(stderr).toContain(ADVICE);
  expect(box.remoteRefs()).toBe(refs);
});

test("a remote that is added during the session is guarded from the next command on", async () => {
  const box = withHook();
  await shell(box, "git init -q --bare ../fork.git && git remote add fork ../fork.git");
  expect((await shell(box, "git push fork main")).stderr).toContain(ADVICE);
  expect(box.git("--git-dir=../fork.git", "for-each-ref")).toBe("");
});

test("the person's own BASH_ENV and GIT_CONFIG pairs still apply", async () => {
  const box = withHook();
  box.write("../bash-env", "GREETING=hello\n");
  const pairs = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "user.name", GIT_CONFIG_VALUE_0: "Mine" };
  Object.assign(box.env, pairs, { BASH_ENV: box.path("../bash-env") });
  expect((await shell(box, "bash -c 'echo $GREETING'; git config user.name")).all).toBe("hello\nMine");
});

test.each([["its folder cannot be made", (box) => box.write("../cache", ""), "XDG_CACHE_HOME"]])(
  "a command is denied with the fix when %s",
  async (_, spoil, fix) => {
    const box = withHook();
    spoil(box);
    expect(await askGuardHook(box, "bash", { command: PUSH })).toEqual({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining(fix),
    });
  },
);

test("without its script the hook fails, which makes Copilot refuse the call", async () => {
  const box = withHook();
  rmSync(box.path(HOOK_SCRIPT));
  await expect(askGuardHook(box, "bash", { command: PUSH })).rejects.toThrow("guard.sh: No such file");
});
