import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { installed } from "../../support/sandbox.ts";
import { bash, choose, GOOD, team } from "../../support/script.ts";

const RUN = ["run", "code_generation", "Build it", "--yolo", "--pr"];

async function building(command) {
  const box = await installed();
  box.write(".gitignore", ".env\ncache/\n*.log\n");
  box.commit();
  box.git("push", "-q");
  const reviewer = [choose("pass", GOOD)];
  await box.model(team({ developer: [[bash(command), "Done."]], reviewer }));
  return box;
}

/** Every path in any commit that a push would send. */
const published = (box, { work }) =>
  box
    .git("log", "--format=", "--name-only", `origin/main..${work.commit}`)
    .split("\n")
    .filter(Boolean)
    .sort();

test("a role's own commit stays reachable, and is not what gets published", async () => {
  const box = await building("echo $$ > f && git add -A && git commit -qm Theirs");
  const clean = await box.json([...RUN, "--worktree"]);
  expect(box.git("log", "--format=%s", `main..${clean.work.commit}`)).toBe("Build it");
  expect(box.git("for-each-ref", "--format=%(subject)", "refs/agent-patterns/kept")).toBe("Theirs");

  box.write("notes", "mine\n");
  expect(published(box, await box.json(RUN))).toEqual(["f"]);
  expect(box.read("notes")).toBe("mine\n");
});

test("what the user changes while the run is stopped stays theirs, over several resumes", async () => {
  const box = await building("echo x > f");
  await box.cli([...RUN, "--max-turns", "1"]);
  box.write("notes", "mine\n");
  await box.cli(["resume", "--max-turns", "2"]);
  box.write("README.md", "mine\n");
  const run = await box.json(["resume", "--max-turns", "9"]);
  expect([run.files.map(({ path }) => path), published(box, run)]).toEqual([["f"], ["f"]]);
});

test("a file that both have changed by then is not published", async () => {
  const box = await building("echo x > f");
  await box.cli([...RUN, "--max-turns", "2"]);
  box.edit("f", (text) => `${text}mine\n`);
  const run = await box.json(["resume", "--max-turns", "9"]);
  expect([run.reason, await itemsOf(box)]).toEqual([expect.stringMatching(/your own edits to: f$/), []]);
});

test("ignored files stay the user's when a role rewrites .gitignore", async () => {
  const box = await building("echo other > .gitignore; echo x > logs/README");
  for (const path of [".env", "cache/a", "logs/a.log"]) box.write(path, "mine\n");
  expect(published(box, await box.json(RUN))).toEqual([".gitignore", "logs/README"]);
});

test("they stay out even if the role also commits them", async () => {
  const box = await building("echo other > .gitignore; git add -A; git commit -qm All");
  for (const path of [".env", "cache/a"]) box.write(path, "mine\n");
  expect(published(box, await box.json(RUN))).toEqual([".gitignore"]);
});

test.each([
  ["core.safecrlf", (box) => box.edit(".git/config", (text) => `${text}[core]\nautocrlf\nsafecrlf\n`)],
  ["assume-unchanged", (box) => box.git("update-index", "--assume-unchanged", "README.md")],
  ["skip-worktree", (box) => box.git("update-index", "--skip-worktree", "README.md")],
])("%s hides no change, and costs no backup", async (_, prepare) => {
  const box = await building("echo x > README.md");
  prepare(box);
  box.write("README.md", "mine\n");
  const { id, files } = await box.json(RUN.slice(0, -1));
  expect(files).toMatchObject([{ path: "README.md" }]);
  expect(box.git("show", `refs/agent-patterns/before/${id}:README.md`)).toBe("mine");
});

test("a worktree's commit moves no branch that a role switched to", async () => {
  const box = await building("git switch mine && echo x > f");
  box.git("branch", "mine");
  const run = await box.json([...RUN, "--worktree"]);
  expect([published(box, run), box.git("rev-parse", "mine")]).toEqual([["f"], box.git("rev-parse", "main")]);
  expect(box.git("-C", run.worktree.path, "status", "--porcelain", "--branch")).toBe(`## ${run.work.branch}`);
});
