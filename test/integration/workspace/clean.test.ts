import { expect, test } from "vitest";
import { developer, FIX, project, SOLO } from "../../support/project.ts";

const namesOf = (leftovers) => leftovers.map(({ name }) => name).sort();

test("`runs clean` frees what is saved elsewhere, and names what it keeps", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX);
  const start = (title, ...flags) => box.json([...SOLO, "--worktree", "--title", title, ...flags]);
  const [pushed, edited, queued] = [
    await start("pushed"),
    await start("edited"),
    await start("queued", "--pr"),
  ];
  const stopped = await start("stopped", "--max-turns", "1");
  box.git("push", "-q", "origin", pushed.work.branch);
  box.write(`${edited.worktree.path}/mine.txt`, "mine\n");

  const planned = await box.json(["runs", "clean", "--dry-run"]);
  expect(box.exists(pushed.worktree.path)).toBe(true);
  const { freed, kept } = await box.json(["runs", "clean"]);
  expect([freed, namesOf(freed)]).toEqual([
    planned.freed,
    [pushed.worktree.path, queued.worktree.path, pushed.work.branch].sort(),
  ]);
  expect(Object.fromEntries(kept.map(({ name, reason }) => [name, reason]))).toEqual({
    [edited.worktree.path]: "only it has the changes to: mine.txt",
    [edited.work.branch]: "its commits are on no other branch",
    [queued.work.branch]: "its draft waits in the queue",
    [stopped.worktree.path]: "its run has not finished",
  });
  expect([pushed, edited, stopped].map(({ worktree }) => box.exists(worktree.path))).toEqual([
    false,
    true,
    true,
  ]);
});

test("it keeps work that only another finished run's branch holds", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX, "touch more");
  const { work } = await box.json([...SOLO, "--worktree"]);
  await box.json([...SOLO, "--worktree", "--base", work.branch]);
  await box.cli(["runs", "clean"]);
  expect(box.git("rev-parse", work.branch)).toBe(work.commit);
});

test("it keeps what the person has written in a copy since a follow-up took it over", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX, "touch more");
  const { id, worktree } = await box.json([...SOLO, "--worktree"]);
  box.write(`${worktree.path}/before.txt`, "taken over\n");
  expect((await box.json(["say", id, "More", "--yolo"])).status).toBe("passed");
  const reason = async () =>
    (await box.json(["runs", "clean", "--dry-run"])).kept.find(({ name }) => name === worktree.path)?.reason;
  expect(await reason()).toBeUndefined();
  box.write(`${worktree.path}/after.txt`, "mine\n");
  expect(await reason()).toBe("only it has the changes to: after.txt");
});
