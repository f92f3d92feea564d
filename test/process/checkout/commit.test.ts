import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, developer, does, FIX, PASS, project } from "../../support/project.ts";
import { promptsOf, team } from "../../support/script.ts";

const hook = (box, name, script) => box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

describe.each([
  ["in place", ["--pr"]],
  ["in a worktree", ["--pr", "--worktree"]],
])("%s", (_, flags) => {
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
    hook(box, "commit-msg", 'grep -q "^fix:" "$1" || { echo "Use a conventional subject" >&2; exit 1; }');
    const calls = await developer(box, FIX);
    expect(await box.json([...BUILD, ...flags])).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("conventional subject"),
      files: [{ path: "add.sh" }],
    });
    calls.length = 0;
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

test("a hook cannot sweep the person's files into the commit", async () => {
  const box = await project({ config: "" });
  hook(box, "pre-commit", "git add -A");
  box.write("notes.txt", "mine\n");
  await developer(box, FIX);
  expect((await box.json([...BUILD, "--pr"])).reason).toMatch(/your own edits to: notes\.txt/);
  expect(box.git("branch", "--list", "agent/*")).toBe("");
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
