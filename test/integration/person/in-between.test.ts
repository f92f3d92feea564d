// What a person does with git between two steps of a job, and how the next step takes it.
import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { codesOf, developer, FIX, project, publishedPaths, SOLO } from "../../support/project.ts";
import { sandbox } from "../../support/sandbox.ts";
import { promptsOf, team } from "../../support/script.ts";

const DOCUMENT = "echo doc > add.md";
const BY_POLICY = { config: "verify: sh check.sh\npublish: draft" };

const waiting = async (box) => (await itemsOf(box)).filter(({ state }) => state === "pending");
const filesOf = (box, { work }) => box.git("diff", "--name-only", `origin/main...${work.commit}`).split("\n");

function pushToMain(box, path, text) {
  box.write(path, text);
  box.git("add", path);
  box.git("commit", "-qm", "upstream", path);
  box.git("push", "-q");
}

describe("after a plain run", () => {
  test("a touch-up of the team's files is in the next draft, which waits and names them", async () => {
    const box = await project(BY_POLICY);
    await serveGitHub(box);
    await developer(box, `${FIX}; echo junk > junk.txt`, DOCUMENT);
    const first = await box.json(SOLO);
    const pushed = box.remoteRefs();
    rmSync(box.path("junk.txt"));
    box.edit("add.sh", (text) => `${text}# mine\n`);
    box.write("notes.txt", "private\n");

    const next = await box.json(["say", first.id, "Document it", "--pr"]);
    expect([filesOf(box, next), box.remoteRefs()]).toEqual([["add.md", "add.sh"], pushed]);
    expect(JSON.stringify(await waiting(box))).toContain("may be yours: add.sh");
    expect((await box.json(["runs", "undo", next.id])).files).toEqual(["add.md"]);
    expect(box.read("add.sh")).toContain("# mine");
  });

  test("work that the person has committed is where a follow-up starts", async () => {
    const box = await project();
    await developer(box, FIX, DOCUMENT);
    const first = await box.json(SOLO);
    pushToMain(box, "add.sh", `${box.read("add.sh")}# mine\n`);
    const next = await box.json(["say", first.id, "Document it", "--pr"]);
    expect([filesOf(box, next), (await box.json(["runs", "diff", next.id])).files]).toMatchObject([
      ["add.md"],
      [{ path: "add.md" }],
    ]);
  });

  test("after a merge, a follow-up gets a branch of its own", async () => {
    const box = await project();
    await developer(box, FIX, DOCUMENT);
    const first = await box.json([...SOLO, "--pr"]);
    box.git("merge", "-q", first.work.branch);
    box.git("push", "-q");
    const next = await box.json(["say", first.id, "Document it"]);
    expect([publishedPaths(box, next), next.work.branch === first.work.branch]).toEqual([["add.md"], false]);
  });

  test("work that was thrown away can be done another way, and the team is told", async () => {
    const box = await project();
    const calls = await developer(box, "echo '# bad' >> add.sh", FIX);
    const { id } = await box.json(SOLO);
    box.git("restore", ".");
    expect(filesOf(box, await box.json(["say", id, "Another way", "--pr"]))).toEqual(["add.sh"]);
    expect(promptsOf(calls, "developer").at(-1)).toContain("out of the files");
  });

  test("a pull while the plan waits moves the run's start", async () => {
    const box = await project();
    await developer(box, "true", "echo '# team' >> add.sh");
    const { id } = await box.json([...SOLO, "--pr", "--plan"]);
    pushToMain(box, "add.sh", `# upstream\n${box.read("add.sh")}`);
    const run = await box.json(["resume", id, "--approve"]);
    expect([run.notices, box.git("rev-parse", `${run.work.commit}^`), box.checkRuns().length]).toEqual([
      [],
      box.git("rev-parse", "main"),
      3,
    ]);
    await box.cli(["runs", "undo", id], { reject: true });
    expect(box.git("status", "--porcelain", ":!docs")).toBe("");
  });
});

describe("after a run that ends on a branch", () => {
  test("the person's commits on its branch are built on, and a branch in use is not moved", async () => {
    const box = await project();
    await developer(box, FIX, DOCUMENT);
    const { id, work } = await box.json([...SOLO, "--pr"]);
    pushToMain(box, "upstream.txt", "theirs\n");
    box.git("switch", "-q", work.branch);
    box.git("merge", "-q", "--no-edit", "main");
    box.write("mine.txt", "mine\n");
    box.git("add", "mine.txt");
    box.git("commit", "-qm", "My own fix");

    expect((await box.json(["say", id, "Document it"])).error.message).toContain("is checked out in");
    box.git("switch", "-q", "main");
    expect(filesOf(box, await box.json(["say", id, "Document it"]))).toEqual([
      "add.md",
      "add.sh",
      "mine.txt",
    ]);
  });

  test("an edit in its copy is part of the next draft, which waits and names it", async () => {
    const box = await project();
    await developer(box, FIX, DOCUMENT);
    const { id, worktree } = await box.json([...SOLO, "--pr"]);
    expect(box.git("-C", worktree.path, "status", "-sb")).toBe(`## ${worktree.branch}`);
    box.write(`${worktree.path}/mine.txt`, "mine\n");
    expect(filesOf(box, await box.json(["say", id, "Document it"]))).toEqual([
      "add.md",
      "add.sh",
      "mine.txt",
    ]);
    expect(JSON.stringify(await waiting(box))).toContain("may be yours: mine.txt");
  });

  test("a role's rebase is taken back, and the person is told", async () => {
    const box = await project();
    await developer(box, FIX, `git rebase origin/main; ${DOCUMENT}`);
    const { id } = await box.json([...SOLO, "--pr", "--protect", "test/"]);
    pushToMain(box, "test/new.sh", "true\n");
    const next = await box.json(["say", id, "Rebase"]);
    expect([publishedPaths(box, next), codesOf(next), next.notices]).toEqual([
      ["add.md", "add.sh"],
      [],
      [expect.stringContaining("taken back")],
    ]);
  });

  test("it outlives the linked worktree in which the run was started", async () => {
    const box = await project();
    await developer(box, FIX, DOCUMENT);
    const cwd = `${box.folder}/linked`;
    box.git("worktree", "add", "-q", "-b", "topic", cwd);
    const { id } = await box.json([...SOLO, "--worktree"], { cwd });
    box.git("worktree", "remove", "--force", cwd);
    expect(filesOf(box, await box.json(["say", id, "Document it"]))).toEqual(["add.md", "add.sh"]);
    expect((await box.json(["runs", "clean"])).kept).toMatchObject([{ kind: "branch" }]);
  });
});

describe("`runs undo`", () => {
  test("takes a job back from its end, with its drafts", async () => {
    const box = await project();
    await developer(box, "echo leak > bad.txt", DOCUMENT, FIX);
    const first = await box.json([...SOLO, "--pr"]);
    const second = await box.json(["say", first.id, "Document it"]);

    expect((await box.json(["runs", "undo", first.id])).error.hint).toContain(`runs undo ${second.id}`);
    await box.cli(["runs", "undo", second.id], { reject: true });
    expect(await waiting(box)).toMatchObject([{ commit: first.work.commit }]);
    await box.cli(["runs", "undo", first.id], { reject: true });
    expect(await waiting(box)).toEqual([]);
    await box.cli(["runs", "clean"], { reject: true });
    expect(publishedPaths(box, await box.json(["say", first.id, "Another way"]))).toEqual(["add.sh"]);
  });
});

describe("policy does not publish", () => {
  test("after `--hold`, however the run is continued", async () => {
    const box = await project(BY_POLICY);
    await serveGitHub(box);
    await developer(box, "true", FIX, DOCUMENT);
    const { id } = await box.json([...SOLO, "--pr", "--hold", "--plan"]);
    await box.cli(["resume", id, "--approve"], { reject: true });
    await box.cli(["say", id, "Document it"], { reject: true });
    expect(box.remoteRefs()).not.toContain("agent/");
  });

  test("a draft that would carry another branch's commits into its base", async () => {
    const box = await project(BY_POLICY);
    await serveGitHub(box);
    box.git("push", "-q", "origin", "main:release");
    pushToMain(box, "unreleased.txt", "next\n");
    await developer(box, FIX);
    await box.cli([...SOLO, "--base", "release", "--max-turns", "1"]);
    await box.cli(["resume", "--pr", "--max-turns", "9"], { reject: true });
    expect([box.remoteRefs().includes("agent/"), JSON.stringify(await waiting(box))]).toEqual([
      false,
      expect.stringContaining("1 commit that release lacks"),
    ]);
    await box.cli([...SOLO, "--pr", "--base", "release"], { reject: true });
    expect(box.remoteRefs()).toContain("agent/");
  });
});

test("a repo with no commit is refused what needs one, before any model call", async () => {
  const box = sandbox();
  rmSync(box.path(".git"), { recursive: true });
  box.git("init", "-q");
  const calls = await box.model(team({}));
  for (const flags of [["--pr"], ["--attempts", "2"]])
    expect((await box.json([...SOLO, ...flags])).error.code).toBe("no-commit");
  expect(calls).toEqual([]);
});

test("a review can be continued after its change is committed", async () => {
  const box = await project();
  box.write("new.js", "export const fresh = 1;\n");
  const calls = await box.model(team({}));
  const { id } = await box.json(["run", "code_review"]);
  box.commit();
  calls.length = 0;
  await box.cli(["say", id, "Look at the names too"]);
  expect(calls[0].prompt).toContain("export const fresh");
});
