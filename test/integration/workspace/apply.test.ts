// How a plain run's work reaches the person's files, and how it leaves them again.
import { chmodSync, rmSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  developer,
  does,
  FAILING_TEST,
  FIX,
  filesIn,
  meanwhile,
  PASS,
  pathsOf,
  project,
  REVISE,
  SOLO,
} from "../../support/project.ts";
import { promptsOf, team } from "../../support/script.ts";

const LINES = { "list.txt": "one\ntwo\nthree\nfour\nfive\n" };
const LAST = "sed -i.bak s/five/FIVE/ list.txt; rm list.txt.bak";
const gitStateOf = (box) => [
  box.git("rev-parse", "HEAD"),
  box.git("ls-files", "--stage"),
  box.git("for-each-ref"),
];

test("a run starts from the person's files, and its change arrives unstaged, merged with theirs", async () => {
  const box = await project({ files: LINES });
  box.write("test/sum.sh", FAILING_TEST["test/sum.sh"]);
  box.write("staged.txt", "mine\n");
  box.git("add", "staged.txt");
  const before = gitStateOf(box);
  const inJudgesTurn = () => {
    box.write("README.md", "saved for the judge\n");
    return PASS;
  };
  const inAuthorsTurn = () => {
    expect(box.read("add.sh")).toContain("-");
    box.edit("list.txt", (text) => text.replace("one", "ONE"));
    return "Done.";
  };
  await box.model(team({ developer: [does(`${FIX}; ${LAST}`, inAuthorsTurn)], reviewer: [inJudgesTurn] }));
  const run = await box.json(SOLO);

  expect(run).toMatchObject({ exitCode: 0, proven: true, applied: true });
  expect([pathsOf(run), gitStateOf(box)]).toEqual([["add.sh", "list.txt"], before]);
  expect(["list.txt", "README.md"].map(box.read)).toEqual([
    "ONE\ntwo\nthree\nfour\nFIVE\n",
    "saved for the judge\n",
  ]);
});

describe("when both change the same lines", () => {
  async function conflicted() {
    const box = await project({ files: LINES, config: "" });
    await meanwhile(box, `${FIX}; ${LAST}`, () =>
      box.edit("list.txt", (text) => text.replace("five", "mine")),
    );
    return { box, run: await box.json(SOLO) };
  }

  test("nothing is written until the file is free", async () => {
    const { box, run } = await conflicted();
    expect(run).toMatchObject({
      exitCode: 5,
      applied: false,
      question: { kind: "conflict", text: expect.stringContaining("list.txt") },
    });
    expect(run.hint).toMatch(/runs apply.*\n.* say .*\n.*runs diff/);
    expect([(await box.cli(["runs", "apply", run.id])).exitCode, box.git("diff", "--name-only")]).toEqual([
      5,
      "list.txt",
    ]);
    expect((await box.json(["runs", "clean"])).kept).toMatchObject([{ name: run.worktree.path }]);

    box.git("checkout", "list.txt");
    expect((await box.json(["runs", "apply", run.id])).files).toEqual(["add.sh", "list.txt"]);
    expect(await box.json(["runs", "show", run.id])).toMatchObject({ status: "passed", applied: true });
  });

  test("`say` has the author merge, and a marker that is left is no pass", async () => {
    const { box, run } = await conflicted();
    const calls = await developer(box, "true", "printf 'one\\ntwo\\nthree\\nfour\\nMINE\\n' > list.txt");
    const next = await box.json(["say", run.id, "Merge my edits"]);
    expect(next.turns.map(({ choice }) => choice)).toEqual([null, "revise", null, "pass"]);
    expect(promptsOf(calls, "developer")[0]).toMatch(/conflict marker: list\.txt/);
    expect([box.read("list.txt").slice(-5), box.read("add.sh")]).toEqual([
      "MINE\n",
      expect.stringContaining("+"),
    ]);
    expect((await box.json(["resume"])).error.code).toBe("no-run");
  });
});

test.each([
  ["deleted a file that the team edits", LAST, (box) => rmSync(box.path("list.txt"))],
  ["edited a file that the team deletes", "rm list.txt", (box) => box.write("list.txt", "mine\n")],
  ["made the same new file", "echo a > new", (box) => box.write("new", "b\n")],
  ["made a folder where its file goes", "echo a > new", (box) => box.write("new/mine", "b\n")],
  [
    "made a link where its folder goes",
    "mkdir new; echo a > new/a",
    (box) => symlinkSync(box.home, box.path("new")),
  ],
  ["switched branch", "true", (box) => box.git("switch", "-qc", "other")],
])("nothing is written if the person has %s", async (_, command, act) => {
  const box = await project({ files: LINES, config: "" });
  let theirs;
  await meanwhile(box, `${FIX}; ${command}`, () => {
    act(box);
    theirs = filesIn(box.root);
  });
  expect(await box.json(SOLO)).toMatchObject({ exitCode: 5, question: { kind: "conflict" } });
  expect(filesIn(box.root)).toEqual(theirs);
});

test("a run that did not pass is applied only on request, and its copy is kept until then", async () => {
  const box = await project({ config: "" });
  await box.model(team({ developer: [does(FIX)], reviewer: [REVISE] }));
  const { id, exitCode, stderr, worktree } = await box.json(SOLO);
  expect([exitCode, box.git("diff"), stderr]).toEqual([3, "", expect.stringContaining(`runs apply ${id}`)]);
  expect((await box.json(["runs", "clean"])).kept).toMatchObject([
    { name: worktree.path, reason: expect.stringContaining("only it has") },
  ]);
  await box.cli(["runs", "apply", id], { reject: true });
  await box.cli(["runs", "clean"]);
  expect([box.git("diff", "--name-only"), box.exists(worktree.path)]).toEqual(["add.sh", false]);
});

describe("`runs undo`", () => {
  test("puts back the same bytes and modes, also after `runs clean`, and `runs apply` redoes it", async () => {
    const attributes = "crlf.txt text\n*.nb filter=strip\n";
    const box = await project({
      config: "",
      files: { ".gitattributes": attributes, "folder/a": "a\n", file: "f\n" },
    });
    box.git("config", "filter.strip.clean", "grep -v output");
    box.write("crlf.txt", "one\r\ntwo\r\n");
    box.write("book.nb", "output 1\na\nb\nc\n");
    for (const name of ["private.txt", "gone.txt"]) box.write(name, "mine\n", 0o600);
    symlinkSync("file", box.path("link"));
    box.commit();
    box.write("notes.txt", "uncommitted\n");
    const before = filesIn(box.root);
    await developer(
      box,
      `for f in crlf.txt book.nb private.txt notes.txt; do echo more >> $f; done; chmod +x add.sh
       rm -r gone.txt folder file; echo f > folder; mkdir file; printf '\\0\\1' > file/data; ln -sfn add.sh link`,
    );
    const { id } = await box.json(SOLO);
    const applied = filesIn(box.root);
    expect(applied).toMatchObject({
      "crlf.txt": "644 one\r\ntwo\r\nmore\r\n",
      "book.nb": "644 output 1\na\nb\nc\nmore\n",
      "private.txt": "600 mine\nmore\n",
      "file/data": "644 \0\u0001",
      link: "777 -> add.sh",
    });

    await box.cli(["runs", "clean"]);
    await box.cli(["runs", "undo", id], { reject: true });
    expect([filesIn(box.root), (await box.json(["runs", "undo", id])).files]).toEqual([before, []]);
    await box.cli(["runs", "apply", id], { reject: true });
    expect(filesIn(box.root)).toEqual(applied);
  });

  test("keeps a later edit to other lines, and refuses one to the run's", async () => {
    const box = await project({ files: LINES, config: "" });
    await developer(box, `${FIX}; ${LAST}`);
    const { id } = await box.json(SOLO);
    box.edit("list.txt", (text) => text.replace("one", "ONE").replace("FIVE", "mine"));
    chmodSync(box.path("list.txt"), 0o640);
    const edited = filesIn(box.root);
    expect([(await box.json(["runs", "undo", id])).error.message, filesIn(box.root)]).toEqual([
      expect.stringMatching(/: list\.txt$/),
      edited,
    ]);

    box.edit("list.txt", (text) => text.replace("mine", "FIVE"));
    await box.cli(["runs", "undo", id], { reject: true });
    expect([filesIn(box.root)["list.txt"], box.git("diff", "add.sh")]).toEqual([
      "640 ONE\ntwo\nthree\nfour\nfive\n",
      "",
    ]);
  });
});

test.each([
  ["core.safecrlf", (box) => box.edit(".git/config", (text) => `${text}[core]\nautocrlf\nsafecrlf\n`)],
  ["assume-unchanged", (box) => box.git("update-index", "--assume-unchanged", "README.md")],
  ["skip-worktree", (box) => box.git("update-index", "--skip-worktree", "README.md")],
])("%s hides no edit of the person's from the team", async (_, prepare) => {
  const box = await project({ config: "" });
  prepare(box);
  box.write("README.md", "mine\n");
  await developer(box, "sed -i.bak s/mine/ours/ README.md; rm README.md.bak");
  expect([pathsOf(await box.json(SOLO)), box.read("README.md")]).toEqual([["README.md"], "ours\n"]);
});

test("mixed line ends on disk are no edit of the person's, and stay", async () => {
  const box = await project({
    config: "",
    files: { ".gitattributes": "* text=auto\n", "list.txt": "one\r\ntwo\nthree\r\nfour\nfive\n" },
  });
  await developer(box, LAST);
  expect([(await box.json(SOLO)).status, box.read("list.txt")]).toEqual([
    "passed",
    "one\r\ntwo\nthree\r\nfour\nFIVE\r\n",
  ]);
});

test("a role that reverts the last commit does not take the person's uncommitted work with it", async () => {
  const box = await project({ config: "" });
  box.write("thesis.txt", "mine\n");
  await developer(box, "git revert --no-commit HEAD");
  expect([(await box.json(SOLO)).reason, box.read("thesis.txt")]).toEqual([
    expect.stringMatching(/uncommitted work in: thesis\.txt$/),
    "mine\n",
  ]);
});

test("work that was applied in two steps is undone and redone as a whole", async () => {
  const box = await project({ files: LINES, config: "" });
  await box.model(team({ developer: [does(FIX), does(LAST)], reviewer: [REVISE, PASS] }));
  const { id } = await box.json([...SOLO, "--max-turns", "1"]);
  await box.cli(["runs", "apply", id], { reject: true });
  box.write("notes.txt", "mine\n");
  await box.cli(["resume", "--max-turns", "9"], { reject: true });
  for (const verb of ["undo", "apply"])
    expect((await box.json(["runs", verb, id])).files.sort()).toEqual(["add.sh", "list.txt"]);
});

test("apply and undo go by what is on disk", async () => {
  const box = await project({ files: LINES, config: "" });
  await developer(box, `${FIX}; ${LAST}`);
  const { id } = await box.json(SOLO);
  const files = async (verb) => (await box.json(["runs", verb, id])).files.sort();
  box.git("checkout", "list.txt");
  expect(await files("apply")).toEqual(["list.txt"]);
  box.git("stash", "-q");
  expect(await files("undo")).toEqual([]);
  box.git("stash", "pop", "-q");
  expect([await files("undo"), box.git("diff")]).toEqual([["add.sh", "list.txt"], ""]);
});

test("a branch's run and then its follow-up can both be applied", async () => {
  const box = await project({ files: LINES, config: "" });
  await developer(box, LAST, "echo six >> list.txt");
  const { id } = await box.json([...SOLO, "--worktree"]);
  await box.cli(["runs", "apply", id], { reject: true });
  await box.cli(["runs", "apply", (await box.json(["say", id, "More"])).id], { reject: true });
  expect(box.read("list.txt")).toMatch(/four\nFIVE\nsix\n$/);
});

test("the person's own line in a file of the team's is never committed, however many follow-ups come", async () => {
  const box = await project({ files: LINES, config: "" });
  await developer(box, LAST, "touch a", "touch b");
  const { id } = await box.json(SOLO);
  box.edit("list.txt", (text) => text.replace("one", "PRIVATE"));
  await box.cli(["say", id, "More"], { reject: true });
  expect([
    (await box.json(["say", id, "More", "--pr"])).reason,
    box.git("branch", "--list", "agent/*"),
  ]).toEqual([expect.stringMatching(/your own edits to: list\.txt$/), ""]);
});
