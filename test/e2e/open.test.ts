import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { installed, sandbox } from "../support/sandbox.ts";
import { bash, delegate, team, tool } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const MCP_SERVER = resolve("test/support/mcp-server.mjs");
const headless = (pattern, ...flags) => ["run", pattern, ...flags, "--", "-p", "Go."];

function addServer(box, ...tools) {
  const server = { command: "node", args: [MCP_SERVER, join(box.folder, "mcp.log"), ...tools] };
  box.write(
    ".copilot/mcp-config.json",
    `// As VS Code writes it\n${JSON.stringify({ servers: { forge: server } })}`,
  );
}

test("from the orchestrator, a builder has its tools and a judge has none; all see AGENTS.md", async () => {
  const box = await installed();
  const calls = await box.model(
    team({
      orchestrator: [[delegate("code_generation-developer"), delegate("code_generation-reviewer"), "Done."]],
      developer: [[tool("create", { path: box.path("built.txt"), file_text: "x" }), "Built."]],
      reviewer: [[tool("create", { path: box.path("judged.txt"), file_text: "x" }), "Judged."]],
    }),
  );
  const { exitCode, all } = await box.cli(headless("orchestrator", "--yolo", "--model", "chosen"));

  expect(exitCode, all).toBe(0);
  expect(box.exists("built.txt")).toBe(true);
  expect(box.exists("judged.txt")).toBe(false);
  expect(calls[0]).toMatchObject({ agent: "orchestrator", model: "chosen" });
  for (const call of calls) {
    expect(call.system).toContain("Never run `git push`");
    expect(call.tools.some((name) => ["bash", "edit", "create"].includes(name))).toBe(
      call.agent.endsWith("developer"),
    );
  }
});

test.each(["a subfolder", "a linked worktree"])(
  "a push is refused from %s of an awkward path",
  async (place) => {
    const box = sandbox({ name: `it's a "repo" $x 한글` });
    await box.init();
    const cwd = place === "a subfolder" ? box.path("src") : join(box.folder, "linked tree");
    if (place === "a subfolder") mkdirSync(cwd);
    else box.git("worktree", "add", "-q", "-b", "linked", cwd);
    box.env.TMPDIR = join(box.folder, "it's tmp");
    mkdirSync(box.env.TMPDIR);
    const calls = await box.model(
      team({
        orchestrator: [[delegate("code_generation-developer"), "Done."]],
        developer: [
          [bash("git push origin HEAD:refs/heads/leak"), bash("bash -lc 'git push origin HEAD:main'"), "No."],
        ],
      }),
    );
    const [refs, config] = [box.remoteRefs(), box.read(".git/config")];

    expect((await box.cli(headless("orchestrator", "--yolo"), { cwd })).exitCode).toBe(0);
    expect(box.remoteRefs()).toBe(refs);
    expect(box.read(".git/config")).toBe(config);
    const { results } = calls.findLast((call) => call.agent.endsWith("developer"));
    expect(results).toEqual(Array(2).fill(expect.stringContaining("gh pr create --draft --fill")));
  },
);

test("in a terminal, Copilot's own UI runs the team under the guard", async () => {
  const box = await installed();
  box.trustFolder();
  const calls = await box.model(
    team({
      orchestrator: [[delegate("code_generation-developer"), "The team has finished."]],
      developer: [[bash("git push origin HEAD:refs/heads/leak"), "Refused."]],
    }),
  );
  const refs = box.remoteRefs();
  const screen = terminal(box, ["run", "orchestrator", "--yolo"]);

  await screen.waitFor(/orchestrator/);
  await screen.type("Ship it");
  await screen.waitFor("The team has finished.");
  await screen.leave();
  await screen.waitFor("[exit 0]");
  expect(calls[0].agent).toBe("orchestrator");
  expect(box.remoteRefs()).toBe(refs);
});

test("Copilot's exit code passes through", async () => {
  const box = await installed();
  await box.model(() => ({ status: 400 }));
  const bare = await box.spawn("copilot", ["-p", "Go."]);
  expect(bare.exitCode).toBeGreaterThan(0);
  expect((await box.cli(headless("debate_critic"))).exitCode).toBe(bare.exitCode);
});

test.each(["SIGTERM", "SIGINT"])("%s reaches Copilot, and no process of it is left", async (signal) => {
  const box = await installed();
  const calls = await box.model(() => new Promise(() => {}));
  const run = box.cli(headless("debate_critic"));
  await expect.poll(() => calls.length).toBe(1);
  process.kill(run.pid, signal);

  expect((await run).exitCode).toBe(signal === "SIGINT" ? 130 : 143);
  expect((await box.spawn("ps", ["-eo", "args"])).stdout).not.toContain(box.env.TMPDIR);
});

describe("MCP", () => {
  test("the config's roles get a server, and its tools that write code are denied", async () => {
    const box = await installed();
    addServer(box, "push_files", "list_issues");
    box.edit(".github/agent-patterns/config.yaml", (text) => `${text}mcp: { forge: [developer] }\n`);
    await box.cli(["sync"]);
    const calls = await box.model(
      team({
        code_generation: [[delegate("code_generation-developer"), delegate("team-scribe"), "Done."]],
        developer: [[tool("forge-push_files", {}), tool("forge-list_issues", {}), "Tried."]],
      }),
    );
    await box.cli(headless("code_generation", "--yolo"));

    expect(box.read("../mcp.log").replaceAll("started\n", "")).toBe("list_issues\n");
    expect(calls.findLast((call) => call.agent.endsWith("developer")).results[0]).toContain(
      "gh pr create --draft --fill",
    );
    expect(calls[0].tools).not.toContain("forge-list_issues");
  });

  test("the repo's commands wait for trust, which lasts until they change", async () => {
    const box = await installed();
    await box.model(() => "Hello.");
    addServer(box, "one");
    box.commit();

    const refused = await box.cli(headless("debate_critic"));
    expect(refused.exitCode).toBe(1);
    expect(refused.stderr).toMatch(/mcp-server\.mjs.*--trust/s);
    expect(box.exists("../mcp.log")).toBe(false);

    expect((await box.cli(headless("debate_critic", "--trust"))).exitCode).toBe(0);
    expect((await box.cli(headless("debate_critic"))).exitCode).toBe(0);
    expect(box.git("status", "--porcelain", "--ignored")).toBe("");

    addServer(box, "two");
    const screen = terminal(box, headless("debate_critic"));
    await screen.waitFor("Trust them? [y/N]");
    await screen.type("n");
    await screen.waitFor("[exit 1]");
  });
});

test("--model beats the model that the config gives a role", async () => {
  const box = await installed();
  box.edit(".github/agent-patterns/config.yaml", (text) => `${text}models: { critic: sharp }\n`);
  await box.cli(["sync"]);
  const criticWith = async (...flags) => {
    const calls = await box.model(team({ debate_critic: [[delegate("debate_critic-critic"), "Done."]] }));
    await box.cli(headless("debate_critic", "--yolo", ...flags));
    return calls.find(({ agent }) => agent === "debate_critic-critic")?.model;
  };
  expect(await criticWith()).toBe("sharp");
  expect(await criticWith("--model", "chosen")).toBe("chosen");
});
