import { expect, test } from "vitest";
import { readPull } from "../../../src/github/sources/pull.ts";
import { work } from "../../support/drafts.ts";
import { linkToGitHub, serveGitHub } from "../../support/github.ts";
import { inBox, queueRequest } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";

/** A draft of one commit on top of a pull request. `add` queues one more, as a follow-up does. */
async function onPull(more) {
  const box = sandbox();
  const github = await serveGitHub(box);
  const found = github.addPull(more);
  const { pull } = await inBox(box, (repo) => readPull(repo.root, "1"));
  box.git("switch", "-q", "--detach", pull.head);
  const add = async (file) => ({
    commit: work(box, "agent/fix", file),
    id: await queueRequest(box, {
      pull,
      title: "Ours",
      body: "Our record",
      startedFrom: pull.head,
      passed: box.git("rev-parse", "HEAD"),
    }),
  });
  const approve = (id) => box.cli(["review", "approve", id]);
  return { box, github, found, add, approve, ...(await add("fix.txt")) };
}

test("approval pushes to the pull request's branch, and so does a follow-up's", async () => {
  const { box, github, found, add, approve, id, commit } = await onPull({ isDraft: true });
  const shown = (await box.cli(["review", "show", id, "--diff"])).stdout;
  expect(shown).toMatch(/push to #1 from agent\/fix.*Add fix\.txt/s);
  expect(shown).not.toMatch(/topic\.txt|your own/);
  expect((await approve(id)).all).toContain(found.url);
  expect(github.headOf(found)).toBe(commit);

  const second = await add("more.txt");
  expect((await box.cli(["review", "show", second.id])).stdout).not.toContain("fix.txt");
  expect((await approve(second.id)).exitCode).toBe(0);
  expect(github.headOf(found)).toBe(second.commit);
  expect([github.writes(), box.remoteRefs().includes("agent/")]).toEqual([[], false]);
});

test("a fork that allows it gets the push, and one that stops allowing it does not", async () => {
  const { box, github, found, approve, id, commit } = await onPull({
    owner: "stranger",
    branch: "main",
    maintainerCanModify: true,
  });
  const [refs, head] = [box.remoteRefs(), github.headOf(found)];
  found.maintainerCanModify = false;
  expect(await approve(id)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("cannot push") });
  expect(github.headOf(found)).toBe(head);

  found.maintainerCanModify = true;
  expect((await approve(id)).exitCode).toBe(0);
  expect([github.headOf(found), box.remoteRefs()]).toEqual([commit, refs]);
});

test("a head that has moved is refused, with commands that work", async () => {
  const { box, github, found, approve, id } = await onPull();
  const theirs = github.pushTo(found, { "theirs.txt": "" });
  const { exitCode, all } = await approve(id);
  expect([exitCode, all, github.headOf(found)]).toEqual([1, expect.stringContaining("has moved"), theirs]);

  const [rebase, requeue] = [...all.matchAll(/`\S+ (.*?)`/g)].map(([, words]) => words.split(" "));
  box.git(...rebase);
  const again = await box.json(requeue);
  expect(again).toMatchObject({ pull: { head: theirs }, ownCommits: [] });
  await approve(again.id);
  expect(github.headOf(found)).toBe(box.git("rev-parse", "HEAD"));
});

test("a commit of ours that somebody took off the branch is not put back", async () => {
  const { box, github, found, add, approve, id } = await onPull();
  const head = github.headOf(found);
  await approve(id);
  box.git("--git-dir", box.remote, "update-ref", "refs/heads/topic", head);
  expect((await approve((await add("more.txt")).id)).all).toContain("has moved");
  expect(github.headOf(found)).toBe(head);
});

test("a closed pull request gets no push, and no second one is opened", async () => {
  const { box, github, found, approve, id } = await onPull();
  const refs = box.remoteRefs();
  found.state = "CLOSED";
  expect(await approve(id)).toMatchObject({ exitCode: 1, all: expect.stringContaining("is closed") });
  expect([box.remoteRefs(), github.writes()]).toEqual([refs, []]);
});

test.each([true, false])(
  "policy adds to an imported draft's pull request only if it is a draft (%s)",
  async (isDraft) => {
    const { box, github, found, commit } = await onPull({ isDraft });
    const head = github.headOf(found);
    await box.cli(["review", "export", "../out"], { reject: true });
    box.git("clone", "-q", "--no-local", "--single-branch", box.remote, "../other");
    linkToGitHub(box, box.path("../other"));
    box.write(`../other/${CONFIG}`, "publish: draft\n");
    await box.cli(["review", "import", "../out", "--apply"], { cwd: box.path("../other"), reject: true });
    expect(github.headOf(found)).toBe(isDraft ? commit : head);
  },
);
