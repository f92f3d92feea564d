// Runs in the kinds of repository that other machines have.
import { readdirSync, renameSync, rmSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, test } from "vitest";
import { BUILD, developer, FAILING_TEST, FIX, project, publishedPaths } from "../../support/project.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { imitating, windowsEnv } from "../../support/systems.ts";
import { newGitFolder, optionalTool } from "../../support/tools.ts";

const newGit = newGitFolder();
const PROVEN = { status: "passed", proven: true };

/** Replaces the box's repo by a clone of its remote. */
function cloneAgain(box, ...flags) {
  box.git("-C", box.remote, "config", "uploadpack.allowFilter", "true");
  box.git("clone", "-q", ...flags, `file://${box.remote}`, "../again");
  rmSync(box.root, { recursive: true });
  renameSync(box.path("../again"), box.root);
}

test.skipIf(!newGit)(
  "a repository that keeps its refs in a reftable gets its branch, and a plain run's edit",
  async () => {
    const box = await project({ files: FAILING_TEST });
    box.env.PATH = [newGit, box.env.PATH].join(delimiter);
    cloneAgain(box, "--ref-format=reftable");
    await developer(box, `git log -1 origin/main && ${FIX}`);
    const run = await box.json([...BUILD, "--worktree"]);
    expect([run, publishedPaths(box, run)]).toMatchObject([PROVEN, ["add.sh"]]);
    expect(box.git("rev-parse", "--show-ref-format", run.work.branch)).toBe(`reftable\n${run.work.commit}`);

    expect(await box.json(BUILD)).toMatchObject(PROVEN);
    expect(box.read("add.sh")).toContain("+");
  },
);

test.each([
  ["the system's git", undefined, []],
  ["the system's git", undefined, ["--worktree"]],
  ...(newGit ? [["a new git", newGit, ["--worktree"]]] : []),
])("a blobless, sparse clone downloads nothing more, with %s %3$j", async (_, git, flags) => {
  const box = await project({ files: { ...FAILING_TEST, "far/old.txt": "one\n", "far/package.json": "{}" } });
  if (git) box.env.PATH = [git, box.env.PATH].join(delimiter);
  box.write("far/old.txt", "two\n");
  box.commit();
  box.git("push", "-q");
  cloneAgain(box, "--filter=blob:none", "--sparse");
  box.git("sparse-checkout", "set", ".github", "test");
  // Every download starts this program, whichever repository asks for it.
  box.write(
    "../upload-pack",
    `#!/bin/sh\ntouch '${box.folder}/downloaded'\nexec git upload-pack "$@"\n`,
    0o755,
  );
  box.git("config", "remote.origin.uploadpack", box.path("../upload-pack"));

  await developer(box, FIX);
  const run = await box.json([...BUILD, ...flags]);
  expect(run).toMatchObject({ ...PROVEN, files: [{ path: "add.sh" }] });
  expect(box.exists("../downloaded")).toBe(false);
  expect(box.git("show", `${run.work?.commit ?? "HEAD"}:far/old.txt`)).toBe("two");
  expect(box.exists("../downloaded")).toBe(true);
});

test.skipIf(!optionalTool("git-lfs"))(
  "checks read a file that is kept in LFS, and a new one is committed as a pointer",
  async () => {
    const box = await project({ files: { ...FAILING_TEST, "test/data.sh": "grep -qx large data.bin\n" } });
    box.git("lfs", "install");
    box.git("lfs", "track", "*.bin");
    box.write("data.bin", "large\n");
    box.commit();
    await developer(box, `${FIX}; echo more > new.bin; echo 'grep -qx more new.bin' > test/new.sh`);
    const run = await box.json([...BUILD, "--worktree"]);
    expect(run).toMatchObject(PROVEN);
    expect(box.git("show", `${run.work.commit}:new.bin`)).toContain("git-lfs");
    box.git("switch", "-q", "--detach", run.work.commit);
    expect(box.read("new.bin")).toBe("more\n");
  },
);

test.each([
  ["here", (box) => box.git("branch", "agent")],
  ["here, in another case", (box) => box.git("branch", "Agent")],
  ["on the remote", (box) => box.git("push", "-q", "origin", "main:agent")],
])("a branch named agent %s leaves the run another name, which can be pushed", async (_, makeBranch) => {
  const box = await project({ files: FAILING_TEST });
  makeBranch(box);
  await developer(box, FIX);
  const { work } = await box.json([...BUILD, "--worktree"]);
  expect(work.branch).toMatch(/^agent-/);
  box.git("push", "-q", "origin", work.branch);
});

test("a folder whose name is not ASCII holds a run, its undo and its clean-up", async () => {
  const box = sandbox({ name: "작업 Zoë" });
  box.env.XDG_STATE_HOME = box.path("../상태");
  await box.init();
  box.edit(CONFIG, (text) => `${text}verify: test -f 폴더/파일.txt -a -f node_modules/꾸러미/색인.js\n`);
  box.write(".gitignore", "node_modules/\n");
  box.write("node_modules/꾸러미/색인.js", "");
  box.commit();
  await developer(box, "mkdir 폴더; echo 안녕 > 폴더/파일.txt");
  const run = await box.json(BUILD);
  expect([run.status, box.read("폴더/파일.txt")]).toEqual(["passed", "안녕\n"]);
  await box.cli(["runs", "undo", run.id], { reject: true });
  expect(box.exists("폴더")).toBe(false);
});

test("under Windows' rules, with Path for PATH, a run passes, checks in Git Bash and cannot push", async () => {
  const verify = `verify: FOO=1 sh check.sh && [ "$SHELL_NAME $CI" = "Git Bash true" ]`;
  const box = await project({ files: FAILING_TEST, config: verify });
  const before = box.remoteRefs();
  await developer(box, `${FIX}; git push origin HEAD:refs/heads/leak`);
  // Linux finds no program by `Path`, so the CLI's own process.env keeps a PATH, which lacks Git for Windows.
  const env = { Path: windowsEnv(box).Path };
  const run = await imitating("win32", () => box.json([...BUILD, "--worktree"], { env }));
  expect([run, box.remoteRefs()]).toMatchObject([{ status: "passed" }, before]);
});

test("under a long TMPDIR, the checks of a run and of `check` get CI and a short one", async () => {
  const verify = `verify: sh check.sh && [ "$CI" = true ] && [ $(printf %s "$TMPDIR" | wc -c) -le 64 ] && [ -d "$TMPDIR" ]`;
  const box = await project({ files: FAILING_TEST, config: verify });
  box.env.TMPDIR = box.path("../private/var/folders/zz/zyxvpxvq6csfxvn_n0000000000000/T");
  box.write(`${box.env.TMPDIR}/.keep`, "");
  await developer(box, FIX);
  expect(await box.json(BUILD)).toMatchObject({ status: "passed" });
  expect(await box.json(["check"])).toMatchObject({ status: "passed" });
});

// On Linux only git folds case here. On macOS and Windows the disk does too.
test.each([
  ["a file", "mv Notes.md x && mv x notes.md", ["Lib/a.sh", "notes.md"]],
  ["a file with an edit", "git mv Notes.md notes.md && echo more >> notes.md", ["Lib/a.sh", "notes.md"]],
  ["a folder", "mv Lib x && mv x lib", ["Notes.md", "lib/a.sh"]],
])("a rename of %s that changes only the case is committed, applied and undone", async (_, rename, names) => {
  const box = await project({ files: { ...FAILING_TEST, "Notes.md": "notes\n", "Lib/a.sh": "a\n" } });
  box.git("config", "core.ignoreCase", "true");
  const ours = (paths) => paths.filter((path) => /^(notes\.md|lib\/a\.sh)$/i.test(path)).sort();
  const onDisk = () => ours(readdirSync(box.root, { recursive: true }));
  await developer(box, `${FIX}; ${rename}`);
  const { work } = await box.json([...BUILD, "--worktree"]);
  expect(ours(box.git("ls-tree", "-r", "--name-only", work.commit).split("\n"))).toEqual(names);

  const run = await box.json(BUILD);
  expect([run.status, onDisk()]).toEqual(["passed", names]);
  await box.cli(["runs", "undo", run.id], { reject: true });
  expect([onDisk(), box.read("Notes.md")]).toEqual([["Lib/a.sh", "Notes.md"], "notes\n"]);
});
