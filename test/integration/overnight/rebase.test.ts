import { expect, test } from "vitest";
import { itemsOf, remoteTip } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { BUILD, developer, does, FAILING_TEST, FIX, PASS, project } from "../../support/project.ts";
import { promptsOf, team } from "../../support/script.ts";

const REBASE = ["runs", "rebase"];
const CLASH = { "add.sh": "echo $(($1 - $2)) # theirs\n" };
const RESOLVE = "echo 'echo $(($1 + $2)) # theirs' > add.sh";
const subjectsOn = (box, { work }) =>
  box.git("log", "--format=%s", `origin/main..${work.branch}`).split("\n");
const isOnMain = (box, { work }) =>
  box.git("merge-base", "origin/main", work.branch) === remoteTip(box, "main");

async function passed(flags = ["--pr"]) {
  const box = await project({ files: FAILING_TEST });
  const calls = await developer(box, FIX);
  const run = await box.json([...BUILD, ...flags]);
  calls.length = 0;
  return { box, run, calls };
}

/** Somebody else pushes, and the person has not even fetched. */
function moveMain(box, files) {
  const before = box.git("rev-parse", "HEAD");
  for (const [path, text] of Object.entries(files)) box.write(path, text);
  box.git("add", ...Object.keys(files));
  box.git("commit", "-qm", "Theirs");
  box.git("push", "-q");
  box.git("reset", "-q", "--hard", before);
  box.git("update-ref", "refs/remotes/origin/main", before);
}

test("a clean rebase needs no model, checks again, keeps each commit, and can be undone", async () => {
  const { box, run, calls } = await passed();
  box.git("switch", "-q", run.work.branch);
  box.write("mine.txt", "mine\n");
  box.git("add", "mine.txt");
  box.git("commit", "-qm", "Mine", "--author", "Other <other@example.invalid>");
  const tip = box.git("rev-parse", "HEAD");
  box.git("switch", "-q", "main");
  moveMain(box, { "new.txt": "new\n" });
  const [checks, head] = [box.checkRuns().length, box.git("rev-parse", "HEAD")];

  const rebased = await box.json(REBASE);
  expect(rebased).toMatchObject({
    status: "passed",
    parent: run.id,
    proven: true,
    concerns: [],
    notices: [],
  });
  expect([calls, isOnMain(box, rebased), box.git("rev-parse", "HEAD")]).toEqual([[], true, head]);
  expect(box.checkRuns().length).toBeGreaterThan(checks);
  expect(box.git("log", "--format=%an %s", `origin/main..${run.work.branch}`)).toBe(
    "Other Mine\nTest Fix add",
  );
  expect(box.git("rev-parse", `${run.work.branch}^{tree}`)).toBe(rebased.tree);
  const [draft, ...others] = (await itemsOf(box)).filter(({ state }) => state === "pending");
  expect([draft.commit, others]).toEqual([rebased.work.commit, []]);
  expect((await box.json(["review", "show", draft.id])).body).toMatch(/^Done\./);

  expect((await box.cli(REBASE)).stdout).toMatch(/already on the latest origin\/main/);
  await box.cli(["runs", "undo"], { reject: true });
  expect(box.git("rev-parse", run.work.branch)).toBe(tip);

  // The branch is on its old base again, and a follow-up must not take main's change for its own.
  await developer(box, "echo more > more.txt");
  const next = await box.json(["say", run.id, "Add more"]);
  expect(next.files.map(({ path }) => path)).toEqual(["add.sh", "mine.txt", "more.txt"]);
  expect(isOnMain(box, await box.json(REBASE))).toBe(true);
});

test("a conflict goes to the author, and a marker that is left does not pass", async () => {
  const { box, run } = await passed();
  moveMain(box, CLASH);
  const calls = await developer(box, "cat add.sh", RESOLVE);
  const rebased = await box.json([...REBASE, run.id]);

  expect(rebased).toMatchObject({ status: "passed", files: [{ path: "add.sh" }] });
  expect(promptsOf(calls, "developer")).toEqual([
    expect.stringMatching(/conflict marker: add.sh/),
    expect.any(String),
  ]);
  expect([isOnMain(box, rebased), subjectsOn(box, rebased)]).toEqual([true, ["Fix add"]]);
  expect(box.git("show", `${run.work.branch}:add.sh`)).toBe("echo $(($1 + $2)) # theirs");
});

test("work that fails on the new base does not pass or move, and `say` goes on from there", async () => {
  const { box, run, calls } = await passed();
  moveMain(box, { "test/a-new.sh": '[ "$(sh add.sh 9 4)" = 5 ]\n', "test/sum.sh": "true\n" });
  expect(await box.json(REBASE)).toMatchObject({
    exitCode: 3,
    reason: expect.stringContaining("current base"),
  });
  expect([calls, box.git("rev-parse", run.work.branch)]).toEqual([[], run.work.commit]);

  await developer(box, `echo '[ $1 = 9 ] && echo 5 || echo $(($1 + $2))' > add.sh`);
  const fixed = await box.json(["say", run.id, "Keep the new test green"]);
  expect([fixed.status, isOnMain(box, fixed)]).toEqual(["passed", true]);
  expect(box.git("diff", "--name-only", "origin/main", run.work.branch)).toBe("add.sh");
});

test.each([
  ["cleanly", { "new.txt": "new\n" }],
  ["with a conflict", CLASH],
])("a published branch has the base merged in %s, so that nothing is forced", async (_, files) => {
  const { box, run } = await passed();
  const github = await serveGitHub(box);
  await box.cli(["review", "approve", "--all"], { reject: true });
  moveMain(box, files);
  await developer(box, RESOLVE);
  const { work } = await box.json(REBASE);

  expect(box.git("log", "-1", "--format=%P", work.commit)).toBe(
    `${run.work.commit} ${remoteTip(box, "main")}`,
  );
  await box.cli(["review", "approve", "--all"], { reject: true });
  expect([remoteTip(box, work.branch), github.pulls.length]).toEqual([work.commit, 1]);
});

test("a rebase makes no pass of work that no judge has passed", async () => {
  const box = await project({ files: FAILING_TEST });
  await box.model(team({ developer: [does(FIX)], reviewer: [PASS.replace('"pass"', '"revise"')] }));
  expect((await box.json([...BUILD, "--worktree"])).status).toBe("unresolved");
  moveMain(box, { "new.txt": "new\n" });
  const rebased = await box.json(REBASE);
  expect([rebased.status, isOnMain(box, rebased)]).toEqual(["unresolved", true]);
});

test("a plain run is checked again on the person's files as they are", async () => {
  const { box, calls } = await passed([]);
  expect((await box.cli(REBASE)).stdout).toContain("nothing to rebase");
  box.write("new.txt", "new\n");
  box.git("add", "new.txt");
  box.git("commit", "-qm", "New");
  expect(await box.json(REBASE)).toMatchObject({
    status: "passed",
    files: [{ path: "add.sh" }],
    concerns: [],
  });
  expect([calls, box.read("add.sh")]).toEqual([[], "echo $(($1 + $2))\n"]);
});

test.each(["--pr", "--worktree"])(
  "`say` does not claim a rebase that was taken back, under %s",
  async (flag) => {
    const { box, run } = await passed([flag]);
    moveMain(box, { "new.txt": "new\n" });
    box.git("pull", "-q");
    await box.model(
      team({ developer: [does("git rebase origin/main", "Rebased onto main.")], reviewer: [PASS] }),
    );
    const said = await box.json(["say", run.id, "rebase onto main"]);
    expect(said).toMatchObject({ status: "unresolved", notices: [expect.stringContaining("runs rebase")] });
    expect(said.answer).toBeUndefined();

    const rebased = await box.json([...REBASE, run.id]);
    expect([rebased.status, isOnMain(box, rebased)]).toEqual(["passed", true]);
  },
);
