import { readdirSync, rmSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { signalMarked } from "../../src/platform/processes.ts";
import { appears, eventsOf, hang, journalOf, survivors } from "../support/runs.ts";
import { installed } from "../support/sandbox.ts";
import { bash, choose, GOOD, pathOf, team } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const DEBATE = ["run", "debate_critic", "Which?"];
const BUILD = ["run", "code_generation", "Build it", "--yolo"];
const reviewer = [choose("pass", GOOD)];

/** A debate that never converges, held at the critic's turn in round 2. */
async function heldDebate(start = (box) => box.cli(DEBATE)) {
  const box = await installed();
  const { reached, reply } = hang();
  const calls = await box.model(team({ critic: ["One.", reply, "Two."], synthesizer: [choose("continue")] }));
  const running = start(box);
  await reached;
  return { box, calls, running };
}

const statusOf = async (box) => (await box.json(["runs"])).runs[0].status;

describe("a debate stopped in round 2 keeps its rounds and its spend", () => {
  test.each([
    ["SIGKILL", ({ running }) => running.kill("SIGKILL"), undefined, "interrupted"],
    ["SIGINT", ({ running }) => running.kill("SIGINT"), 130, "interrupted"],
    ["Copilot's crash", ({ box }) => signalMarked(`AGENT_PATTERNS_RUN=${box.root}/`, "SIGKILL"), 1, "failed"],
  ])("after %s", async (_, stop, exitCode, status) => {
    const held = await heldDebate();
    const { box, calls, running } = held;
    stop(held);
    expect([(await running).exitCode, await statusOf(box)]).toEqual([exitCode, status]);
    calls.length = 0;

    const run = await box.json(["resume"]);
    expect(run).toMatchObject({ exitCode: 3, status: "unresolved", usage: { inputTokens: 1300 } });
    expect(pathOf(run).slice(5, 8)).toEqual(["opponent#2", "critic#2", "synthesizer#2 continue"]);
    expect([calls.length, calls[0].agent]).toEqual([7, "debate_critic-critic"]);
    expect((await box.cli(["resume"])).stderr).toContain("no unfinished run");
  });

  test("after Ctrl-C at a terminal", async () => {
    const { box, running } = await heldDebate((at) => terminal(at, DEBATE));
    await running.waitFor(/critic round 2 .*\n.*660 tokens so far/);
    running.press("C-c");
    await running.waitFor(/interrupted after 6 turns.*agent-patterns resume.*\[exit 130\]/s);
    expect(survivors(box)).toBe(0);
    expect((await box.json(["resume"])).turns).toHaveLength(13);
  });
});

test("a live run is told from a dead one, and cannot be driven twice", async () => {
  const { box, calls, running } = await heldDebate();
  const [{ id, status }] = (await box.json(["runs"])).runs;
  expect(status).toBe("running");
  for (const args of [["resume"], ["resume", id]])
    expect(await box.cli(args)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining(`process ${running.pid}`),
    });

  running.kill("SIGKILL");
  await running;
  calls.length = 0;
  await Promise.all([1, 2, 3].map(() => box.cli(["resume", id])));
  expect(calls).toHaveLength(7);
  expect(await statusOf(box)).toBe("unresolved");
});

test("resume uses the pattern and the prompts as they were", async () => {
  const box = await installed();
  const calls = await box.model(team({ synthesizer: [choose("continue")] }));
  expect((await box.cli([...DEBATE, "--max-turns", "2"])).stderr).toMatch(/resume \S+ --max-turns <more>/);
  box.write(".github/agent-patterns/config.yaml", "not: [yaml");
  box.edit(".github/agents/debate_critic-critic.agent.md", (text) => `${text}\nLATER EDIT\n`);
  rmSync(box.path(".github/agents/team-scribe.agent.md"));

  expect((await box.json(["resume", "--max-turns", "50"])).turns).toHaveLength(13);
  expect(calls.filter(({ system }) => system.includes("LATER EDIT"))).toEqual([]);
});

test("an interrupted role gets its conversation back, what finished and what is in doubt, and is still guarded", async () => {
  const box = await installed();
  const editing = "(setsid sh -c 'while :; do echo x >> ~/edits; sleep 0.05; done' &); sleep 600";
  const developer = [
    [{ ...bash("echo migrated-$((6 * 7))"), text: "MY OWN WORDS" }, bash(editing)],
    [bash("git push origin HEAD:refs/heads/leak"), "Done."],
  ];
  const calls = await box.model(team({ developer, reviewer }));
  const refs = box.remoteRefs();
  const running = box.cli(BUILD);
  await appears(box, "../home/edits");
  await expect.poll(() => eventsOf(box).filter(({ type }) => type === "tool-started")).toHaveLength(2);
  // Copilot saves its conversation a moment late.
  const saved = () =>
    box.spawn("grep", ["-r", "MY OWN WORDS", ".git/agent-patterns/runs", "--include=events.jsonl"]);
  await expect.poll(async () => (await saved()).exitCode).toBe(0);
  running.kill("SIGKILL");
  await expect.poll(() => survivors(box)).toBe(0);
  const edits = box.read("../home/edits");

  expect((await box.json(["resume"])).status).toBe("passed");
  const last = calls.findLast(({ agent }) => agent.endsWith("developer"));
  expect(last.prompt).toMatch(/This finished:.*migrated-42.*This is in doubt.*sleep 600/s);
  expect(last.messages.map(({ content }) => content)).toContain("MY OWN WORDS");
  expect(last.results[0]).toContain("gh pr create --draft --fill");
  expect([box.remoteRefs(), box.read("../home/edits")]).toEqual([refs, edits]);
});

test("with its conversation gone, the role is told the same in a new one, in the same worktree", async () => {
  const box = await installed();
  const { reached, reply } = hang();
  const developer = [
    [bash("echo first | tee work.txt"), reply],
    [bash("echo second >> work.txt"), "Done."],
  ];
  const calls = await box.model(team({ developer, reviewer }));
  const running = box.cli([...BUILD, "--worktree"]);
  await reached;
  // Copilot may ask the model again before it has told us of the command's end.
  await expect.poll(() => box.read(journalOf(box))).toContain("tool-finished");
  running.kill("SIGINT");
  await running;
  const runs = box.path(".git/agent-patterns/runs");
  rmSync(`${runs}/${readdirSync(runs)[0]}/conversations`, { recursive: true });

  const { work } = await box.json(["resume"]);
  const again = calls.filter(({ agent, results }) => agent.endsWith("developer") && results.length === 0)[1];
  expect(again.messages).toHaveLength(2);
  expect(again.prompt).toMatch(/Build it.*This finished:.*first/s);
  expect(box.git("show", `${work.branch}:work.txt`)).toBe("first\nsecond");
});

describe("the journal", () => {
  test.runIf(process.platform === "linux")("that cannot grow stops the run, resumable", async () => {
    const box = await installed();
    const fill = async () => {
      // The kernel then fails the driver's writes in mid-line, as it does on a full disk.
      const limit = statSync(box.path(journalOf(box))).size + 20;
      await box.spawn("prlimit", ["--pid", String(running.pid), `--fsize=${limit}`], { reject: true });
      return "Lost.";
    };
    const calls = await box.model(team({ critic: [fill, "Kept."], synthesizer: [choose("converged")] }));
    const running = box.cli(DEBATE);
    expect(await running).toMatchObject({
      exitCode: 1,
      stderr: expect.stringMatching(/disk is full.*resume/s),
    });
    expect([calls.length, survivors(box)]).toEqual([3, 0]);
    expect((await box.json(["resume"])).turns).toHaveLength(5);
  });
});
