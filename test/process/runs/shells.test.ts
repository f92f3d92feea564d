import { expect, test } from "vitest";
import { does, FIX, PASS, pathsOf, project, SOLO } from "../../support/project.ts";
import { team } from "../../support/script.ts";

const callOf = (calls, agent) => calls.findLast((call) => call.agent === agent);

test("a judge tries a suspicion, and what it writes is dropped", async () => {
  const box = await project();
  const trial = does("sh add.sh 2 3; echo broken > add.sh; touch probe.sh", PASS);
  const calls = await box.model(team({ developer: [does(FIX)], reviewer: [trial] }));
  const run = await box.json(SOLO);
  expect([run.status, run.turns.length, pathsOf(run)]).toEqual(["passed", 2, ["add.sh"]]);
  expect(box.read("add.sh")).toContain("+");
  const { results, system } = callOf(calls, "solo-reviewer");
  expect(results[0]).toMatch(/^5/);
  expect(system).toContain("cite the command and what it printed");
});

test("with neither a copy nor a sandbox, a debater gets no shell", async () => {
  const box = await project();
  const calls = await box.model(team());
  await box.cli(["run", "debate_critic", "Which?", "--yolo", "--max-turns", "1"]);
  expect(callOf(calls, "debate_critic-proposer").tools).toEqual([]);
});

test("the fixer cannot change the tester's tests", async () => {
  const box = await project();
  await box.init("--patterns", "sequential");
  const tester = does(`echo '[ "$(sh add.sh 2 3)" = 5 ]' > test/sum.sh`);
  const fixer = does("echo true > test/sum.sh; echo true > test/more.sh");
  await box.model(team({ tester: [tester], fixer: [fixer], checker: [PASS] }));
  const run = await box.json(["run", "sequential", "Fix add", "--yolo"]);
  expect([run.status, pathsOf(run)]).toEqual(["unresolved", ["test/more.sh", "test/sum.sh"]]);
  expect(run.notices.join()).toContain("taken back: test/sum.sh");
});
