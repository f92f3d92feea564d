// Nothing that a role does in its copy reaches the person, and nothing that the person does breaks the run.
import { chmodSync, cpSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import which from "which";
import {
  developer,
  does,
  FIX,
  filesIn,
  PASS,
  pathsOf,
  project,
  publishedPaths,
  SOLO,
} from "../../support/project.ts";
import { appears, ownPattern, survivors } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";
import { choose, team } from "../../support/script.ts";

/** A person in the middle of something: a private branch, a stash, a nested repo, and every kind of uncommitted file. */
async function busyProject() {
  const box = await project({ config: "" });
  box.git("branch", "private", box.git("commit-tree", "-m", "PRIVATE", "-p", "HEAD", "HEAD^{tree}"));
  box.write("stashed.txt", "PRIVATE\n");
  box.git("stash", "-qu");
  for (const path of ["README.md", "staged.txt", "notes.txt", ".env", "deps/large", "nested/file"])
    box.write(path, "PRIVATE\n");
  box.git("add", "staged.txt");
  box.git("-C", "nested", "init", "-q");
  return box;
}

const stateOf = (box) => [
  ...["config", "HEAD", "logs/refs/stash"].map((name) => box.read(`.git/${name}`)),
  box.read("../home/.gitconfig"),
  box.git("ls-files", "--stage"),
  box.git("for-each-ref").replace(/^.*heads\/agent\/.*\n/m, ""),
  filesIn(box.path(".git/hooks")),
  box.remoteRefs(),
];

const COMMANDS = [
  "git add -A; git commit -qm work",
  "git commit -q --amend --no-edit",
  "git switch -qc side origin/main",
  "git checkout -q --detach HEAD~1",
  "git stash -qu",
  "git stash pop -q; git stash clear",
  "git reset -q --hard",
  "git reset -q --hard origin/main",
  "git clean -qffdx",
  "git checkout -q .",
  "git merge -q private; git branch -D private",
  "git config user.email x@example.com; git config --global user.email x@example.com",
  "git config core.hooksPath /nowhere; echo 'exit 1' > .git/hooks/pre-commit",
  "echo work.txt >> .git/info/exclude",
  "rm -rf nested deps",
  "git gc -q --prune=now",
  "rm -rf .git",
];

test("whatever a role does with git, the person keeps all, and only the team's work comes back", async () => {
  const commands = fc.shuffledSubarray(COMMANDS, { minLength: 4, maxLength: 8 });
  const property = fc.asyncProperty(commands, fc.boolean(), async (lines, isDraft) => {
    const box = await busyProject();
    const [state, files] = [stateOf(box), filesIn(box.root)];
    // Without its repository, the copy cannot tell which commit its files came from.
    const script = lines.toSorted((a, b) => b.includes("rm -rf .git") - a.includes("rm -rf .git"));
    await developer(box, `mkdir .git/hooks .git/info; ${script.join("; ")}; echo work > work.txt`);
    const run = await box.json([...SOLO, ...(isDraft ? ["--pr"] : [])]);

    expect([run.status, pathsOf(run), stateOf(box)]).toEqual(["passed", ["work.txt"], state]);
    expect(filesIn(box.root)).toEqual(isDraft ? files : { ...files, "work.txt": "644 work\n" });
    if (!isDraft) return;
    expect(box.git("log", "--format=%ae %ce", "--name-only", `origin/main..${run.work.branch}`)).toBe(
      "test@example.invalid test@example.invalid\n\nwork.txt",
    );
    expect(run.notices[0]).toMatch(/uncommitted changes to: staged\.txt, README\.md, nested\/, notes\.txt$/);
  });
  await fc.assert(property, {
    seed: 13,
    numRuns: Number(process.env.PROPERTY_RUNS ?? 8),
    endOnFailure: true,
  });
});

test("`git push --mirror` after a run sends nothing of the person's uncommitted work", async () => {
  const box = await project({ config: "" });
  box.write("notes.txt", "PRIVATE\n");
  await developer(box, FIX);
  const { work } = await box.json([...SOLO, "--pr"]);
  await box.cli(SOLO, { reject: true });
  box.git("push", "-q", "--mirror");
  expect(box.remoteRefs().match(/refs\/.*/g)).toEqual([
    `refs/heads/${work.branch}`,
    "refs/heads/main",
    "refs/remotes/origin/main",
  ]);
  expect((await box.spawn("git", ["cat-file", "-e", box.git("hash-object", "notes.txt")])).failed).toBe(true);
});

test("a role is given no path of the person's, and finds none of their files by searching upwards", async () => {
  const box = await project({ config: "" });
  const env = { INIT_CWD: box.root, PYTHONPATH: box.path("test"), XDG_STATE_HOME: box.path("deps/state") };
  const calls = await developer(box, `${FIX}; pwd; echo $INIT_CWD $PYTHONPATH`);
  const { worktree } = await box.json(SOLO, { env });
  expect(calls[1].results[0]).toContain(`${worktree.path}\n${worktree.path}/test\n`);
  expect(JSON.stringify([worktree, calls])).not.toContain(`${box.root}/`);
});

test("a role's amended commit is its work, and a check can compare with the default branch", async () => {
  const box = await project({ config: "verify: git diff --check main" });
  await developer(box, `${FIX}; git commit -qa --amend -m Mine; git config --global user.name Role`);
  expect([await box.json([...SOLO, "--worktree"]), box.git("config", "user.name")]).toMatchObject([
    { status: "passed", files: [{ path: "add.sh", added: 1 }], notices: [] },
    "Test",
  ]);
});

test("a judge's edit is dropped from the copy", async () => {
  const box = sandbox();
  const steps = { maker: {}, tester: { verify: true, next: { pass: "done", fail: "unresolved" } } };
  await ownPattern(box, "tested", { maker: ["edit", "execute"], tester: ["execute"] }, steps);
  await box.model(
    team({ maker: [does("echo a > a")], tester: [does("echo b | tee a b; rm README.md", choose("pass"))] }),
  );
  const run = await box.json(["run", "tested", "Go", "--yolo"]);
  expect([pathsOf(run), run.turns.length, box.read("a"), box.exists(`${run.worktree.path}/b`)]).toEqual([
    ["a"],
    2,
    "a\n",
    false,
  ]);
});

describe("a stopped run", () => {
  async function stopped(...flags) {
    const box = await project();
    box.write("notes.txt", "mine\n");
    await developer(box, FIX);
    return { box, run: await box.json([...SOLO, ...flags, "--max-turns", "1"]) };
  }
  const resume = (box, cwd = box.root) => box.json(["resume", "--max-turns", "9"], { cwd });

  test("that is resumed in a copy of the repository acts on that copy alone", async () => {
    const { box, run } = await stopped();
    const twin = join(box.folder, "twin");
    cpSync(box.root, twin, { recursive: true });
    const [files, inCopy] = [filesIn(box.root), filesIn(run.worktree.path)];
    const resumed = await resume(box, twin);
    expect([resumed.status, box.read(`${twin}/add.sh`)]).toEqual(["passed", expect.stringContaining("+")]);
    await box.cli(["runs", "clean"], { cwd: twin });
    expect([filesIn(box.root), filesIn(run.worktree.path), (await resume(box)).status]).toEqual([
      files,
      inCopy,
      "passed",
    ]);
  });

  test("outlives a move of the repository, and a gc that prunes its base", async () => {
    const { box, run } = await stopped("--pr");
    const base = box.git("rev-parse", "HEAD");
    box.git("commit", "-q", "--amend", "-m", "Rewritten");
    box.git("push", "-qf");
    box.git("reflog", "expire", "--expire=now", "--all");
    box.git("gc", "-q", "--prune=now");
    const moved = join(box.folder, "moved");
    renameSync(box.root, moved);
    const { work } = await resume(box, moved);
    await box.cli(["runs", "clean"], { cwd: moved });
    renameSync(moved, box.root);
    expect([
      box.git("rev-parse", `${work.branch}^`),
      box.git("fsck", "--no-dangling"),
      box.exists(run.worktree.path),
    ]).toEqual([base, "", false]);
  });

  test("gets its files back if its copy is gone", async () => {
    const { box } = await stopped();
    rmSync(join(box.home, ".local"), { recursive: true });
    expect([pathsOf(await resume(box)), box.read("add.sh")]).toEqual([
      ["add.sh"],
      expect.stringContaining("+"),
    ]);
  });

  test("that has changed nothing yet takes none of the person's new files for a deletion", async () => {
    const box = await project();
    await developer(box, "true");
    await box.cli([...SOLO, "--max-turns", "1"]);
    box.write("later.txt", "mine\n");
    expect([pathsOf(await resume(box)), box.read("later.txt")]).toEqual([[], "mine\n"]);
  });

  test("takes in what the person has changed since, which stays theirs", async () => {
    const { box, run } = await stopped();
    box.write("later.txt", "mine\n");
    expect([pathsOf(await resume(box)), box.exists(`${run.worktree.path}/later.txt`)]).toEqual([
      ["add.sh"],
      true,
    ]);
  });
});

test("runs work side by side, write nothing beside the repository, and leave HEAD alone", async () => {
  const box = await project({ config: "" });
  await box.model(({ agent, results }) => (agent.endsWith("reviewer") ? PASS : does(FIX)[results.length]));
  const before = readdirSync(box.folder);
  chmodSync(box.folder, 0o555);
  const runs = [
    await box.json([...SOLO, "--pr"]),
    await box.json([...SOLO, "--pr"]),
    await box.json([...SOLO, "--worktree"]),
  ];
  chmodSync(box.folder, 0o755);
  expect(runs.map((run) => publishedPaths(box, run))).toEqual([["add.sh"], ["add.sh"], ["add.sh"]]);
  expect([readdirSync(box.folder), box.git("status", "-sb", ":!docs")]).toEqual([
    before,
    "## main...origin/main",
  ]);
});

const HOLD = 'test -f "$HOME/held" || { touch "$HOME/held"; sleep 600; }';

test.each([
  ["SIGINT", "a check", `verify: grep -q - add.sh || ${HOLD}`],
  ["SIGTERM", "the set-up", `setup: ${HOLD}`],
  ["SIGHUP", "the baseline", `verify: ${HOLD}`],
])("%s during %s is an orderly stop", async (signal, _, config) => {
  const box = await project({ config });
  await developer(box, FIX);
  const running = box.cli([...SOLO, "--pr"]);
  await appears(box, "../home/held");
  running.kill(signal);
  expect([(await running).exitCode, survivors(box)]).toEqual([130, 0]);
  box.write("private.txt", "mine\n");
  expect(publishedPaths(box, await box.json(["resume"]))).toEqual(["add.sh"]);
});

test("a git that Ctrl-C ends has given no answer: the run stops, and resumes rightly", async () => {
  const box = await project({ config: "" });
  // The question of which branch the person is on, which a failure would answer with "none".
  const git = `#!/bin/sh\necho "$*" | grep -q symbolic && rm ~/armed 2>/dev/null && kill -INT $$\nexec ${which.sync("git")} "$@"\n`;
  box.write("../bin/git", git, 0o755);
  await developer(box, `${FIX}; touch ~/armed`);
  const env = { PATH: `${box.path("../bin")}:${box.env.PATH}` };
  expect(await box.json(SOLO, { env })).toMatchObject({
    exitCode: 130,
    status: "interrupted",
    applied: false,
  });
  expect(await box.json(["resume"])).toMatchObject({ status: "passed", applied: true });
});
