import { describe, expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { bash, choose, GOOD, pathOf, promptsOf, team, withBlock } from "../../support/script.ts";

describe("turn for turn", () => {
  test("security 6 is vetoed, 8 is failed by the evaluator, 9 passes", async () => {
    const box = await installed();
    const scored = (choice, security) => choose(choice, { correctness: 9, quality: 9, security });
    const calls = await box.model(
      team({ evaluator: [scored("pass", 6), scored("fail", 8), scored("pass", 9)] }),
    );
    const run = await box.json(["run", "generator_evaluator", "Create a login form", "--yolo"]);

    expect(pathOf(run)).toEqual([
      "generator#1",
      "evaluator#1 fail",
      "refiner#1",
      "evaluator#2 fail",
      "refiner#2",
      "evaluator#3 pass",
      "finally/scribe",
    ]);
    expect(run.turns.flatMap(({ vetoed }) => vetoed ?? [])).toEqual(["pass"]);
    expect(promptsOf(calls, "refiner")[0]).toContain("security 6 < 8");
    expect(run.exitCode).toBe(0);
  });

  test("of five chained tasks the third is sent back, and only tasks 3 to 5 then run", async () => {
    const box = await installed();
    const plan = (third) =>
      withBlock("The plan.", {
        tasks: [5, 4, 3, 2, 1].map((n) => ({
          id: `t${n}`,
          task: n === 3 ? third : `Do part ${n}`,
          after: n > 1 ? [`t${n - 1}`] : [],
        })),
      });
    const calls = await box.model(
      team({
        planner: [plan("Do part 3"), plan("Do part 3, with an index")],
        validator: [
          choose("pass"),
          choose("pass"),
          withBlock("The index is missing.", { choice: "revise" }),
          choose("pass"),
        ],
      }),
    );
    const run = await box.json(["run", "planner_executor", "Implement payments", "--yolo"]);

    const task = (plan, id, choice = "pass") => [
      `build#${plan}/${id}/executor#1`,
      `build#${plan}/${id}/validator#1 ${choice}`,
    ];
    expect(pathOf(run)).toEqual([
      "planner#1",
      ...task(1, "t1"),
      ...task(1, "t2"),
      ...task(1, "t3", "revise"),
      "planner#2",
      ...task(2, "t3"),
      ...task(2, "t4"),
      ...task(2, "t5"),
      "finally/scribe",
    ]);
    expect(promptsOf(calls, "planner")[1]).toMatch(/The index is missing.*"passed":\["t2","t1"\]/s);
    expect(promptsOf(calls, "executor")[3]).toMatch(/with an index.*The index is missing/s);
    expect(run.status).toBe("passed");
  });

  test("code generation: one revise, then a pass", async () => {
    const box = await installed();
    box.write("mine.txt", "my uncommitted notes\n");
    const calls = await box.model(
      team({
        developer: [
          [bash("echo one > new.js"), "Built."],
          [bash("echo two >> new.js"), "Mended."],
        ],
        reviewer: [choose("revise", GOOD), choose("pass", GOOD)],
      }),
    );
    const { stdout, stderr, exitCode } = await box.cli(["run", "code_generation", "Add a parser", "--yolo"]);
    const run = await box.json(["runs", "show", /run (\S+)/.exec(stderr)[1]]);

    expect(pathOf(run)).toEqual([
      "architect#1",
      "developer#1",
      "reviewer#1 revise",
      "developer#2",
      "reviewer#2 pass",
      "finally/scribe",
    ]);
    expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: "Mended." });
    expect(stderr).toMatch(/reviewer round 1 +→ revise +\(security 9.*110 tokens/);
    expect(stderr).not.toContain("\u001B");
    // The judge sees this run's new file, and nothing of the user's.
    expect(promptsOf(calls, "reviewer")[1]).toMatch(/b\/new\.js.*\+one\n\+two/s);
    expect(promptsOf(calls, "reviewer")[1]).not.toContain("mine.txt");
    expect(run.files).toEqual([{ path: "new.js", added: 2, removed: 0 }]);
    expect((await box.cli(["runs", "show", run.id.slice(-6)])).stdout).toMatch(
      /developer round 1.*Built\..*Mended\./s,
    );
  });
});

describe("the request", () => {
  test("--dry-run shows the flow and the most turns, and calls no model", async () => {
    const box = await installed();
    const calls = await box.model(team());
    expect((await box.cli(["run", "debate_critic", "Which?", "--dry-run"])).stdout).toMatch(
      /continue ↺ proposer.*At most 13 turns/s,
    );
    expect(calls).toEqual([]);
    expect(box.git("status", "--porcelain")).toBe("");
    expect((await box.cli(["run", "debate_critic", "--max-turns", "3"])).exitCode).toBe(2);
  });
});
