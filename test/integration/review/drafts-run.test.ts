import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { itemsOf, remoteTip, withPolicy } from "../../support/drafts.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { bash, choose, GOOD, team } from "../../support/script.ts";

const RUN = ["run", "code_generation", "Add a greeting", "--yolo", "--verify", "true"];

async function scripted(command, { publish = "ask", verdict = "pass" } = {}) {
  const { box, github } = await withPolicy(publish);
  const reviewer = [choose(verdict, GOOD)];
  await box.model(team({ developer: [[bash(command), "Done."], "No more."], reviewer }));
  return { box, github, refs: box.remoteRefs() };
}

test("--pr queues a passed run's work once, even if the queue has been lost", async () => {
  const { box, github, refs } = await scripted("echo hi > hi.txt");
  const { id, work, exitCode, stderr } = await box.json([...RUN, "--pr"]);
  expect([exitCode, box.remoteRefs(), stderr]).toEqual([0, refs, expect.stringContaining("review approve")]);

  rmSync(box.path(".git/agent-patterns/review.jsonl"));
  for (let count = 0; count < 2; count++) await box.cli(["resume", id]);
  expect(await itemsOf(box)).toMatchObject([{ ...work, state: "pending" }]);

  await box.cli(["review", "approve", (await itemsOf(box))[0].id]);
  expect(remoteTip(box, work.branch)).toBe(work.commit);
  expect(github.pulls).toMatchObject([
    { title: "Add a greeting", body: expect.stringContaining(id), isDraft: true },
  ]);
});

test("under publish: draft, a worktree's work opens with no question, and stdout stays JSON", async () => {
  const { box, github } = await scripted("echo hi > hi.txt", { publish: "draft" });
  const { work } = await box.json([...RUN, "--pr", "--worktree"]);
  expect([remoteTip(box, work.branch), github.pulls.length]).toEqual([work.commit, 1]);
});

test("an agent's edit to the policy has no effect on a resume either", async () => {
  const { box, refs } = await scripted(`sed -i.bak 's/publish: ask/publish: draft/' ${CONFIG}`);
  expect((await box.cli([...RUN, "--pr", "--max-turns", "2"])).exitCode).toBe(4);
  await box.cli(["runs", "apply", (await box.json(["runs"])).runs[0].id]);
  expect((await box.cli(["resume", "--max-turns", "9"])).stderr).toContain("review approve");
  expect([box.read(CONFIG).includes("publish: draft"), box.remoteRefs()]).toEqual([true, refs]);
});

test("a run that does not pass publishes nothing, whatever its agents asked for", async () => {
  const ask = "git switch -c feat && git commit --allow-empty -m Try && gh pr create --draft --fill";
  const { box, refs } = await scripted(ask, { publish: "draft", verdict: "revise" });
  expect((await box.cli([...RUN, "--pr"])).exitCode).toBe(3);
  expect(await itemsOf(box)).toEqual([]);
  expect(box.remoteRefs()).toBe(refs);
});

test.each([
  ["a plain run", [], "--fill", "Add a greeting"],
  ["a run on a branch", ["--worktree"], "--title Hello --label bug", "Hello"],
])(
  "in %s, a role that leaves its work uncommitted, as told, can ask for a draft",
  async (_, flags, words, title) => {
    const { box, refs } = await scripted(`echo hi > hi.txt && gh pr create --draft ${words}`);
    box.write("README.md", "Uncommitted.\n");
    const { work } = await box.json([...RUN, ...flags]);
    expect(await itemsOf(box)).toMatchObject([{ ...work, title, state: "pending" }]);
    expect([box.git("show", `${work.commit}:hi.txt`), box.remoteRefs()]).toEqual(["hi", refs]);
  },
);

const ASK = "echo hi > hi.txt && git add hi.txt && git commit -qm Hi && gh pr create --draft --fill";

test("--pr and a role that asks for a draft too make one pull request", async () => {
  const { box, github } = await scripted(`git switch -c feat && ${ASK}`, { publish: "draft" });
  const { id } = await box.json([...RUN, "--pr"]);
  expect([github.pulls, remoteTip(box, "feat")]).toMatchObject([[{ body: expect.stringContaining(id) }], ""]);
});

test("publish: draft leaves a branch that the remote already has to a person", async () => {
  const { box } = await scripted(`git switch -c release && ${ASK}`, { publish: "draft" });
  box.git("push", "-q", "origin", "main:release");
  const refs = box.remoteRefs();
  await box.cli(RUN);
  expect([await itemsOf(box), box.remoteRefs()]).toMatchObject([
    [{ state: "pending", note: expect.stringContaining("already on") }],
    refs,
  ]);
});
