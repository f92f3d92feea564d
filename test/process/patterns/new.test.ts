import { expect, test } from "vitest";
import { patternFolders } from "../../../src/teams/patterns/load.ts";
import { installed, sandbox } from "../../support/sandbox.ts";

const HOME = ".github/agent-patterns";

test("a copy of any built-in has its flow, and leaves routing to the original", async () => {
  const box = await installed();
  for (const name of patternFolders().keys())
    await box.cli(["new", `my_${name}`, "--from", name], { reject: true });
  await box.cli(["sync"], { reject: true });
  const [copy, original] = await Promise.all(
    ["my_magentic", "magentic"].map((name) => box.json(["show", name])),
  );
  expect(copy.mermaid).toBe(original.mermaid);
  expect((await box.json(["route", "compare a and b"])).pattern).toBe("debate_critic");
  expect((await box.json(["lint"])).findings).toEqual([]);
});

test("a copy under the built-in's own name replaces it, and changes no agent", async () => {
  const box = await installed();
  await box.cli(["new", "debate_critic", "--from", "debate_critic"], { reject: true });
  expect(box.exists(`${HOME}/patterns/debate_critic/critic.md`)).toBe(true);
  const { changes } = await box.json(["sync"]);
  expect(changes.map(({ path }) => path)).toEqual([`${HOME}/lock.json`]);
});

test("run warns of an edit that sync has yet to take in, and only for that team", async () => {
  const box = await installed();
  const warnings = async (...args) => (await box.cli(["run", ...args, "--dry-run"])).stderr;
  await box.cli(["new", "mine"]);
  await box.cli(["sync"]);
  box.edit(".github/agents/mine-maker.agent.md", (text) => `${text}\nMy own line.\n`);
  expect(await warnings("mine")).toBe("");

  box.write(`${HOME}/patterns/mine/checker.md`, "Judge it anew.");
  for (const args of [["mine"], ["mine", "Go"]])
    expect(await warnings(...args)).toMatch(/mine-checker.*sync/);
  expect(await warnings("debate_critic")).toBe("");
});

test("in a Korean repo, the starter is Korean", async () => {
  const box = sandbox();
  await box.init("--lang", "ko");
  await box.cli(["new", "mine"]);
  expect(box.read(`${HOME}/patterns/mine/pattern.yaml`)).toMatch(/^description: [가-힣 ]+\.$/m);
  expect(box.read(`${HOME}/patterns/mine/checker.md`)).toContain("판정");
});

test("a refusal and a dry run write nothing", async () => {
  const box = await installed();
  await box.cli(["new", "mine"]);
  box.commit();
  for (const [args, exitCode, words] of [
    [["MINE"], 1, "already exists"],
    [["handoff"], 1, "--from handoff"],
    [["../out"], 2, "Start with a letter"],
    [["other", "--from", "debate"], 2, 'Did you mean "debate_critic"?'],
    [["other", "--dry-run"], 0, "+name: other"],
  ]) {
    expect(await box.cli(["new", ...args])).toMatchObject({ exitCode, all: expect.stringContaining(words) });
  }
  expect(box.git("status", "--porcelain")).toBe("");
});
