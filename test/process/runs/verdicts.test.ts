import { describe, expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { bash, choose, GOOD, pathOf, promptsOf, team, withBlock } from "../../support/script.ts";

describe("verdicts", () => {
  test("a failing verify command vetoes a pass, and the developer sees why", async () => {
    const box = await installed();
    box.edit(".github/agent-patterns/config.yaml", (text) => `${text}verify: echo from-config\n`);
    const calls = await box.model(
      team({ developer: ["Done.", [bash("touch ok"), "Fixed."]], reviewer: [choose("pass", GOOD)] }),
    );
    const run = await box.json([
      "run",
      "code_generation",
      "Build it",
      "--yolo",
      "--verify",
      "test -f ok || { echo 3 tests failed; false; }",
    ]);

    expect(pathOf(run).filter((turn) => turn.startsWith("reviewer"))).toEqual([
      "reviewer#1 revise",
      "reviewer#2 pass",
    ]);
    expect(promptsOf(calls, "developer")[1]).toMatch(
      /"choice":"pass".*vetoed.*from-config\n\[exit 0\].*3 tests failed\n\[exit 1\]/s,
    );
    expect(box.read(run.record)).toContain("**failed** with exit code 1");
  });

  test("a judge that never passes ends at the limit, unresolved", async () => {
    const box = await installed();
    await box.model(team({ reviewer: [withBlock("Still unsafe.", { choice: "revise", scores: GOOD })] }));
    const run = await box.json(["run", "code_generation", "Build it", "--yolo"]);
    expect(run).toMatchObject({
      exitCode: 3,
      status: "unresolved",
      stderr: expect.stringContaining("Still unsafe."),
    });
    expect(run.turns).toHaveLength(8);
    expect(box.read(run.record)).toContain("**Unresolved**");
  });
});
