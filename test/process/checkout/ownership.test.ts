import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import {
  codesOf,
  developer,
  FAILING_TEST,
  FIX,
  PASS,
  project,
  publishedPaths,
} from "../../support/project.ts";
import { bash, team } from "../../support/script.ts";

const SOLO = ["run", "solo", "Fix add", "--yolo"];

/** An author's turn, in which the person does something after the author's last tool call. */
function meanwhile(box, call, act) {
  const report = () => {
    act();
    return "Done.";
  };
  return box.model(team({ developer: [[call, report]], reviewer: [PASS] }));
}

describe("a role's git", () => {
  test("a stash that the role pops itself is its own work, beside an old stash of the same file", async () => {
    const box = await project();
    box.write("README.md", "an old idea\n");
    box.git("stash");
    await developer(box, `${FIX}; echo docs >> README.md; git stash; sh check.sh; git stash pop`);
    expect(publishedPaths(box, await box.json([...SOLO, "--pr", "--worktree"]))).toEqual([
      "README.md",
      "add.sh",
    ]);
  });

  test("the person's stash is no way past --protect", async () => {
    const box = await project({ files: FAILING_TEST });
    box.write("test/sum.sh", "true\n");
    box.git("stash");
    await developer(box, "echo x > other; git stash apply");
    const run = await box.json([...SOLO, "--protect", "test/", "--max-turns", "2"]);
    expect(run.status).not.toBe("passed");
  });

  test("a switch to another commit is no part of the work", async () => {
    const box = await project();
    // A reflog counts in seconds, so this switch may seem to be within the turn. Here it always does.
    await box.spawn("git", ["switch", "-qc", "feature"], { env: { GIT_COMMITTER_DATE: "2099-01-01 00:00" } });
    box.write("feature.txt", "kept\n");
    box.commit("feature");
    box.git("push", "-q", "-u", "origin", "feature");
    await developer(box, `git checkout -q -b agent/fix origin/main; ${FIX}; git commit -qam fix`);
    const { work } = await box.json([...SOLO, "--pr"]);
    expect([box.git("diff", "--name-only", "feature", work.commit), box.read("feature.txt")]).toEqual([
      "add.sh",
      "kept\n",
    ]);
  });

  test("a backdated commit is taken off the person's branch too", async () => {
    const box = await project();
    const head = box.git("rev-parse", "HEAD");
    await developer(box, `${FIX}; GIT_COMMITTER_DATE="2001-01-01 00:00" git commit -qam fix`);
    await box.json(SOLO);
    expect(box.git("rev-parse", "HEAD")).toBe(head);
  });

  test("what the person stages stays, if the role leaves the index alone", async () => {
    const box = await project();
    box.write("notes.txt", "mine\n");
    await meanwhile(box, bash(`${FIX}; git tag -l`), () => box.git("add", "notes.txt"));
    await box.json(SOLO);
    expect(box.git("diff", "--cached", "--name-only")).toBe("notes.txt");
  });

  test("a merge that the person begins stays", async () => {
    const box = await project();
    box.git("switch", "-qc", "side");
    box.write("side.txt", "private\n");
    box.commit("side");
    box.git("switch", "-q", "main");
    await meanwhile(box, bash(`${FIX}; git add add.sh; git restore --staged add.sh`), () =>
      box.git("merge", "--no-ff", "--no-commit", "side"),
    );
    await box.json(SOLO);
    expect([box.exists(".git/MERGE_HEAD"), box.git("diff", "--cached", "--name-only")]).toEqual([
      true,
      "side.txt",
    ]);
  });
});

describe("a file that the person saves in an author's turn", () => {
  const create = { calls: [{ tool: "create", args: { path: "new.sh", file_text: "true\n" } }] };
  test.each([
    ["an edit tool", create],
    ["a command", bash("echo true > new.sh")],
  ])("holds the draft and outlives an undo, beside %s", async (_, call) => {
    const box = await project();
    await meanwhile(box, call, () => box.write("private.txt", "mine\n"));
    const { id } = await box.json([...SOLO, "--pr"]);
    expect(JSON.stringify(await itemsOf(box))).toMatch(/may be yours: private\.txt"/);
    expect(await box.json(["runs", "undo", id])).toMatchObject({ files: ["new.sh"], left: ["private.txt"] });
    expect(box.read("private.txt")).toBe("mine\n");
  });
});

describe("the copy of an ignored file", () => {
  const copyOf = (box, { id }) => box.read(`.git/agent-patterns/runs/${id}/ignored/.env`);

  test("outlives a resume", async () => {
    const box = await project();
    box.write(".env", "MINE=1\n");
    await developer(box, `${FIX}; echo X=1 > .env`);
    await box.json([...SOLO, "--max-turns", "1"]);
    box.write("notes.txt", "mine\n");
    const run = await box.json(["resume", "--max-turns", "9"]);
    expect([copyOf(box, run), run.notices.join()]).toEqual(["MINE=1\n", expect.stringContaining("(.env)")]);
  });

  test("is named and kept when a role reaches out of its worktree, and a growing log is not", async () => {
    const box = await project();
    box.write(".env", "MINE=1\n");
    box.write("server.log", "one\n");
    await developer(box, `${FIX}; echo X=1 > '${box.root}/.env'; echo two >> '${box.root}/server.log'`);
    const run = await box.json([...SOLO, "--worktree"]);
    await box.cli(["runs", "clean"]);
    expect([copyOf(box, run), run.notices.join()]).toEqual(["MINE=1\n", expect.stringContaining("(.env)")]);
  });
});

describe("after a run", () => {
  test("`runs clean` keeps work that only another finished run's branch holds", async () => {
    const box = await project({ config: "" });
    await developer(box, FIX, "true");
    const { work } = await box.json([...SOLO, "--worktree"]);
    await box.json([...SOLO, "--worktree", "--base", work.branch]);
    await box.cli(["runs", "clean"]);
    expect(box.git("rev-parse", work.branch)).toBe(work.commit);
  });

  test("after `runs clean`, diff says that the files are gone, and `say` takes them from the disk", async () => {
    const box = await project();
    box.write("notes.txt", "mine\n");
    await developer(box, FIX, "echo more > more");
    const { id } = await box.json(SOLO);
    await box.cli(["runs", "clean"]);
    expect((await box.cli(["runs", "diff", id])).stderr).toContain("Git no longer has this run's files.");
    expect(await box.json(["say", id, "more"])).toMatchObject({
      status: "passed",
      files: [{ path: "add.sh" }, { path: "more" }],
    });
  });

  test("an undone commit is not in a follow-up's history", async () => {
    const box = await project();
    await developer(box, "echo leak > bad.txt", FIX);
    const { id } = await box.json([...SOLO, "--pr"]);
    await box.cli(["runs", "undo", id]);
    expect(publishedPaths(box, await box.json(["say", id, "again"]))).toEqual(["add.sh"]);
  });

  test("what a rebase brought into the worktree is not the follow-up's work", async () => {
    const box = await project();
    await developer(box, FIX, "echo '# 2' >> add.sh");
    const { id, worktree } = await box.json([...SOLO, "--pr", "--worktree", "--protect", "test/"]);
    box.write("test/new.sh", "true\n");
    box.commit("upstream");
    box.git("push", "-q");
    box.git("-C", worktree.path, "rebase", "-q", "origin/main");
    const next = await box.json(["say", id, "more"]);
    expect([next.status, codesOf(next), publishedPaths(box, next)]).toEqual(["passed", [], ["add.sh"]]);
  });
});
