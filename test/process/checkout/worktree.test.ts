import { expect, test } from "vitest";
import { BUILD, developer, FIX, project, publishedPaths } from "../../support/project.ts";
import { appears, journalOf, survivors } from "../../support/runs.ts";

test("a worktree gets `copy` and `setup`, and commits neither", async () => {
  const config = "verify: test -f local.cfg -a -f lock -a -f extra\nsetup: touch lock\ncopy: ['*.cfg']";
  const box = await project({ config });
  box.write("local.cfg", "secret\n");
  await developer(box, FIX);
  const run = await box.json([...BUILD, "--worktree", "--setup", "touch extra"]);
  expect([run.checks, publishedPaths(box, run)]).toMatchObject([[{ before: 0, after: 0 }], ["add.sh"]]);
});

test("a failed set-up stops the run before any model call, with its output", async () => {
  const box = await project({ config: "setup: echo no-$((6 * 7)); exit 3" });
  const calls = await developer(box, FIX);
  expect([await box.json([...BUILD, "--worktree"]), calls]).toMatchObject([
    { status: "failed", reason: expect.stringMatching(/exit code 3.*no-42/s) },
    [],
  ]);
});

test("a post-checkout hook that fails is named, and nothing stays", async () => {
  const box = await project();
  box.write(".git/hooks/post-checkout", "#!/bin/sh\necho git-lfs was not found >&2; exit 2\n", 0o755);
  expect((await box.json([...BUILD, "--worktree"])).error.message).toContain("git-lfs was not found");
  expect([
    box.git("branch", "--list", "agent/*"),
    box.git("worktree", "list").split("\n").length,
    box.exists("../repo.worktrees"),
  ]).toEqual(["", 1, false]);
});

test("a resume on another branch is refused, with the way back", async () => {
  const box = await project();
  await developer(box, FIX);
  await box.cli([...BUILD, "--max-turns", "2"]);
  box.git("switch", "-qc", "other");
  expect((await box.json(["resume", "--max-turns", "9"])).error.hint).toContain("git switch main");
});

test.each([false, true])(
  "a worktree that is gone gets its files and its set-up back (made again: %s)",
  async (isRemade) => {
    const box = await project({ config: "verify: test -d deps\nsetup: mkdir deps" });
    await developer(box, FIX);
    const { worktree } = await box.json([...BUILD, "--worktree", "--max-turns", "3"]);
    box.git("worktree", "remove", "--force", worktree.path);
    if (isRemade) box.git("worktree", "add", "-q", worktree.path, worktree.branch);
    const run = await box.json(["resume", "--max-turns", "9"]);
    expect([publishedPaths(box, run), run.turns.length, box.exists(`${worktree.path}/deps`)]).toEqual([
      ["add.sh"],
      4,
      true,
    ]);
  },
);

const HOLD = 'test -f "$HOME/held" || { touch "$HOME/held"; sleep 600; }';

test.each([
  ["SIGINT", "a check", `verify: grep -q - add.sh || ${HOLD}`, []],
  ["SIGTERM", "the set-up", `setup: ${HOLD}`, ["--worktree"]],
  ["SIGHUP", "the baseline", `verify: ${HOLD}`, []],
])(
  "%s during %s is an orderly stop, and a file that the person then adds stays out",
  async (signal, _, config, flags) => {
    const box = await project({ config });
    await developer(box, FIX);
    const running = box.cli([...BUILD, "--pr", ...flags]);
    await appears(box, "../home/held");
    running.kill(signal);
    expect([(await running).exitCode, survivors(box)]).toEqual([130, 0]);

    // As on a full disk, where the stop cannot be journaled.
    if (signal === "SIGINT") box.edit(journalOf(box), (text) => text.replace(/.*\n$/, ""));
    box.write("private.txt", "mine\n");
    expect(publishedPaths(box, await box.json(["resume"]))).toEqual(["add.sh"]);
  },
);
