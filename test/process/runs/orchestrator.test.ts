import { describe, expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { choose, promptsOf, team, withBlock } from "../../support/script.ts";

describe("the orchestrator", () => {
  test("hints the router, runs its choice, and has the Scribe speak once", async () => {
    const box = await installed();
    const calls = await box.model(
      team({ router: [choose("debate_critic")], synthesizer: [choose("converged")] }),
    );
    const run = await box.json(["run", "orchestrator", "Redis와 Memcached 비교해줘"]);
    expect(run.turns.map(({ role }) => role)).toEqual([
      "router",
      "proposer",
      "opponent",
      "critic",
      "synthesizer",
      "scribe",
    ]);
    expect(run.turns[1].key).toBe("debate_critic#1/proposer#1");
    expect(calls[0].prompt).toContain("→ `debate_critic`");
  });

  test("waits for a person when the router is unsure", async () => {
    const box = await installed();
    const calls = await box.model(team({ router: [choose("unsure")], synthesizer: [choose("converged")] }));
    expect(await box.json(["run", "orchestrator", "Hmm"])).toMatchObject({ exitCode: 5, status: "waiting" });
    expect((await box.cli(["resume", "--answer", "debate"])).stderr).toContain(
      'Did you mean "debate_critic"?',
    );
    expect(await box.json(["resume", "--answer", "debate_critic"])).toMatchObject({ exitCode: 0 });
    expect(promptsOf(calls, "router")).toHaveLength(1);
  });

  test("a blocked role waits for a person, and is given the answer", async () => {
    const box = await installed();
    const calls = await box.model(
      team({
        proposer: [withBlock("Stuck.", { blocked: "Which cloud?" }), "Thanks."],
        synthesizer: [choose("converged")],
      }),
    );
    expect(await box.json(["run", "debate_critic", "Which?"])).toMatchObject({
      exitCode: 5,
      reason: expect.stringContaining("Which cloud?"),
    });
    expect((await box.cli(["resume", "--answer", "On premises"])).exitCode).toBe(0);
    expect(promptsOf(calls, "proposer")[1]).toContain("On premises");
  });
});
