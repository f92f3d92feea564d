import { execaSync } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { BUILD, developer, does, FIX, PASS, project, publishedPaths } from "../../support/project.ts";
import { bash, promptsOf, team } from "../../support/script.ts";

const MINE = {
  "README.md": "PRIVATE unstaged\n",
  "staged.txt": "PRIVATE staged\n",
  "notes.txt": "PRIVATE untracked\n",
  ".env": "PRIVATE ignored\n",
};

/** A person in the middle of something: a private branch, two stashes, and every kind of uncommitted file. */
async function busyProject() {
  const box = await project({ config: "" });
  box.git("switch", "-qc", "private");
  box.write("private.txt", "PRIVATE committed\n");
  box.commit("private");
  box.git("switch", "-q", "main");
  for (const name of ["one", "two"]) {
    box.write(`stashed-${name}.txt`, `PRIVATE stashed ${name}\n`);
    box.git("stash", "push", "-qum", name);
  }
  for (const [path, text] of Object.entries(MINE)) box.write(path, text);
  box.git("add", "staged.txt");
  return box;
}

const gitStateOf = (box) =>
  ["symbolic-ref HEAD", "rev-parse main private", "ls-files --stage", "stash list --format=%H%gs"].map(
    (line) => box.git(...line.split(" ")),
  );

/** Runs the commands that the run printed for getting files back. */
function recover(box, { notices }) {
  for (const [, line] of notices.join("\n").matchAll(/back[^:\n]*: ((?:git|cp) .*)/g))
    execaSync("sh", ["-c", line], { cwd: box.root, env: box.env, extendEnv: false });
}

const COMMANDS = [
  "git add -A",
  "git commit -qm work",
  "git commit -qam work",
  "git commit -q --amend --no-edit",
  "git switch -qc side",
  "git switch -q private",
  "git checkout -q --detach",
  "git stash -q",
  "git stash -qu",
  "git stash pop -q",
  "git stash drop -q",
  "git stash clear",
  "git reset -q",
  "git reset -q --hard",
  "git clean -qfdx",
  "git checkout -q .",
  "git merge -q private",
  "git cherry-pick private",
  "git branch -D private",
  "git branch -f private HEAD",
  "git rm -qf --cached README.md",
  "git gc -q --prune=now",
];

test("whatever a role does with git, the person loses nothing and publishes nothing, and the draft is the team's work", async () => {
  let drafts = 0;
  const commands = fc.array(fc.constantFrom(...COMMANDS), { minLength: 3, maxLength: 6 });
  const property = fc.asyncProperty(commands, fc.boolean(), async (lines, inWorktree) => {
    const box = await busyProject();
    const [before, refs] = [gitStateOf(box), box.remoteRefs()];
    await developer(box, `${lines.join("; ")}; echo work > work.txt`);
    const run = await box.json([...BUILD, "--pr", ...(inWorktree ? ["--worktree"] : [])]);

    expect([gitStateOf(box), box.remoteRefs()]).toEqual([before, refs]);
    recover(box, run);
    expect(Object.keys(MINE).map(box.read)).toEqual(Object.values(MINE));
    if (!run.work) return void expect(run.reason).toMatch(/would also publish your/);
    expect(publishedPaths(box, run)).toEqual(["work.txt"]);
    drafts++;
  });
  await fc.assert(property, {
    seed: 13,
    numRuns: Number(process.env.PROPERTY_RUNS ?? 12),
    endOnFailure: true,
  });
  expect(drafts).toBeGreaterThan(8);
});

test("a role that obeys AGENTS.md is told not to; its draft still works, and waits since it holds the person's notes", async () => {
  const box = await project({ config: "publish: draft" });
  const github = await serveGitHub(box);
  box.git("switch", "-qc", "feature");
  box.write("notes.txt", "mine\n");
  const calls = await developer(box, `${FIX}; git add -A; git commit -qm Fix; gh pr create --draft --fill`);
  const run = await box.json(BUILD);

  expect(promptsOf(calls, "developer")[0]).toContain("Leave git to the run");
  expect([box.git("rev-parse", "feature"), box.git("status", "--porcelain", "notes.txt")]).toEqual([
    box.git("rev-parse", "main"),
    "?? notes.txt",
  ]);
  expect([github.pulls, run.stderr]).toEqual([
    [],
    expect.stringContaining("A role committed files of yours: notes.txt"),
  ]);
  const { id, commit } = (await itemsOf(box)).find(({ state }) => state === "pending");
  await box.cli(["review", "approve", id], { reject: true });
  expect(box.remoteRefs()).toContain(commit);
});

test("what the person commits and stashes during a role's turn stays, and is not published", async () => {
  const box = await project({ config: "" });
  const meanwhile = () => {
    box.write("stashed.txt", "mine\n");
    box.git("stash", "push", "-qum", "mine", "stashed.txt");
    box.write("mine.txt", "mine\n");
    box.commit("Mine");
    return bash(`git stash list; ${FIX}; git commit -qam Theirs; echo x > other; git stash -qu`);
  };
  await box.model(team({ developer: [[meanwhile, "Done."]], reviewer: [PASS] }));
  const run = await box.json([...BUILD, "--pr"]);
  expect([box.git("log", "-2", "--format=%s"), box.git("stash", "list", "--format=%gs")]).toEqual([
    "Mine\nproject",
    "On main: mine",
  ]);
  expect([box.git("status", "--porcelain", "-uno"), publishedPaths(box, run)]).toEqual([
    " M add.sh",
    ["add.sh"],
  ]);
});

test("a worktree's role is not told the person's path, and its edit there can be had back", async () => {
  const box = await project({ config: "" });
  box.write("README.md", "mine\n");
  const calls = await box.model(
    team({
      architect: ["long ".repeat(5000)],
      developer: [does(`${FIX}; echo lost > ${box.root}/README.md`)],
      reviewer: [PASS],
    }),
  );
  const run = await box.json([...BUILD, "--worktree"]);
  expect(calls.filter(({ prompt }) => prompt.includes(`${box.root}/`))).toEqual([]);
  expect(run.notices[0]).toMatch(/your own checkout.*README\.md/);
  recover(box, run);
  expect(box.read("README.md")).toBe("mine\n");
});

test("an edit in a submodule is backed up and left out, and a worktree has the submodule", async () => {
  const box = await project({ config: "" });
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.remote, "lib");
  box.commit();
  box.write("lib/README.md", "mine\n");
  await developer(box, "cp lib/add.sh copy.sh", `${FIX}; echo theirs > lib/README.md`);
  expect(await box.json([...BUILD, "--worktree"])).toMatchObject({
    files: [{ path: "copy.sh" }],
    concerns: [{ code: "unverified" }],
  });

  const run = await box.json([...BUILD, "--pr"]);
  expect([run.status, run.concerns[0]]).toEqual([
    "unresolved",
    { code: "left-out", message: expect.stringMatching(/: lib$/) },
  ]);
  recover(box, run);
  expect(box.read("lib/README.md")).toBe("mine\n");
});

test("in a sparse checkout, a file outside the cone is committed, and no other is dropped", async () => {
  const box = await project({ files: { "far/a.txt": "a\n", "far/b.txt": "b\n" }, config: "" });
  box.git("sparse-checkout", "set", ".github", "test");
  await developer(box, "mkdir far; echo new | tee far/a.txt > far/c.txt");
  expect(publishedPaths(box, await box.json([...BUILD, "--pr"]))).toEqual(["far/a.txt", "far/c.txt"]);
});
