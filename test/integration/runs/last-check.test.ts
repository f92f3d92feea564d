import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { addOwn } from "../../support/own-patterns.ts";
import { installed, sandbox } from "../../support/sandbox.ts";
import { bash, choose, GOOD, promptsOf, team } from "../../support/script.ts";

const TIDY = `name: tidy
description: A team.
roles:
  maker: { tools: [execute] }
  closer: { tools: [execute] }
steps:
  maker: {}
finally: closer
`;

test.each([
  ["breaks a check, the run is unresolved and queues nothing", "echo 5 > sum.txt", "unresolved", 0],
  ["does no harm, the run passes and queues its work", "echo Done > notes.txt", "passed", 1],
])("when a finally role's edit %s", async (_, edit, status, drafts) => {
  const box = sandbox();
  addOwn(box, "tidy", TIDY);
  await box.init();
  await box.model(team({ maker: [[bash("echo 4 > sum.txt"), "Made."]], closer: [[bash(edit), "Closed."]] }));
  const run = await box.json(["run", "tidy", "Add up", "--yolo", "--pr", "--verify", "grep 4 sum.txt"]);
  expect([run.status, (await itemsOf(box)).length]).toEqual([status, drafts]);
});

test("a check that a signal kills fails, and the developer sees what it had printed", async () => {
  const box = await installed();
  const calls = await box.model(team({ reviewer: [choose("pass", GOOD)] }));
  const check = "echo out-$((6 * 7)); echo err-$((6 * 7)) >&2; kill -KILL $$";
  const run = await box.json(["run", "code_generation", "Build it", "--yolo", "--verify", check]);
  expect(run.status).toBe("unresolved");
  expect(promptsOf(calls, "developer")[1]).toMatch(/out-42.*err-42.*SIGKILL/s);
});
