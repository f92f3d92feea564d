import { expect, test } from "vitest";
import { BUILD, developer, does, FIX, PASS, project } from "../../support/project.ts";
import { bash, choose, pathOf, promptsOf, team, withBlock } from "../../support/script.ts";

test("a design waits, a correction goes back to the architect and waits again, and approval builds it", async () => {
  const box = await project();
  const calls = await box.model(
    team({ architect: ["Use bc.", "Use the shell."], developer: [does(FIX)], reviewer: [PASS] }),
  );
  const { id, ...first } = await box.json([...BUILD, "--plan"]);
  expect(first).toMatchObject({ exitCode: 5, question: { kind: "plan", text: "Use bc." }, files: [] });
  expect((await box.cli(["resume"])).stdout).toBe("Use bc.");
  expect(await box.json(["say", id, "No new programs"])).toMatchObject({
    id,
    exitCode: 5,
    question: { text: "Use the shell." },
  });
  expect(promptsOf(calls, "developer")).toEqual([]);

  const run = await box.json(["resume", "--approve"]);
  expect(pathOf(run)).toEqual([
    "architect#1",
    "architect#1/revised#1",
    "developer#1",
    "reviewer#1 pass",
    "finally/scribe",
  ]);
  for (const role of ["developer", "reviewer"])
    expect(promptsOf(calls, role)[0]).toMatch(/No new programs.*Use the shell/s);
  expect([
    promptsOf(calls, "developer")[0].includes("Use bc"),
    box.read(run.record).includes("No new programs"),
    run.question,
  ]).toEqual([false, true, undefined]);
});

test("a corrected list of tasks is the one that runs", async () => {
  const box = await project();
  const plan = (...ids) => withBlock("The plan.", { tasks: ids.map((id) => ({ id, task: `Do ${id}` })) });
  await box.model(
    team({ planner: [plan("a", "b"), plan("b")], executor: [does(FIX)], validator: [choose("pass")] }),
  );
  const { id, question } = await box.json(["run", "planner_executor", "Do it", "--yolo", "--plan"]);
  expect(question.text).toBe("The plan.\n\n- a: Do a\n- b: Do b");
  await box.cli(["say", id, "Drop a"]);
  expect(pathOf(await box.json(["resume", "--approve"])).slice(2, -1)).toEqual([
    "build#1/b/executor#1",
    "build#1/b/validator#1 pass",
  ]);
});

test("with no planning role, the first author plans without write access", async () => {
  const box = await project();
  const evaluator = [choose("pass", { correctness: 9, security: 9, quality: 9 })];
  const calls = await box.model(
    team({ generator: [[bash("touch early"), "I would edit add.sh."], does(FIX)], evaluator }),
  );
  const waiting = await box.json(["run", "generator_evaluator", "Fix add", "--yolo", "--plan"]);
  expect([waiting.question.text, box.exists("early"), calls[0].tools]).toEqual([
    "I would edit add.sh.",
    false,
    [],
  ]);
  expect((await box.json(["resume", "--approve"])).files).toMatchObject([{ path: "add.sh" }]);
  expect(promptsOf(calls, "generator")[1]).toContain("I would edit add.sh.");
});

test("an agent can neither approve nor say, and there is nothing to approve without a plan", async () => {
  const box = await project();
  await developer(box, FIX);
  const { id } = await box.json([...BUILD, "--plan"]);
  const env = { AGENT_PATTERNS_GUARD: box.folder };
  for (const args of [
    ["resume", "--approve"],
    ["say", id, "Go on"],
  ])
    expect((await box.json(args, { env })).error.code).toBe("guarded");
  await box.cli([...BUILD, "--max-turns", "1"]);
  const other = (await box.json(["runs"])).runs.find((run) => run.id !== id);
  expect((await box.cli(["resume", other.id, "--approve"])).exitCode).toBe(2);
});
