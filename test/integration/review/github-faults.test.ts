// GitHub as it is documented, where that is not how one would expect it.
import { describe, expect, test } from "vitest";
import { itemsOf, queueDraft, withPolicy, work } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { developer, FAILING_TEST, FIX, project } from "../../support/project.ts";
import { label, queueFor } from "../../support/triage.ts";
import { triageBox } from "../../support/triage-box.ts";

const approve = (box, id) => box.cli(["review", "approve", id]);

async function withBranch() {
  const { box, github } = await withPolicy("ask");
  work(box);
  return { box, github };
}

describe("when GitHub answers 502", () => {
  test("each kind of read is tried again", async () => {
    const { box, github } = await withBranch();
    const [labelId] = queueFor(box, github.addIssue(), label("bug"));
    const draftId = await queueDraft(box);
    const failing = new Set(["GET issues/1", "PullRequestList", "RepositoryInfo"]);
    github.intercept = ({ name }) => (failing.delete(name) ? { status: 502 } : undefined);
    for (const id of [labelId, draftId]) expect(await approve(box, id)).toMatchObject({ exitCode: 0 });
    expect([failing.size, github.writes()]).toEqual([0, ["POST issues/1/labels", "PullRequestCreate"]]);
  });

  test.each([true, false])("a pull request is asked for once (it was made: %s)", async (isMade) => {
    const { box, github } = await withBranch();
    const id = await queueDraft(box);
    github.intercept = ({ isWrite }, answer) => {
      if (isWrite && isMade) answer();
      return isWrite ? { status: 502 } : undefined;
    };
    expect((await approve(box, id)).exitCode).toBe(1);
    expect(github.writes()).toEqual(["PullRequestCreate"]);

    github.intercept = undefined;
    await approve(box, id);
    expect(github.pulls).toHaveLength(1);
    expect(await itemsOf(box)).toMatchObject(
      github.pulls.map(({ url }) => ({ state: "approved", note: url })),
    );
  });

  test("labels that could not be read for one item are asked for again for the next", async () => {
    const { box, github } = await triageBox();
    const ids = [github.addIssue(), github.addIssue()].flatMap((it) => queueFor(box, it, label("bug")));
    const failing = new Set(["GET labels"]);
    github.intercept = ({ name }) => (failing.delete(name) ? { status: 400 } : undefined);
    expect((await box.cli(["review", "approve", ...ids])).exitCode).toBe(1);
    expect(github.writes()).toEqual(["POST issues/2/labels"]);
  });

  test("a label that was added all the same is not added again", async () => {
    const { box, github } = await triageBox();
    const [id] = queueFor(box, github.addIssue(), label("bug"));
    github.intercept = ({ isWrite }, answer) => (isWrite ? answer() && { status: 502 } : undefined);
    expect((await approve(box, id)).stderr).toContain("GitHub failed on POST");
    expect((await approve(box, id)).exitCode).toBe(0);
    expect(github.writes()).toHaveLength(1);
  });
});

describe.each(["acme/app-fork", "partner/app"])("from the organization's fork %s", (fork) => {
  async function inFork() {
    const { box, github } = await withBranch();
    github.organizationForks = [fork];
    box.git("remote", "set-url", "origin", `http://github.localhost/${fork}.git`);
    box.git("remote", "add", "upstream", "http://github.localhost/acme/app.git");
    return { box, github, id: await queueDraft(box) };
  }

  test("a draft is made, and found again for the next commit", async () => {
    const { box, github, id } = await inFork();
    expect(await approve(box, id)).toMatchObject({ exitCode: 0 });
    work(box, "feat", "more.txt");
    expect(await approve(box, await queueDraft(box))).toMatchObject({ exitCode: 0 });
    const [login, name] = fork.split("/");
    expect(github.pulls).toMatchObject([
      { isDraft: true, baseRefName: "main", headRepositoryOwner: { login }, headRepository: { name } },
    ]);
  });

  test("a refusal says where to open it by hand", async () => {
    const { box, github, id } = await inFork();
    github.intercept = ({ isWrite }) => (isWrite ? { status: 422 } : undefined);
    expect((await approve(box, id)).stderr).toContain(
      `acme/app/compare/main...${fork.replace("/", ":")}:feat`,
    );
  });
});

test("--issue with another base says that the issue stays open, and does not promise to close it", async () => {
  const box = await project({ files: FAILING_TEST, config: "verify: sh check.sh\npublish: draft" });
  box.git("push", "-q", "origin", "main:release");
  const github = await serveGitHub(box);
  github.addIssue();
  await developer(box, FIX);
  const run = (base) => box.cli(["run", "code_generation", "--issue", "1", "--base", base, "--pr", "--yolo"]);
  expect((await run("release")).stderr).toMatch(/leave #1 open.*default branch/s);
  expect((await run("main")).stderr).not.toContain("default branch");
  expect(github.pulls.map(({ body }) => body.split("\n").at(-1))).toEqual([
    expect.stringMatching(/^Refs #1, which will stay open.*default branch/),
    "Closes #1",
  ]);
});

test("a label that somebody took off stays off, in a clone that never saw it set", async () => {
  const { box, github } = await triageBox();
  const issue = github.addIssue({ labels: ["bug"] });
  github.unlabel(issue, "bug");
  const { items } = await box.json(["triage"]);
  expect([issue.labels, items]).toMatchObject([
    [],
    [{ state: "pending", note: expect.stringContaining("taken") }],
  ]);
  await box.cli(["triage"]);
  expect(issue.labels).toEqual([]);

  await approve(box, items[0].id);
  expect(issue.labels).toEqual(["bug"]);
});
