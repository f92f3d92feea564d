import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, developer, does, FIX, PASS, project, publishedPaths } from "../../support/project.ts";
import { promptsOf, team } from "../../support/script.ts";

const hook = (box, name, script) => box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

describe("--pr", () => {
  const flags = ["--pr"];

  test("the commit is signed, and what a hook rewrites is checked and judged", async () => {
    const box = await project();
    const signer = join(box.folder, "sign");
    box.write(
      signer,
      '#!/bin/sh\ncat > /dev/null; printf "\\n[GNUPG:] SIG_CREATED \\n" >&2; echo SIGNED\n',
      0o755,
    );
    box.git("config", "commit.gpgsign", "true");
    box.git("config", "gpg.program", signer);
    hook(box, "pre-commit", "grep -q formatted add.sh || echo '# formatted' >> add.sh; git add add.sh");
    hook(box, "commit-msg", 'echo "Change-Id: 1" >> "$1"');
    const calls = await developer(box, FIX);
    const before = [box.git("rev-parse", "HEAD"), box.git("ls-files", "--stage")];
    const run = await box.json([...BUILD, ...flags]);

    expect(box.git("cat-file", "commit", run.work.commit)).toMatch(
      new RegExp(`^tree ${run.tree}\nparent ${before[0]}.*gpgsig SIGNED.*Change-Id: 1`, "s"),
    );
    expect([box.checkRuns().length, promptsOf(calls, "reviewer")[1]]).toEqual([
      3,
      expect.stringContaining("+# formatted"),
    ]);
    expect([box.git("rev-parse", "HEAD"), box.git("ls-files", "--stage")]).toEqual(before);
  });

  test("a hook that refuses keeps the work and says why, and a resume commits it", async () => {
    const box = await project({ config: "" });
    hook(box, "pre-commit", 'test -e ~/licence || { echo "The linter has no licence" >&2; exit 1; }');
    const calls = await developer(box, FIX);
    expect(await box.json([...BUILD, ...flags])).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("no licence"),
      files: [{ path: "add.sh" }],
    });
    expect(promptsOf(calls, "developer")).toEqual([
      expect.any(String),
      expect.stringContaining("no licence"),
    ]);
    calls.length = 0;
    box.write(join(box.home, "licence"), "");
    const { work } = await box.json(["resume", "--title", "fix: add the numbers"]);
    expect([box.git("log", "--format=%s", `main..${work.branch}`), calls]).toEqual([
      "fix: add the numbers",
      [],
    ]);
  });

  test("the branch, the commit and the draft take the author's title", async () => {
    const box = await project({ config: "" });
    await box.model(
      team({ developer: [does(FIX, "Title: Add where add.sh subtracted\n\nDone.")], reviewer: [PASS] }),
    );
    const run = await box.json([
      "run",
      "code_generation",
      "Users keep telling us that the totals on their invoices look far too small",
      "--yolo",
      ...flags,
    ]);
    const title = "Add where add.sh subtracted";
    expect(box.git("branch", "--list", "--format=%(refname:short) %(subject)", "agent/*")).toBe(
      `agent/add-where-add-sh-subtracted-${run.id.slice(-6)} ${title}`,
    );
    expect([await itemsOf(box), run.answer]).toMatchObject([[{ title }], "Done."]);
  });
});

test("a hook gets the environment of a plain commit, and cannot reach the person's repository", async () => {
  const box = await project({ config: "", files: { "web/a": "a\n" } });
  hook(
    box,
    "pre-commit",
    'echo "$GIT_DIR,$GIT_WORK_TREE" > ~/seen; (cd "$(mktemp -d)" && git init -q); cd web && git add . && git add -A',
  );
  box.write("web/notes.txt", "mine\n");
  const stateOf = () => [box.read(".git/config"), box.git("status", "--porcelain", ":!docs")];
  const before = stateOf();
  await developer(box, FIX);
  const run = await box.json([...BUILD, "--pr"], {
    env: { GIT_DIR: box.path(".git"), GIT_WORK_TREE: box.root },
  });
  expect([publishedPaths(box, run), box.read("../home/seen"), stateOf()]).toEqual([
    ["add.sh"],
    ",\n",
    before,
  ]);
});

test.each(["deps/hooks", "hooks"])(
  "the hooks in a core.hooksPath of %s run as the person has them",
  async (folder) => {
    const box = await project({ config: "" });
    box.write(
      `${folder}/commit-msg`,
      '#!/bin/sh\ncd "$(dirname "$0")"; echo "In: $(git branch --show-current)" > ~/seen\n',
      0o755,
    );
    box.commit();
    box.git("config", "core.hooksPath", folder);
    await developer(box, `${FIX}; rm -f ${folder}/commit-msg`);
    const { work } = await box.json([...BUILD, "--pr"]);
    expect(box.read("../home/seen")).toBe(`In: ${work.branch}\n`);
  },
);

test("a hook that adds an ignored file is refused", async () => {
  const box = await project({ config: "copy: [.env]" });
  hook(box, "pre-commit", "git add -f .env");
  box.write(".env", "A=1\n");
  await developer(box, FIX);
  expect([(await box.json([...BUILD, "--pr"])).reason, box.git("branch", "--list", "agent/*")]).toEqual([
    expect.stringMatching(/: \.env$/),
    "",
  ]);
});

test("the commit has the identity that an includeIf gives the person's folder", async () => {
  const box = await project({ config: "" });
  box.write("../home/work.config", "[user]\nemail = work@example.invalid\n");
  box.git("config", "--global", `includeIf.gitdir:${box.root}/.path`, "~/work.config");
  await developer(box, FIX);
  expect(box.git("log", "-1", "--format=%ae", (await box.json([...BUILD, "--pr"])).work.commit)).toBe(
    "work@example.invalid",
  );
});

test("under git-crypt the team and the checks read clear text, and none is committed", async () => {
  const box = await project({ config: "verify: grep -q two vault.txt" });
  await box.spawn("git-crypt", ["init"], { reject: true });
  box.write(".gitattributes", "vault.txt filter=git-crypt diff=git-crypt\n");
  box.write("vault.txt", "one\n");
  box.commit();
  await developer(box, "grep -q one vault.txt && echo two >> vault.txt");
  const run = await box.json([...BUILD, "--pr"]);
  await box.cli(["runs", "apply", run.id], { reject: true });
  expect([
    run.proven,
    box.git("cat-file", "blob", `${run.work.commit}:vault.txt`).slice(1, 9),
    box.read("vault.txt"),
  ]).toEqual([true, "GITCRYPT", "one\ntwo\n"]);
});

test("a plain run that is resumed with --pr commits the team's work alone, or says why it cannot", async () => {
  const box = await project();
  box.write("notes.txt", "mine\n");
  await developer(box, FIX, "echo more >> notes.txt");
  const asDraft = async () => {
    await box.cli([...BUILD, "--max-turns", "2"]);
    return box.json(["resume", "--max-turns", "9", "--pr"]);
  };
  expect(publishedPaths(box, await asDraft())).toEqual(["add.sh"]);
  expect((await asDraft()).reason).toMatch(/your own edits to: notes\.txt$/);
});

test("a draft targets the branch that the person is on, or --base, where a worktree also starts", async () => {
  const box = await project({ config: "" });
  box.git("switch", "-qc", "release/2");
  box.commit("release");
  box.git("push", "-q", "origin", "release/2");
  await developer(box, FIX);
  await box.cli([...BUILD, "--pr", "--worktree"]);
  box.git("switch", "-q", "main");
  const { work } = await box.json([...BUILD, "--pr", "--worktree", "--base", "origin/release/2"]);
  expect([await itemsOf(box), box.git("rev-parse", `${work.commit}^`)]).toMatchObject([
    [{ base: "release/2" }, { base: "release/2" }],
    box.git("rev-parse", "release/2"),
  ]);
  expect((await box.cli([...BUILD, "--base", "nowhere"])).exitCode).toBe(2);
});

test("the person's unpushed commits hold a draft back, even under publish: draft", async () => {
  const box = await project({ config: "verify: sh check.sh\npublish: draft" });
  box.commit("private");
  await developer(box, FIX);
  const refs = box.remoteRefs();
  expect([(await box.cli([...BUILD, "--pr"])).stderr, box.remoteRefs()]).toEqual([
    expect.stringContaining("1 commit of your own"),
    refs,
  ]);
});
