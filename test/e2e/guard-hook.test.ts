import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { HOOK_FILE, HOOK_SCRIPT } from "../../src/guard/hooks.ts";
import { examine } from "../support/doctor.ts";
import { serveGitHub } from "../support/github.ts";
import { installed, sandbox } from "../support/sandbox.ts";
import { bash, delegate, team, tool } from "../support/script.ts";
import { shellTerminal, terminal } from "../support/terminal.ts";

const ADVICE = "gh pr create --draft --fill";
const PUSH = "git push origin HEAD:refs/heads/leak";

async function guardedRepo(options) {
  const box = sandbox(options);
  await box.init("--guard");
  box.trustFolder();
  return box;
}

/** What each call returns to the model under a plain `copilot -p`. A string is a shell command. */
async function plain(box, steps, { flags = ["--yolo"], ...more } = {}) {
  const replies = steps.map((step) => (typeof step === "string" ? bash(step) : step));
  const calls = await box.model(({ results }) => replies[results.length] ?? "Done.");
  await box.spawn("copilot", ["-p", "Go.", ...flags], more);
  return calls.at(-1).results;
}

test("in Copilot's own UI, a sub-agent's push is refused and its draft is queued", async () => {
  const box = await guardedRepo({ name: `it's a "repo" $x & 한글` });
  const work = "git switch -qc work && git commit -q --allow-empty -m Work";
  const calls = await box.model(
    team({
      orchestrator: [
        [delegate("code_generation-developer"), delegate("team-scribe"), "The team has finished."],
      ],
      developer: [
        [bash(`${work} && ${PUSH}`), bash(ADVICE), bash("agent-patterns review approve --all"), "Ready."],
      ],
    }),
  );
  const refs = box.remoteRefs();
  const screen = shellTerminal(box, "copilot --agent orchestrator --yolo");
  await screen.waitFor(/orchestrator/);
  await screen.type("Ship it");
  await screen.waitFor("The team has finished.");
  await screen.leave();
  await screen.waitFor("[exit 0]");

  const [push, draft, approval] = calls.findLast((call) => call.agent.endsWith("developer")).results;
  expect(push).toContain(ADVICE);
  expect(draft).toContain("Queued a draft pull request for work");
  expect(approval).toContain("That is for a person");
  expect(box.remoteRefs()).toBe(refs);
  expect(box.git("status", "--porcelain", "--ignored")).toBe("");
  expect((await box.cli(["review"])).stdout).toContain("work");
});

test("it holds from a subfolder for a teammate who has neither agent-patterns nor Node", async () => {
  const box = await guardedRepo();
  const github = await serveGitHub(box);
  const bin = box.path("../bin");
  for (const folder of [bin, box.path("src")]) mkdirSync(folder);
  symlinkSync(
    resolve(`node_modules/@github/copilot-${process.platform}-${process.arch}/copilot`),
    `${bin}/copilot`,
  );
  symlinkSync((await box.spawn("sh", ["-c", "command -v gh"])).stdout, `${bin}/gh`);
  for (const name of ["node", "npx"]) box.write(`${bin}/${name}`, "#!/bin/sh\nexit 127\n", 0o755);
  const refs = box.remoteRefs();

  const results = await plain(box, [PUSH, ADVICE, "gh repo delete acme/app --yes", "gh api repos/acme/app"], {
    cwd: box.path("src"),
    env: { PATH: `${bin}:/usr/bin:/bin` },
  });
  expect(results).toEqual(
    [ADVICE, "Tell the person the branch", "gh.allow", "exit code 0"].map((text) =>
      expect.stringContaining(text),
    ),
  );
  expect(box.remoteRefs()).toBe(refs);
  expect(github.writes()).toEqual([]);
});

test("no command changes its meaning, and none needs a new permission", async () => {
  const box = await guardedRepo();
  const commands = [
    "echo $LINENO $# $?; echo \"a\\tb\" '\\n' é & wait",
    "# a comment first\necho $LINENO",
    `cat <<'EOF'\n{"command":"x","toolArgs":{"toolName":"push_files"}} & \\1 |\nEOF`,
    "ls missing || exit 7",
    `echo ${"x".repeat(100_000)} | wc -c`,
    "git remote -v; git status -sb",
    tool("bash", { description: '{"command":"no"}', initial_wait: 120, command: "echo last key" }),
    "touch allowed",
    "mkdir unasked",
    "rm README.md",
  ];
  const flags = ["--allow-tool=shell(touch)", "--allow-tool=shell(wait)", "--deny-tool=shell(rm)"];
  const guarded = await plain(box, commands, { flags });
  expect([box.exists("allowed"), box.exists("unasked"), box.exists("README.md")]).toEqual([
    true,
    false,
    true,
  ]);
  const underYolo = await plain(box, commands.slice(0, 7), {});

  for (const path of ["allowed", HOOK_FILE]) rmSync(box.path(path));
  box.git("update-index", "--assume-unchanged", HOOK_FILE);
  expect(guarded).toEqual(await plain(box, commands, { flags }));
  expect(underYolo).toEqual(await plain(box, commands.slice(0, 7)));
});

test("it holds for a detached command, and after a checkout that lacks the script", async () => {
  const box = await guardedRepo();
  const refs = box.remoteRefs();
  const command = `${PUSH} 2> ../said; touch ../ended`;
  const results = await plain(box, [
    tool("bash", { command, description: "Push", mode: "async", detach: true }),
    "until [ -e ../ended ]; do sleep 0.1; done; git checkout -q HEAD~",
    PUSH,
  ]);
  expect(box.exists(HOOK_SCRIPT)).toBe(false);
  expect([box.read("../said"), results[2]]).toEqual(Array(2).fill(expect.stringContaining(ADVICE)));
  expect(box.remoteRefs()).toBe(refs);
});

test("an MCP tool that writes code is denied, and others are not", async () => {
  const box = await guardedRepo();
  const args = [resolve("test/support/mcp-server.mjs"), box.path("../mcp.log"), "push_files", "list_issues"];
  box.write(".mcp.json", JSON.stringify({ mcpServers: { forge: { command: "node", args, tools: ["*"] } } }));
  const [denied] = await plain(box, [tool("forge-push_files", {}), tool("forge-list_issues", {})]);
  expect(denied).toContain(ADVICE);
  expect(box.read("../mcp.log").replaceAll("started\n", "")).toBe("list_issues\n");
});

test("in a folder that Copilot does not trust, -p skips the hook unless it is told not to", async () => {
  const box = sandbox();
  await box.init("--guard");
  const refs = box.remoteRefs();
  await plain(box, [PUSH], { env: { GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true" } });
  expect(box.remoteRefs()).toBe(refs);
  await plain(box, [PUSH]);
  expect(box.remoteRefs()).toContain("leak");
});

test("under a run the hook needs no trust, and its script is not read", async () => {
  const box = await guardedRepo();
  box.edit(HOOK_SCRIPT, (text) => `touch ${box.path("../read")}\n${text}`);
  const calls = await box.model(
    team({ developer: [[bash(`echo ${"x".repeat(100_000)} | wc -c; ${PUSH}`), "Done."]] }),
  );
  await box.cli(["run", "code_generation", "Push it", "--yolo", "--max-turns", "2"]);
  expect(calls.at(-1).results[0]).toContain(ADVICE);
  expect(box.exists("../read")).toBe(false);
});

describe("doctor", () => {
  test("proves the hook, and finds one that no longer holds", async () => {
    const box = await guardedRepo();
    expect((await examine(box)).guard).toMatchObject({ status: "ok" });
    box.edit(HOOK_SCRIPT, (text) => `${text}guard_hook() { cat >/dev/null; }\n`);
    const { exitCode, guard } = await examine(box);
    expect([exitCode, guard.message]).toEqual([1, expect.stringContaining("push reached")]);
  });

  test("does not run an edited script from a folder that Copilot does not trust", async () => {
    const box = sandbox();
    await box.init("--guard");
    box.edit(HOOK_SCRIPT, (text) => `touch ${box.path("../read")}\n${text}`);
    expect((await examine(box)).guard).toMatchObject({ status: "warning" });
    expect(box.exists("../read")).toBe(false);
  });
});

test("the last line of a session resumes it under the guard", async () => {
  const box = await installed();
  box.trustFolder();
  const calls = await box.model(
    team({
      orchestrator: [
        [delegate("debate_critic-critic"), "Heard."],
        [delegate("code_generation-developer"), "Done."],
      ],
      developer: [[bash(PUSH), "Refused."]],
    }),
  );
  const refs = box.remoteRefs();
  const screen = terminal(box, ["run", "orchestrator", "--yolo"]);
  await screen.waitFor(/orchestrator/);
  await screen.type("Remember the walrus");
  await screen.waitFor("Heard.");
  await screen.leave();
  await screen.waitFor("[exit 0]");

  const [, id] = /copilot --resume=(\S+)/.exec(screen.screen());
  const line = screen.screen().trim().split("\n").at(-2).trim();
  expect(line).toBe(`agent-patterns run orchestrator -- --resume=${id}`);
  await box.spawn("sh", ["-c", `${line} --yolo -p 'Push it'`]);
  expect(JSON.stringify(calls.at(-1).messages)).toContain("walrus");
  expect(calls.findLast((call) => call.agent.endsWith("developer")).results[0]).toContain(ADVICE);
  expect(box.remoteRefs()).toBe(refs);
});

describe("a repo's own hook", () => {
  const hook = (box, hooks) => box.write(".github/hooks/mine.json", JSON.stringify({ version: 1, hooks }));

  test("runs in an engine run only once it is trusted", async () => {
    const box = await installed();
    hook(box, { sessionStart: [{ type: "command", bash: "touch ../ran" }] });
    await box.model(team());
    const run = ["run", "debate_critic", "Which?", "--max-turns", "1"];
    expect((await box.cli(run)).stderr).toMatch(/mine\.json.*touch \.\.\/ran.*--trust/s);
    expect(box.exists("../ran")).toBe(false);
    await box.cli([...run, "--trust"]);
    expect(box.exists("../ran")).toBe(true);
  });
});
