import { describe, expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { choose, team } from "../../support/script.ts";

describe("budgets", () => {
  test.each([
    ["--max-turns", "2", "5"],
    ["--max-tokens", "200", "9000"],
  ])("%s stops before the next call, and holds across a resume", async (flag, small, large) => {
    const box = await installed();
    const calls = await box.model(team({ synthesizer: [choose("converged")] }));
    const run = await box.json(["run", "debate_critic", "Which?", flag, small]);
    expect(run).toMatchObject({ exitCode: 4, status: "budget" });
    expect(box.exists(run.record)).toBe(true);
    expect((await box.cli(["resume"])).exitCode).toBe(4);
    expect(calls).toHaveLength(2);
    expect(await box.json(["resume", flag, large])).toMatchObject({
      exitCode: 0,
      usage: { inputTokens: 500 },
    });
    expect(calls).toHaveLength(5);
  });
});
