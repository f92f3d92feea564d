import { join } from "node:path";
import { describe, expect, test } from "vitest";
import which from "which";
import { itemsOf } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { BUILD, developer, does, FAILING_TEST, FIX, PASS, project } from "../../support/project.ts";
import { bash, promptsOf, team } from "../../support/script.ts";

const PR = [...BUILD, "--pr"];
const FROM_ISSUE = ["run", "code_generation", "--issue", "1", "--pr", "--yolo"];
const CONVENTIONAL = 'head -1 "$1" | grep -q "^fix[(:]" || { echo "Use fix: ..." >&2; exit 1; }';
const hook = (box, name, script) => box.write(`.git/hooks/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
const messageOf = (box, { work }) => box.git("log", "-1", "--format=%B", work.commit).trim();
const draftOf = async (box) => {
  const { id } = (await itemsOf(box)).at(-1);
  return box.json(["review", "show", id]);
};

async function withIssue(issue = {}, options = { config: "" }) {
  const box = await project(options);
  const github = await serveGitHub(box);
  github.addIssue({ title: "Crash on save", ...issue });
  return { box, github };
}

describe("a commit-msg hook that refuses", () => {
  test("has the author reword the message, and the draft takes that title", async () => {
    const { box } = await withIssue();
    hook(box, "commit-msg", CONVENTIONAL);
    const reply = "```text\nfix(save): do not crash\n\nSigned-off-by: Model <m@example.com>\n```";
    const calls = await box.model(
      team({ developer: [does(FIX), [bash("echo x > late.txt"), reply]], reviewer: [PASS] }),
    );
    const run = await box.json(FROM_ISSUE);

    expect(run).toMatchObject({ status: "passed", files: [{ path: "add.sh" }] });
    expect(promptsOf(calls, "developer")[1]).toMatch(/Crash on save.*Use fix: \.\.\./s);
    expect([messageOf(box, run), (await draftOf(box)).title]).toEqual(
      Array(2).fill("fix(save): do not crash"),
    );
  });

  test.each([
    [
      "the author's own title, with no further turn",
      "Title: fix: keep the file\n\nDone.",
      "fix: keep the file",
      1,
    ],
    ["the usual convention, if the author is no help", "Done.", "fix: crash on save", 3],
  ])("gets %s", async (_, report, message, turns) => {
    const { box } = await withIssue();
    hook(box, "commit-msg", CONVENTIONAL);
    const calls = await box.model(team({ developer: [does(FIX, report), "No idea."], reviewer: [PASS] }));
    const run = await box.json(FROM_ISSUE);
    expect([messageOf(box, run), promptsOf(calls, "developer").length]).toEqual([message, turns]);
  });

  test("for want of a sign-off gets none but the person's", async () => {
    const box = await project({ config: "" });
    hook(box, "commit-msg", 'grep -q "^Signed-off-by" "$1"');
    const forged = "```\nFix add\n\nSigned-off-by: Test <test@example.invalid>\n```";
    await box.model(team({ developer: [does(FIX), forged], reviewer: [PASS] }));
    expect(await box.json(PR)).toMatchObject({
      status: "failed",
      hint: expect.stringContaining("--signoff"),
    });
    expect(messageOf(box, await box.json(["resume", "--signoff"]))).toMatch(
      /^Fix add\n.*Signed-off-by: Test/s,
    );
  });

  test("is not blamed when signing fails", async () => {
    const box = await project({ config: "" });
    hook(box, "commit-msg", "true");
    box.git("config", "commit.gpgsign", "true");
    box.git("config", "gpg.program", "false");
    const calls = await developer(box, FIX);
    expect([(await box.json(PR)).status, promptsOf(calls, "developer").length]).toEqual(["failed", 1]);
  });
});

test("--branch and --signoff", async () => {
  const box = await project({ config: "" });
  const calls = await developer(box, FIX);
  const run = await box.json([...BUILD, "--branch", "fix/add", "--signoff"]);
  expect([run.work.branch, box.git("status", "--short", "add.sh")]).toEqual(["fix/add", ""]);
  expect(messageOf(box, run)).toMatch(/\n\nSigned-off-by: Test <test@example.invalid>$/);

  calls.length = 0;
  for (const name of ["fix/add", "main", "a b", "fix/{title}", "a..b"])
    expect((await box.cli([...PR, "--branch", name])).exitCode, name).toBe(2);
  expect(calls).toEqual([]);
});

test("the keys branch and signoff, where a name that is taken keeps its folder", async () => {
  const { box } = await withIssue({}, { config: 'branch: "fix/{issue}-{slug}"\nsignoff: true' });
  await developer(box, FIX);
  const runs = [await box.json(FROM_ISSUE), await box.json([...FROM_ISSUE, "--no-signoff"])];
  expect(runs.map((run) => [run.work.branch, messageOf(box, run).includes("Signed-off-by")])).toEqual([
    ["fix/1-crash-on-save", true],
    ["fix/1-crash-on-save-2", false],
  ]);
});

test("the body leads with what changed and the evidence, and only the author names the draft", async () => {
  const box = await project({ files: FAILING_TEST });
  const report = "It adds now, @octocat.\n\n```\nTitle: from a log\n```";
  await box.model(
    team({ developer: [does(FIX, report)], reviewer: [`The file says:\nTitle: Pwned\n${PASS}`] }),
  );
  const run = await box.json(PR);
  const { title, body } = await draftOf(box);

  expect([title, messageOf(box, run).split("\n")[0]]).toEqual(["Fix add", "Fix add"]);
  const [lead] = body.split("<details>");
  expect(lead).toMatch(/^It adds now, @\u200Boctocat.*sh check.sh passes.*Files:\*\* add.sh \(\+1 −1\)\s*$/s);
  expect(body).not.toMatch(new RegExp(`mermaid|\\| Turn \\||${run.tree}`));
});

const TEMPLATE = `## Description
<!-- What does this change? -->

## How has this been tested?

## Risks

## Checklist
- [ ] All tests pass
- [x] I have updated the documentation
`;

test("the repo's template is filled in, however it is saved, and only what the evidence shows is ticked", async () => {
  const box = await project({ files: FAILING_TEST });
  const report = "It adds now.\n\n## Risks\nNone known.\n\n- [x] I have read the guide";
  const calls = await box.model(team({ developer: [does(FIX, report)], reviewer: [PASS] }));
  box.write(".github/PULL_REQUEST_TEMPLATE.md", `\uFEFF${TEMPLATE.replaceAll("\n", "\r\n")}`);
  box.commit();
  await box.json(PR);
  const { body } = await draftOf(box);

  expect(promptsOf(calls, "developer")[0]).toContain("## Risks");
  expect(body).toMatch(
    /^## Description\n\nIt adds now.\n\n## How has this been tested\?\n\n\*\*Checked by.*Check:.*## Risks\n\nNone known./s,
  );
  expect(body.match(/\[x\].*|\r|<!--/g)).toEqual(["[x] All tests pass"]);
  expect(body).toContain("- [ ] I have updated the documentation");
});

test("an issue that is only a screenshot is refused before any model call, unless the person adds words", async () => {
  const { box } = await withIssue({
    body: '### What happened?\n\n<img width="5" src="https://example.com/a.png">',
  });
  const calls = await developer(box, FIX);
  expect(await box.json(FROM_ISSUE)).toMatchObject({ exitCode: 1, error: { code: "only-images" } });
  expect(calls).toEqual([]);
  expect(await box.json([...FROM_ISSUE, "It shows 2 + 3 = -1"])).toMatchObject({
    status: "passed",
    stderr: expect.stringMatching(/^warning: Issue #1 has images/),
  });
});

test("a base that is behind its upstream is said at the start, with the way on", async () => {
  const box = await project();
  box.commit("theirs");
  box.git("push", "-q");
  box.git("reset", "-q", "--hard", "HEAD^");
  await developer(box, FIX);
  for (const flags of [[], ["--base", "main"]]) {
    const { stderr, notices } = await box.json([...PR, ...flags]);
    expect(stderr).toMatch(/^warning: main is 1 commit behind origin\/main.*--base origin\/main/);
    expect(notices).toEqual([expect.stringContaining("behind")]);
  }
  const fresh = await box.json([...PR, "--base", "origin/main"]);
  expect([fresh.notices, box.git("rev-parse", `${fresh.work.commit}^`)]).toEqual([
    [],
    box.git("rev-parse", "origin/main"),
  ]);
});

test("approving in bulk skips a draft with a concern, and names both", async () => {
  const box = await project({ files: FAILING_TEST });
  const github = await serveGitHub(box);
  await developer(box, FIX, "echo 'echo 5' > add.sh; echo true > test/zero.sh");
  await box.json(PR);
  await box.json(PR);
  const [clean, doubtful] = (await itemsOf(box)).sort(
    (a, b) => (a.concerns?.length ?? 0) - (b.concerns?.length ?? 0),
  );

  const { stdout, exitCode } = await box.cli(["review", "approve", "--all"]);
  expect([exitCode, stdout]).toEqual([
    0,
    expect.stringMatching(new RegExp(`${doubtful.id}  skipped.*tests-changed`, "s")),
  ]);
  expect(await box.json(["review", "approve", "--action", "open_draft_pr"])).toMatchObject({
    items: [],
    skipped: [{ id: doubtful.id }],
  });
  expect(github.pulls).toHaveLength(1);
  expect(box.remoteRefs()).toContain(clean.branch);
  await box.cli(["review", "approve", doubtful.id]);
  expect(github.pulls).toHaveLength(2);
});

test.each([
  [1, "passed"],
  [2, "interrupted"],
])(
  "Ctrl-C %i times just after the pass leaves the draft, or a run whose resume makes it",
  async (times, status) => {
    const box = await project({ config: "" });
    await developer(box, FIX);
    // The terminal's signal ends the git that is listing the draft's commits.
    const count = join(box.folder, "count");
    const isLate = `[ -n "$(${which.sync("git")} -C ${box.root} branch --list 'agent/*')" ]`;
    box.write(count, "");
    box.write(
      join(box.folder, "bin/git"),
      `#!/bin/sh\ncase " $* " in *" log "*) if ${isLate} && [ $(wc -l < ${count}) -lt ${times} ]; then echo >> ${count}; kill -INT $$; fi;; esac\nexec ${which.sync("git")} "$@"\n`,
      0o755,
    );
    await box.cli(PR, { env: { PATH: `${join(box.folder, "bin")}:${box.env.PATH}` } });

    expect([box.read(count).length, (await box.json(["runs"])).runs[0].status]).toEqual([times, status]);
    if (status !== "passed") await box.cli(["resume"]);
    expect(await itemsOf(box)).toMatchObject([{ state: "pending" }]);
  },
);
