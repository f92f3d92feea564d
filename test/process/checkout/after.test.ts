import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, developer, FIX, project } from "../../support/project.ts";

const WORK = `${FIX}; rm test/zero.sh; mkdir new; printf '\\0\\1' > new/data.bin; echo more >> notes.txt`;

test("`runs undo` takes back the run's changes alone, and `runs diff` redoes them", async () => {
  const box = await project({ config: "" });
  box.write("notes.txt", "mine\n");
  await developer(box, WORK);
  const { id } = await box.json(BUILD);
  const status = () => box.git("status", "--porcelain", ":!docs");
  box.write("README.md", "later\n");
  const done = status();

  box.edit("add.sh", (text) => `${text}# mine\n`);
  expect([(await box.json(["runs", "undo", id])).error.message, status()]).toEqual([
    expect.stringMatching(/: add\.sh$/),
    done,
  ]);
  box.edit("add.sh", (text) => text.replace("# mine\n", ""));
  await box.cli(["runs", "undo", id], { reject: true });
  expect([status(), box.read("notes.txt")]).toEqual([" M README.md\n?? notes.txt", "mine\n"]);
  expect((await box.json(["runs", "undo", id])).files).toEqual([]);

  await box.spawn("git", ["apply"], {
    input: `${(await box.cli(["runs", "diff", id])).stdout}\n`,
    reject: true,
  });
  expect([status(), box.read("new/data.bin")]).toEqual([done, "\0\u0001"]);
});

test("undoing a run withdraws its draft", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX);
  const { id, worktree } = await box.json([...BUILD, "--worktree", "--pr"]);
  await box.cli(["runs", "undo", id], { reject: true });
  expect([
    await itemsOf(box),
    box.git("rev-parse", worktree.branch),
    box.git("-C", worktree.path, "status", "--porcelain"),
  ]).toMatchObject([[{ state: "dismissed" }], box.git("rev-parse", "main"), ""]);
});

test("`runs clean` frees what is saved elsewhere, and keeps the rest with a reason", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX);
  const start = (title, ...flags) => box.json([...BUILD, "--worktree", "--title", title, ...flags]);
  const [pushed, edited] = [await start("pushed"), await start("edited")];
  for (const { work } of [pushed, edited]) box.git("push", "-q", "origin", work.branch);
  box.write(`${edited.worktree.path}/mine.txt`, "mine\n");
  await start("unpublished");
  await start("queued", "--pr");
  const stopped = await start("stopped", "--max-turns", "2");

  const planned = await box.json(["runs", "clean", "--dry-run"]);
  expect(box.exists(pushed.worktree.path)).toBe(true);
  const { freed, kept } = await box.json(["runs", "clean"]);
  expect(freed).toEqual(planned.freed);
  expect(freed.filter(({ kind }) => kind !== "backup").map(({ name }) => name)).toEqual([
    pushed.worktree.path,
    pushed.work.branch,
  ]);
  expect(
    kept
      .filter(({ kind }) => kind === "worktree")
      .map(({ reason }) => reason)
      .sort(),
  ).toEqual([
    "it has uncommitted changes: mine.txt",
    "its commits are on no other branch",
    "its draft waits in the queue",
  ]);
  expect([box.exists(pushed.worktree.path), box.exists(stopped.worktree.path)]).toEqual([false, true]);
});

test("it frees the backup of a large file, but not one that a role overwrote, nor a dropped stash", async () => {
  const box = await project({ config: "" });
  const has = async (object) => !(await box.spawn("git", ["cat-file", "-e", object])).failed;
  box.write("README.md", "dropped\n");
  const dropped = box.git("stash", "create");
  box.write("large.bin", randomBytes(2_000_000));
  const large = box.git("hash-object", "large.bin");
  await developer(box, FIX, "echo theirs > notes.txt");
  await box.cli(BUILD);
  expect(await has(large)).toBe(true);
  box.git("checkout", "README.md");
  await box.cli(["runs", "clean"]);
  expect([await has(large), await has(dropped), box.git("for-each-ref", "refs/agent-patterns")]).toEqual([
    false,
    true,
    "",
  ]);

  box.write("notes.txt", "mine\n");
  await box.cli(BUILD);
  expect((await box.json(["runs", "clean"])).kept).toMatchObject([
    { kind: "backup", reason: expect.stringContaining("notes.txt") },
  ]);
  box.git("fsck");
});
