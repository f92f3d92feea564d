import { readdirSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { boxWithTeam, examine, REVIEWER, SIGNED_IN, standIn } from "../support/doctor.ts";
import { serveGitHub } from "../support/github.ts";
import { plainProject } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { agentFile, CONFIG, filesOf, MCP, sync } from "../support/scaffold.ts";
import { terminal } from "../support/terminal.ts";

const COPILOT = resolve("node_modules/.bin/copilot");
test("a sound set-up is proved, and nothing of the repo's or the person's is started, called or changed", async () => {
  const box = boxWithTeam();
  const touch = { command: "touch", args: [box.path("../started")], tools: ["*"] };
  const servers = JSON.stringify({ mcpServers: { mine: touch } });
  const hooks = { sessionStart: [{ type: "command", bash: `touch ${touch.args[0]}` }] };
  for (const file of [MCP, ".mcp.json", "../home/.copilot/mcp-config.json"]) box.write(file, servers);
  box.write(".github/hooks/mine.json", JSON.stringify({ version: 1, hooks }));
  box.write("../home/hooks/pre-commit", `#!/bin/sh\ntouch ${touch.args[0]}\n`, 0o755);
  box.git("config", "--global", "core.hooksPath", box.path("../home/hooks"));
  box.edit(CONFIG, (text) => `${text}verify: touch ${touch.args[0]}\nmcp: { mine: [developer] }\n`);
  sync(box);
  box.edit(REVIEWER, (text) =>
    text.replace("---\n", `---\nmcp-servers: ${JSON.stringify({ own: touch })}\n`),
  );
  box.write("../home/.config/agent-patterns/config.yaml", "model: gpt-5.4\n");
  const paidCalls = await box.model(() => "This would cost credits.");
  const before = [filesOf(box), box.remoteRefs(), box.read(".git/config")];

  const env = { COPILOT_ALLOW_ALL: "true", GIT_DIR: box.path(".git"), COPILOT_PROVIDER_TYPE: "anthropic" };
  const found = await examine(box, { env });

  expect(found).toMatchObject({
    exitCode: 0,
    ok: true,
    realModel: false,
    errors: [],
    warnings: [],
    skipped: [],
  });
  expect(found.stderr).toContain("No real model takes part");
  expect(found.agents.message).toContain("all 5");
  expect(found.judges.message).toContain("3 read-only roles");
  expect(found.record.message).toContain("4 turns");
  expect(box.exists("../started")).toBe(false);
  expect(paidCalls).toEqual([]);
  expect([filesOf(box), box.remoteRefs(), box.read(".git/config")]).toEqual(before);
  expect(readdirSync(box.env.TMPDIR).filter((name) => /^(agent-patterns|ap-)/.test(name))).toEqual([]);
});

test("warnings do not fail it, and the user's own pattern runs none of its commands", async () => {
  const box = boxWithTeam([]);
  const folder = ".github/agent-patterns/patterns/code_generation";
  const steps = `{ mark: { run: touch ${box.path("../started")} }, judge: {} }`;
  box.write(
    `${folder}/pattern.yaml`,
    `name: code_generation\ndescription: Mine.\nroles: { judge: { tools: [read] } }\nsteps: ${steps}\n`,
  );
  box.write(`${folder}/judge.md`, "Judge.");
  sync(box);
  box.write(`${folder}/judge.md`, "Judge well.");
  box.write(MCP, '{ "mcpServers": { "mine": { "command": "not-installed" } } }');
  standIn(box, "gh", `[ "$1" = --version ] && ${SIGNED_IN}`);

  const found = await examine(box);
  expect(found).toMatchObject({
    exitCode: 0,
    errors: [],
    skipped: [],
    warnings: ["sign-in", "gh", "pack", "verify", "mcp"],
  });
  expect([found["sign-in"], found.gh, found.pack].map(({ fix }) => fix)).toEqual([
    "Run `copilot login`.",
    "Run `gh auth login`.",
    "Run `agent-patterns sync`.",
  ]);
  expect(box.exists("../started")).toBe(false);
});

test("Copilot's own sandbox setting is named", async () => {
  const box = boxWithTeam();
  box.write("../home/.copilot/settings.json", '{ "sandbox": { "enabled": true } }');
  box.edit(CONFIG, (text) => `${text}verify: "true"\n`);
  expect(await examine(box)).toMatchObject({ errors: [], warnings: ["settings"] });
});

test("the real gh's sign-in is found, and its token is not shown", async () => {
  const box = sandbox();
  await serveGitHub(box);
  const found = await examine(box);
  expect(found).toMatchObject({ errors: [], warnings: ["verify"], gh: { status: "ok" } });
  expect(JSON.stringify(found)).not.toContain(box.env.GH_TOKEN);
});

describe("a proof fails behind a wrapper of the real Copilot that", () => {
  const realGit = dirname(which.sync("git"));
  const LEAD = '"--agent code_generation"*';
  const LAUNCH_OF = { agents: '"--agent ?"*', judges: LEAD, push: LEAD, record: "--acp*" };

  test.each([
    ["hides a lead", `rm -f ${agentFile("code_generation")}`, "agents", "code_generation.agent.md"],
    [
      "ignores tools",
      `[ "$2" = code_generation ] && sed -i.old 's/- read/- edit/' ${REVIEWER}`,
      "judges",
      "reviewer wrote a file",
    ],
    [
      "clears the environment",
      `unset GIT_CONFIG_COUNT GIT_EXEC_PATH; PATH=${realGit}:$PATH`,
      "push",
      "A push reached",
    ],
    [
      "has no ACP",
      '[ "$1" = --acp ] && echo "unknown option --acp" >&2 && exit 1',
      "record",
      "unknown option --acp",
    ],
  ])("%s", async (_, sabotage, name, message) => {
    const box = boxWithTeam();
    // The other proofs are slow, and not under test.
    const only = `case "$*" in ${LAUNCH_OF[name]}) ;; *) exit 1 ;; esac`;
    standIn(
      box,
      "copilot",
      `[ "$1" = --version ] && exec ${COPILOT} "$@"\n${only}\n${sabotage}\nexec ${COPILOT} "$@"`,
    );
    const found = await examine(box);
    expect(found.exitCode).toBe(1);
    expect(found[name]).toMatchObject({ status: "error", message: expect.stringContaining(message) });
  });
});

test("an interrupt ends Copilot and leaves no scratch copy", async () => {
  const box = boxWithTeam();
  standIn(
    box,
    "copilot",
    `[ "$1" = --version ] && echo 1.0.102 && exit\ntouch ${box.path("../begun")}; exec sleep 600`,
  );
  const run = box.cli(["doctor"]);
  await expect.poll(() => box.exists("../begun")).toBe(true);
  process.kill(run.pid, "SIGINT");
  expect((await run).exitCode).toBe(130);
  expect(readdirSync(box.env.TMPDIR)).toEqual([]);
});

test.each([120, 40])("the report fits a terminal of %i columns", async (width) => {
  const box = boxWithTeam();
  standIn(box, "copilot", "echo 1.0.101");
  rmSync(box.path(REVIEWER));
  const screen = terminal(box, ["doctor"], { width });
  await screen.waitFor("[exit 1]");
  expect(screen.screen()).toMatch(
    /warning +copilot\s+Copilot CLI 1.0.101.*error +pack.*Fix: Run.*warning +verify.*1 error, 3 warnings/s,
  );
  for (const line of screen.screen().split("\n")) expect(line.trimEnd().length).toBeLessThanOrEqual(width);
});

test("it works before init, and outside a repository", async () => {
  const box = plainProject();
  const before = await examine(box);
  expect(before).toMatchObject({ exitCode: 0, errors: [], push: { status: "ok" }, record: { status: "ok" } });
  expect(before.verify.message).toBe("make test (detected)");
  expect(box.git("status", "--porcelain")).toBe("");
  expect(await examine(box, { cwd: box.home })).toMatchObject({ exitCode: 0, push: { status: "ok" } });
});
