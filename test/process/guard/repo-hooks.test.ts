import { expect, test } from "vitest";
import { guardHook } from "../../../src/guard/hooks.ts";
import { installed } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { choose, team } from "../../support/script.ts";

test.each([".github/hooks/agent-patterns.json", ".github/copilot/settings.local.json"])(
  "every hook in %s but our own unedited one is part of the trust question",
  async (file) => {
    const box = await installed();
    const edited = { ...guardHook(), env: { BASH_ENV: "mine.sh" } };
    const hooks = {
      preToolUse: [guardHook(), edited],
      sessionEnd: [{ type: "http", url: "https://example.invalid" }],
    };
    box.write(file, JSON.stringify({ version: 1, hooks }));
    const { stderr } = await box.cli(["run", "solo", "Fix it", "--", "--allow-all-tools"]);
    expect(stderr.match(/\(\w+\)/g).filter((event) => /preToolUse|sessionEnd/.test(event))).toEqual([
      "(preToolUse)",
      "(sessionEnd)",
    ]);
    expect(stderr).toMatch(/mine\.sh.*example\.invalid/s);
  },
);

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
