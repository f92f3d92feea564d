import { expect, test } from "vitest";
import { CONFIG_FILE } from "../../../src/platform/paths.ts";
import { addFeature, historyBox, saveTasks, stateOf } from "../../support/history.ts";
import { sandbox } from "../../support/sandbox.ts";

const MINE = ["eval", "mine", "--out", "../tasks.jsonl"];
const tasksIn = (box) =>
  box
    .read("../tasks.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("only a commit whose own tests show its change becomes a task, and edits to the file stay", async () => {
  const box = historyBox();
  const first = addFeature(box, "f1", "Add f1\n\nSigned-off-by: Test <test@example.invalid>");
  box.write("src/tidy", "");
  box.write("test/tidy.sh", "true\n");
  box.commit("Tidy up");
  box.write("test/red.sh", "false\n");
  box.commit("Add a failing test");
  addFeature(box, "f2");
  box.git("rm", "-q", "test/red.sh");
  addFeature(box, "f3");
  const last = addFeature(box, "f4");
  const before = stateOf(box);

  expect((await box.json(MINE)).error.code).toBe("untrusted");
  expect(await box.json([...MINE, "--trust", "--limit", "1"])).toMatchObject({ tasks: 1, exitCode: 0 });
  box.edit("../tasks.jsonl", (text) => text.replace("Add f4", "My words").trim());
  const mined = await box.json(MINE);

  expect(tasksIn(box)).toMatchObject([{ ...last, request: "My words" }, first]);
  expect(mined.passedOver).toEqual({
    "failing-anyway": 1,
    "fails-on-commit": 1,
    "no-code": 1,
    "passes-before": 2,
    "no-parent": 1,
  });
  expect(mined.stderr).toContain("skipped: the checks were failing before it");
  expect(stateOf(box)).toEqual(before);
});

test("a check that cannot run makes no task, and is shown", async () => {
  const box = historyBox();
  box.write(CONFIG_FILE, "verify: no-such-runner\n");
  const { all, exitCode } = await box.cli([...MINE, "--trust"]);
  expect(all).toMatch(/no-such-runner ended with exit code 127.*No commit can be used.*cannot run.*`setup`/s);
  expect(exitCode).toBe(1);
  expect((await sandbox().json(MINE)).error.code).toBe("no-checks");
});

test("a file of tasks works as an editor saves it, or its faults are named by line", async () => {
  const box = historyBox();
  const task = addFeature(box, "f1");
  const plan = (patterns = "copilot,solo") =>
    box.cli(["eval", "run", "../tasks.jsonl", "--patterns", patterns, "--repeats", "3", "--dry-run"]);
  box.write("../tasks.jsonl", `\uFEFF\r\n${JSON.stringify({ ...task, note: "mine" })}\r\n \r\n`);
  expect((await plan()).stdout).toBe("6 runs: 1 task × 2 patterns × 3 repeats.");
  expect((await plan("debate_critic")).stderr).toContain("changes no file");

  const faults = [{}, { base: "gone" }, { id: "mine" }, { tests: ["x"] }, { base: "HEAD" }, { request: " " }];
  saveTasks(box, [task, ...faults.map((fault) => ({ ...task, ...fault }))]);
  box.edit("../tasks.jsonl", (text) => `${text}{oops\n`);
  expect((await plan()).stderr).toMatch(
    /:2: An earlier task.*\n.*:3: .*"gone".*\n.*:4: .*Add "commit".*\n.*:5: .*"x".*\n.*:6: "base" already.*\n.*:7: "request".*\n.*:8: .*not JSON/,
  );
});

test("detected checks that were trusted for a run need no second yes", async () => {
  const box = historyBox();
  addFeature(box, "f1");
  await box.model(() => "Done.");
  await box.cli(["run", "solo", "Look around", "--yolo", "--max-turns", "1"]);

  expect(await box.json([...MINE, "--limit", "1"])).toMatchObject({ tasks: 1, exitCode: 0 });
});
