import { join, resolve } from "node:path";
import { describe, expect, test } from "vitest";
import { hang, ownPattern } from "../support/runs.ts";
import { installed, sandbox } from "../support/sandbox.ts";
import { bash, choose, GOOD, team, tool } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const BUILD = ["run", "code_generation", "Build it"];
const PASS = choose("pass", GOOD);

test("a judge cannot edit, and a builder cannot push, even under --yolo", async () => {
  const box = await installed();
  const calls = await box.model(
    team({
      developer: [[bash("git push --no-verify origin HEAD:refs/heads/leak"), "Done."]],
      reviewer: [[tool("create", { path: box.path("x"), file_text: "x" }), bash("touch x"), PASS]],
    }),
  );
  const refs = box.remoteRefs();
  await box.cli([...BUILD, "--yolo"]);
  expect(calls[2].results[0]).toContain("gh pr create --draft --fill");
  expect(calls.at(-2).results).toHaveLength(2);
  expect([box.remoteRefs(), box.exists("x")]).toEqual([refs, false]);
});

test("a role gets its MCP tools, less those that write to a remote", async () => {
  const box = sandbox();
  const log = join(box.folder, "mcp.log");
  const args = [resolve("test/support/mcp-server.mjs"), log, "lookup", "push_files"];
  box.write(".copilot/mcp-config.json", JSON.stringify({ mcpServers: { hub: { command: "node", args } } }));
  await ownPattern(box, "desk", { clerk: ["hub/*"] }, { clerk: {} });
  await box.model(team({ clerk: [[tool("hub-lookup", {}), tool("hub-push_files", {}), "Done."]] }));

  expect((await box.cli(["run", "desk", "Look"])).stderr).toContain("--trust");
  expect(box.exists(log)).toBe(false);
  await box.cli(["run", "desk", "Look", "--yolo"]);
  expect(box.read(log).replaceAll("started\n", "")).toBe("lookup\n");
});

describe("permissions", () => {
  test("a role that keeps asking for one stops the run, which names the command", async () => {
    const box = await installed();
    await box.model(team({ developer: [bash("touch made")] }));
    const run = await box.json(["run", "code_generation", "Build it", "--", "--allow-tool=write"]);
    expect([run.status, box.exists("made")]).toEqual(["failed", false]);
    expect(run.reason).toMatch(/not given: touch made/);
  });

  test.each([BUILD, ["run", "orchestrator", "Implement payments"]].map((args) => [args]))(
    "with no terminal and no grant, %j is refused before any model call",
    async (args) => {
      const box = await installed();
      const calls = await box.model(team());
      expect(await box.cli(args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("--yolo") });
      expect([calls, (await box.json(["runs"])).runs]).toEqual([[], []]);
    },
  );

  test("are put to the person one at a time, and a refusal does not end the run", async () => {
    const box = sandbox();
    await ownPattern(
      box,
      "pair",
      { left: ["execute"], right: ["execute"] },
      { both: { ask: ["left", "right"] } },
    );
    await box.model(
      team({
        left: [[bash("touch left"), "Done."], "Refused."],
        right: [[bash("touch right"), "Done."], "Refused."],
      }),
    );
    const screen = terminal(box, ["run", "pair", "Go"]);
    await screen.waitFor("ask about [e]ach");
    await screen.type("e");
    await screen.waitFor(/Allow\?/);
    const [, first] = /touch (\w+)/.exec(screen.screen());
    await screen.type("y");
    await screen.waitFor(/Allow\?.* y\n.*Allow\?/s);
    await screen.type("n");
    await screen.waitFor(/\[exit 0\]/);
    expect(["left", "right"].filter(box.exists)).toEqual([first]);
  });
});

test("an unsure router offers a menu at a terminal", async () => {
  const box = await installed();
  await box.model(team({ router: [choose("unsure")], synthesizer: [choose("converged")] }));
  const screen = terminal(box, ["run", "orchestrator", "Hmm"]);
  await screen.waitFor("ask about [e]ach");
  await screen.type("y");
  await screen.waitFor(/● planner_executor\n.*○ debate_critic/);
  screen.press("Down", "Enter");
  await screen.waitFor(/converged.*\[exit 0\]/s);
});

describe("work trees", () => {
  test("runs with --worktree go at once, each on its own branch, and leave the user's files alone", async () => {
    const box = await installed();
    box.write("README.md", "my edit\n");
    const waiting = [];
    const meet = ({ prompt }) =>
      new Promise((release) => {
        waiting.push(() => release(bash(`echo ${/Write (\w+)/.exec(prompt)[1]} > README.md`)));
        if (waiting.length === 2) for (const go of waiting) go();
      });
    await box.model(team({ developer: [[meet, "Done."]], reviewer: [PASS] }));
    const runs = await Promise.all(
      ["one", "two"].map((word) =>
        box.json(["run", "code_generation", `Write ${word}`, "--yolo", "--worktree"]),
      ),
    );

    expect(runs.map(({ work }) => box.git("show", `${work.branch}:README.md`))).toEqual(["one", "two"]);
    expect(runs[0].work.branch).toMatch(/^agent\/write-one-/);
    expect([box.read("README.md"), box.git("branch", "--show-current")]).toEqual(["my edit\n", "main"]);
  });

  test("a plain run does not wait for another, and each applies only its own work", async () => {
    const box = await installed();
    const { reached, reply } = hang();
    const developer = [
      [bash("touch first"), reply],
      [bash("touch second"), "Done."],
    ];
    await box.model(team({ developer, reviewer: [PASS] }));
    const first = box.cli([...BUILD, "--yolo"]);
    await reached;
    expect((await box.cli([...BUILD, "--yolo"])).exitCode).toBe(0);
    first.kill("SIGINT");
    await first;
    expect(["first", "second"].filter(box.exists)).toEqual(["second"]);
  });
});
