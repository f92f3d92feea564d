import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, developer, does, FAILING_TEST, FIX, PASS, project } from "../../support/project.ts";
import { installed } from "../../support/sandbox.ts";
import { bash, team, withBlock } from "../../support/script.ts";

const build = (request, ...flags) => ["run", "code_generation", request, "--yolo", ...flags];

test("the report has what waits first, then what passed, each with its one command", async () => {
  const box = await project({ files: FAILING_TEST });
  await box.model(team({ developer: [withBlock("Stuck.", { blocked: "Which \u001b[2Jdatabase?" })] }));
  const asks = await box.json(build("Add a cache"));
  await box.model(team({ developer: [does(FIX, { text: "Done.", credits: 1.25 })], reviewer: [PASS] }));
  const good = await box.json(build("Fix add", "--pr"));
  const [draft] = await itemsOf(box);

  const { stdout } = await box.cli(["runs"]);
  expect(stdout.replace(/, \d+m?s,/g, ", T,").replace(/\d+ tokens/g, "N tokens")).toBe(`Waiting for you (1)

${asks.id}  waiting  code_generation  Add a cache
  developer is blocked: Which database? Stuck.
  Cost: ${asks.turns.length} turn${asks.turns.length === 1 ? "" : "s"}, T, N tokens
  Next: agent-patterns resume ${asks.id} --answer "…"

Passed (1)

${good.id}  passed  code_generation  Fix add
  Files: add.sh (+1 −1)
  Proven by a test: yes
  Branch: ${good.work.branch}
  Draft: ${draft.id}, pending
  Cost: ${good.turns.length} turns, T, N tokens, 1.25 AI credits
  Next: agent-patterns review approve ${draft.id}`);

  // The second look comes from the index, which must neither differ nor go stale.
  expect((await box.cli(["runs"])).stdout).toBe(stdout);
  await box.cli(["resume", "--answer", "Any"]);
  await box.cli(["review", "dismiss", draft.id]);
  const groups = async () => (await box.json(["runs"])).runs.map(({ id, group }) => [id, group]);
  const expected = [
    [good.id, "earlier"],
    [asks.id, "passed"],
  ];
  expect(await groups()).toEqual(expected);
  box.write(".git/agent-patterns/runs-index.json", "{");
  expect(await groups()).toEqual(expected);
  expect((await box.cli(["runs"], { env: { API_TOKEN: "Add a cache" } })).stdout).not.toContain(
    "Add a cache",
  );
});

test("with no id, a command is about the last run, and says so if there is none", async () => {
  const commands = ["show", "diff", "log", "watch", "stop", "rebase", "undo", "apply", "discard"];
  const box = await project({ config: "" });
  for (const command of commands)
    expect((await box.json(["runs", command])).error.code, command).toBe("no-run");
  await developer(box, "echo 1 > one.txt", "echo 2 > two.txt");
  await box.json(BUILD);
  const { id } = await box.json(BUILD);
  for (const command of commands) expect((await box.json(["runs", command])).id, command).toBe(id);
});

test("log shows each role's commands with their output, and the checks', with no secret or escape", async () => {
  const box = await project({ files: FAILING_TEST });
  await developer(box, `${FIX}; printf 'key %s \\033[2Jend' "$API_TOKEN"`);
  await box.json(BUILD, { env: { API_TOKEN: "s3cr3t-value-123" } });
  const { stdout } = await box.cli(["runs", "log"]);
  expect(stdout).toMatch(
    /^check baseline\n {2}\$ sh check.sh\n {4}FAIL: sum\n {4}exit 1\n\ndeveloper .*\n {2}\$ echo .*\n {4}key \S+ end/,
  );
  expect(stdout).not.toContain("s3cr3t");
});

test("log keeps the commands of two turns to which a provider gave the same id", async () => {
  const box = await project({ files: FAILING_TEST });
  const turn = (command) => [{ calls: [{ ...bash(command).calls[0], id: "call_0" }] }, "Done."];
  await box.model(
    team({ developer: [turn("echo one | tee a"), turn(`${FIX}; echo two`)], reviewer: [PASS] }),
  );
  await box.json(BUILD);
  expect((await box.cli(["runs", "log"])).stdout).toMatch(/tee a\n +one.*echo two\n +two/s);
});

test("discard says what goes, takes the copy, the branch and the draft, and keeps the changes readable", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX);
  const { id, work, worktree } = await box.json([...BUILD, "--pr"]);
  const state = async () => [
    box.exists(worktree.path),
    box.git("branch", "--list", "agent/*"),
    (await itemsOf(box))[0].state,
  ];

  box.write(`${worktree.path}/mine.txt`, "mine\n");
  const { stdout } = await box.cli(["runs", "discard", "--dry-run"]);
  for (const part of ["add.sh, mine.txt", worktree.path, work.branch, "draft"])
    expect(stdout).toContain(part);
  expect(await state()).toEqual([true, `  ${work.branch}`, "pending"]);
  await box.cli(["runs", "discard"], { reject: true });
  expect(await state()).toEqual([false, "", "dismissed"]);

  expect((await box.json(["runs"])).runs).toMatchObject([{ status: "discarded", group: "earlier" }]);
  for (const command of [
    ["resume", id],
    ["say", id, "More"],
    ["runs", "rebase"],
  ])
    expect((await box.json(command)).error.code).toBe("discarded");
  expect((await box.json(["runs", "apply"])).files).toEqual(["add.sh", "mine.txt"]);
});

test("discard leaves the person's files, and a discarded follow-up gives way to its parent", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX, "echo 1 > one.txt", "echo 2 > two.txt");
  const first = await box.json([...BUILD, "--pr"]);
  await box.json(["say", first.id, "One"]);
  expect((await box.json(["runs", "discard", first.id])).error.code).toBe("later-edits");
  await box.cli(["runs", "discard"], { reject: true });
  const { files, parent } = await box.json(["say", first.id, "Two"]);
  expect([parent, files.map(({ path }) => path)]).toEqual([first.id, ["add.sh", "two.txt"]]);

  await box.json(BUILD);
  expect((await box.cli(["runs", "discard"])).stdout).toContain("stay in your files");
  expect(box.read("two.txt")).toBe("2\n");
});

test.each([
  ["without permissions", ["Fix it", "--background"], "no-permission"],
  ["several issues in the foreground", ["--issue", "1", "2", "--yolo"], "usage"],
])("a run is refused at once, and leaves nothing: %s", async (_, words, code) => {
  const box = await installed();
  expect((await box.json(["run", "solo", ...words])).error.code).toBe(code);
  expect((await box.json(["runs"])).runs).toEqual([]);
});
