import { expect, test } from "vitest";
import { installed, sandbox } from "../../support/sandbox.ts";
import { bash, choose, GOOD, pathOf, team } from "../../support/script.ts";

async function withFailingTest() {
  const box = await sandbox();
  box.write("Makefile", "test:\n\ttest -f fixed\n");
  box.commit();
  return box;
}

test("solo runs in a repo that never saw init, with its checks, and leaves only the change", async () => {
  const box = await withFailingTest();
  const calls = await box.model(
    team({ developer: ["Nothing to do.", [bash("touch fixed"), "Fixed."]], reviewer: [choose("pass")] }),
  );
  const run = await box.json(["run", "solo", "fix the failing test", "--yolo"]);

  expect(pathOf(run)).toEqual(["developer#1", "reviewer#1 revise", "developer#2", "reviewer#2 pass"]);
  expect(run).toMatchObject({ answer: "Fixed.", checks: [{ command: "make test", before: 2, after: 0 }] });
  expect(box.git("status", "--porcelain", "--ignored")).toBe("?? fixed");
  expect(box.exists("docs")).toBe(false);
  expect(run.record).toContain(box.path(".git/agent-patterns/records"));
  expect(box.read(run.record)).toContain("Fixed.");
  expect(run.stderr).toMatch(/detected in the repo \(verify\).*Record: \.git\/agent-patterns\/records/s);
  for (const { system } of calls) expect(system).toContain("Never run `git push`");
});

test("detected checks need trust, and resume and say work without a pack", async () => {
  const box = await withFailingTest();
  await box.model(
    team({
      developer: [
        [bash("touch fixed"), "Fixed."],
        [bash("touch more"), "Added."],
      ],
      reviewer: [choose("pass")],
    }),
  );
  const refused = await box.json(["run", "solo", "Fix it", "--", "--allow-all-tools"]);
  expect(refused.error.code).toBe("untrusted");

  const stopped = await box.json(["run", "solo", "Fix it", "--yolo", "--max-turns", "1"]);
  expect(stopped.status).toBe("budget");
  expect((await box.json(["resume", "--max-turns", "9"])).status).toBe("passed");
  const followUp = await box.json(["say", stopped.id, "Add more"]);
  expect(followUp).toMatchObject({ status: "passed", parent: stopped.id });
  expect(box.exists(followUp.record)).toBe(true);
  expect(box.git("status", "--porcelain", "--ignored")).toBe("?? fixed\n?? more");
});

test("a pattern that is not installed runs, with the pack's own Scribe", async () => {
  const box = await installed();
  box.edit(".github/agents/team-scribe.agent.md", (text) => `${text}\nWrite in verse.\n`);
  const calls = await box.model(team({ checker: [choose("pass", GOOD)] }));
  const run = await box.json(["run", "sequential", "Fix it", "--yolo"]);

  expect(run.status).toBe("passed");
  expect(calls.at(-1).system).toContain("Write in verse.");
  expect(box.exists(".github/agents/sequential.agent.md")).toBe(false);
});

test("a config with no patterns key keeps meaning the first five", async () => {
  const box = await sandbox();
  box.write(".github/agent-patterns/config.yaml", "version: 1\n");
  await box.init();
  const { patterns } = await box.json(["list"]);
  expect(patterns.flatMap(({ name, installed }) => (installed ? name : []))).toEqual([
    "orchestrator",
    "planner_executor",
    "debate_critic",
    "generator_evaluator",
    "code_generation",
  ]);

  await box.model(team({ developer: [[bash("touch fixed"), "Fixed."]], reviewer: [choose("pass")] }));
  expect(await box.json(["run", "solo", "Fix it", "--yolo"])).toMatchObject({ status: "passed" });
});

test("--verify takes the place of the detected checks", async () => {
  const box = await withFailingTest();
  await box.model(team({ developer: [[bash("touch other"), "Done."]], reviewer: [choose("pass")] }));
  const run = await box.json(["run", "solo", "Add it", "--yolo", "--verify", "test -f other"]);
  expect([run.status, run.checks.map(({ command }) => command)]).toEqual(["passed", ["test -f other"]]);
});
