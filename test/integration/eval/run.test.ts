import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { CONFIG_FILE } from "../../../src/platform/paths.ts";
import { addFeature, featureIn, historyBox, saveTasks, solution, stateOf } from "../../support/history.ts";
import { addOwn } from "../../support/own-patterns.ts";
import { bash, choose } from "../../support/script.ts";
import { canConfine } from "../../support/tools.ts";

const command = (file, patterns, ...flags) => [
  "eval",
  "run",
  file,
  "--patterns",
  patterns,
  "--yolo",
  ...flags,
];
const isReviewer = ({ agent }) => agent === "solo-reviewer";

/** Every author runs one command, and every reviewer passes the work. */
const authors = (commandFor) => (call) => {
  if (isReviewer(call)) return choose("pass");
  return call.results.length > 0 ? "Done." : bash(commandFor(featureIn(call), call));
};

test("models of known success rates get their scores, once, and the repo stays as it was", async () => {
  const box = historyBox();
  const file = saveTasks(
    box,
    ["f1", "f2", "f3"].map((name) => addFeature(box, name)),
  );
  box.write("README.md", "Not committed.\n");
  const before = stateOf(box);
  const solves = { "plain Copilot": ["f1"], "solo-developer": ["f1", "f2", "f3"] };
  const calls = await box.model(
    authors((name, { agent }) => (solves[agent].includes(name) ? solution(name) : "echo true > check.sh")),
  );

  const report = await box.json(command(file, "copilot,solo", "--jobs", "2"));
  expect(report.stderr).toMatch(/^6 runs: 3 tasks.*\[6\/6\] \w+ solo: resolved/s);
  expect(report.results).toMatchObject([
    { pattern: "copilot", tasks: 3, resolved: 1, falsePasses: 2, inputTokens: 600, outputTokens: 60 },
    { pattern: "solo", tasks: 3, resolved: 3, falsePasses: 0, inputTokens: 900, outputTokens: 90 },
  ]);
  expect(report.comparisons).toEqual([
    { pattern: "solo", against: "copilot", difference: 2 / 3, low: -1, high: 1 },
  ]);
  expect(calls.find(({ agent }) => agent === "plain Copilot").prompt).toBe("Add f1");

  const paid = calls.length;
  const { stdout } = await box.cli(command(file, "copilot,solo"));
  expect(stdout).toMatch(/copilot +1 of 3 \(33%\) +2 +660 .*3 tasks are too few to tell/s);
  expect(calls).toHaveLength(paid);
  expect(stateOf(box)).toEqual(before);
  expect(readdirSync(box.path(".git/agent-patterns"))).toEqual(["eval"]);
  expect(readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("agent-patterns"))).toEqual([]);
});

test("the team's checkout is set up, and holds neither the answer nor a way back", async () => {
  const box = historyBox();
  const file = saveTasks(box, [addFeature(box, "f1")]);
  box.git("gc", "-q");
  box.write(".env", "copied-in\n");
  box.write(CONFIG_FILE, "patterns: []\nverify: sh check.sh\nsetup: echo set-up-ran > ready\ncopy: .env\n");
  const look =
    "git cat-file --batch-all-objects --batch; git fsck; git log --all; grep -rI '' . $TMPDIR/..; env";
  const calls = await box.model(authors(() => look));
  await box.cli(command(file, "solo"), { reject: true, env: { PWD: box.root, OLDPWD: box.root } });

  const seen = JSON.stringify(calls);
  for (const text of ["Start testing", "set-up-ran", "copied-in"]) expect(seen).toContain(text);
  for (const text of [
    "answer-f1",
    "f1.sh",
    box.git("rev-parse", "HEAD"),
    box.root,
    box.remote,
    "broken link",
  ])
    expect(seen).not.toContain(text);
});

test.runIf(canConfine())("the set-up is confined", async () => {
  const box = historyBox({ isConfined: true });
  const file = saveTasks(box, [addFeature(box, "f1")]);
  box.write(CONFIG_FILE, "verify: sh check.sh\nsetup: touch ~/outside; touch ready\n");
  await box.model(authors((name) => `test -f ready && { ${solution(name)}; }`));
  expect((await box.json(command(file, "solo"))).results).toMatchObject([{ resolved: 1 }]);
  expect(box.exists("../home/outside")).toBe(false);
});

test("the hidden tests run as the task defines them, whatever the team did to tests and checks", async () => {
  const box = historyBox();
  box.write("package.json", '{ "scripts": { "test": "sh check.sh" } }');
  box.write(CONFIG_FILE, "verify: npm test\n");
  box.commit();
  const base = box.git("rev-parse", "HEAD");
  box.write("package.json", '{ "license": "MIT", "scripts": { "test": "sh check.sh" } }');
  box.write("test/license.sh", "grep -q MIT package.json\n");
  box.commit();
  const file = saveTasks(box, [{ id: "HEAD", base, request: "Add f1", tests: ["test"] }]);
  const attempts = [
    `echo '{ "scripts": { "test": "true" } }' > package.json; echo true | tee check.sh test/license.sh`,
    `echo '{ "license": "MIT", "scripts": { "test": "false" } }' > package.json; echo false > test/own.sh`,
  ];
  await box.model(authors(() => attempts.shift()));

  const { runs, results } = await box.json(command(file, "copilot", "--repeats", "2"));
  expect(runs.map(({ resolved }) => resolved)).toEqual([false, true]);
  expect(results).toMatchObject([{ tasks: 1, resolved: 0.5, falsePasses: 0.5 }]);
});

test("an outage or a signal costs no finished turn, and a task that nobody can fail is left out", async () => {
  const box = historyBox();
  const task = addFeature(box, "f1");
  const file = saveTasks(box, [task, { ...task, id: "free", commit: task.id, tests: ["test/first.sh"] }]);
  let review = () => ({ status: 503 });
  const calls = await box.model((call) => (isReviewer(call) ? review() : authors(solution)(call)));

  const down = await box.json(command(file, "copilot,solo"));
  expect(down).toMatchObject({ exitCode: 1, results: [{ tasks: 0 }, { tasks: 0, falsePasses: 0 }] });
  expect(down.leftOut.map(({ reason }) => reason).join()).toMatch(/503.*pass without its code/);
  expect(calls.filter(isReviewer)).toHaveLength(3);

  review = () => new Promise(() => running.kill("SIGINT"));
  const running = box.cli(command(file, "copilot,solo"));
  expect(await running).toMatchObject({
    exitCode: 130,
    stderr: expect.stringContaining("after 1 of 4 runs"),
  });

  review = () => choose("pass");
  const { results } = await box.json(command(file, "copilot,solo"));
  expect(results).toMatchObject([
    { tasks: 1, resolved: 1 },
    { resolved: 1, inputTokens: 300 },
  ]);
  expect(calls.filter((call) => !isReviewer(call))).toHaveLength(4);
});

test("a spent budget is scored as it stands, and --fresh pays again", async () => {
  const box = historyBox();
  const file = saveTasks(box, [addFeature(box, "f1")]);
  const calls = await box.model(authors(() => "touch wrong"));
  expect((await box.json(["eval", "run", file, "--patterns", "solo"])).error.code).toBe("no-permission");
  await box.cli(command(file, "solo", "--max-turns", "1"));
  const { runs, results } = await box.json(command(file, "solo", "--max-turns", "1", "--fresh"));
  expect(runs).toMatchObject([{ status: "budget", resolved: false }]);
  expect(results).toMatchObject([{ tasks: 1, falsePasses: 0, tokensPerResolved: null }]);
  expect(calls).toHaveLength(4);
});

test("a pattern of today runs on an old commit, whose submodule has files and no history", async () => {
  const box = historyBox();
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.remote, "lib");
  box.commit();
  const file = saveTasks(box, [addFeature(box, "f1")]);
  addOwn(
    box,
    "mine",
    "name: mine\ndescription: Mine.\nroles:\n  maker: { tools: [edit, execute] }\nsteps:\n  maker:\n",
  );
  await box.init("--patterns", "mine");
  const calls = await box.model(
    authors((name) => `${solution(name)}; ls lib; git -C lib rev-list --all --count; git status -s`),
  );

  expect((await box.json(command(file, "mine"))).runs).toMatchObject([{ status: "passed", resolved: true }]);
  expect(calls[1].results[0]).toMatch(/^README.md\n1\n\?\? src\/\n</);
});

test("it stops once the runs of three tasks in a row are lost", async () => {
  const box = historyBox();
  const file = saveTasks(
    box,
    ["f1", "f2", "f3", "f4"].map((name) => addFeature(box, name)),
  );
  // The judge's checkouts lie elsewhere, so only the teams' set-up fails.
  box.write(CONFIG_FILE, "patterns: []\nverify: sh check.sh\nsetup: pwd | grep -v agent-patterns-eval-\n");
  const { leftOut, exitCode } = await box.json(command(file, "copilot"));
  expect(leftOut.map(({ reason }) => reason.split(/[:,]/)[0])).toEqual([
    ...Array(3).fill("The set-up failed"),
    "It was not tried",
  ]);
  expect(exitCode).toBe(1);
  expect(readdirSync(box.env.TMPDIR).filter((name) => name.startsWith("agent-patterns"))).toEqual([]);
});
