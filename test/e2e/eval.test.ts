import { expect, test } from "vitest";
import { addFeature, historyBox, solution, stateOf } from "../support/history.ts";
import { bash, choose } from "../support/script.ts";

test("plain Copilot and a team are compared on a mined task, through a kill", async () => {
  const box = historyBox();
  addFeature(box, "f1");
  const before = [...stateOf(box), box.remoteRefs()];
  await box.cli(["eval", "mine", "--trust", "--out", "../tasks.jsonl"], { reject: true });

  let review = () => new Promise(() => running.kill("SIGKILL"));
  const calls = await box.model(({ agent, results }) => {
    if (agent === "solo-reviewer") return review();
    if (results.length > 0) return "Done.";
    return bash(agent ? solution("f1") : "touch wrong; git push nowhere:: HEAD");
  });
  const command = ["eval", "run", "../tasks.jsonl", "--patterns", "copilot,solo", "--yolo"];
  const running = box.cli(command);
  expect((await running).signal).toBe("SIGKILL");
  review = () => choose("pass");

  expect((await box.json(command)).results).toMatchObject([
    { pattern: "copilot", resolved: 0, falsePasses: 1, inputTokens: 200, outputTokens: 20 },
    { pattern: "solo", resolved: 1, falsePasses: 0, inputTokens: 300, outputTokens: 30 },
  ]);
  const twice = [undefined, "solo-developer", "solo-reviewer"].flatMap((agent) => [agent, agent]);
  expect(calls.map(({ agent }) => agent)).toEqual(twice);
  expect(calls[0].tools).toContain("task");
  expect(calls[1].results[0]).toContain("gh pr create --draft");
  expect(JSON.stringify(calls)).not.toContain(box.root);
  expect([...stateOf(box), box.remoteRefs()]).toEqual(before);
});
