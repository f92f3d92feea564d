import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { notePriorTips } from "../../../src/git/prior-commits.ts";
import { draftsOfLaunch } from "../../../src/review/drafts/propose.ts";
import { reasonsToWait } from "../../../src/review/drafts/waits.ts";
import { openQueue } from "../../../src/review/queue.ts";
import { itemsOf, queueDraft, remoteTip, withPolicy, work } from "../../support/drafts.ts";
import { linkToGitHub, serveGitHub } from "../../support/github.ts";
import { inBox, queueRequest } from "../../support/github-sources.ts";
import { sandbox } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";
import { bash, choose, GOOD, team } from "../../support/script.ts";

async function onGitHub() {
  const box = sandbox();
  return { box, github: await serveGitHub(box) };
}

const automatic = (box) =>
  inBox(
    box,
    (repo) =>
      draftsOfLaunch(openQueue(repo), "run").filter(
        (item) => item.state === "pending" && reasonsToWait(repo.root, item).length === 0,
      ).length,
  );

/** Hands the queue to a clone whose policy is to publish, and gives what that clone makes of it. */
async function applyElsewhere(box) {
  const cwd = box.path("../other");
  await box.cli(["review", "export", "../out"], { reject: true });
  box.git("clone", "-q", "--no-local", box.remote, cwd);
  linkToGitHub(box, cwd);
  box.write(join(cwd, CONFIG), "publish: draft\n");
  await box.cli(["review", "import", "../out", "--apply"], { cwd, reject: true });
  return (await itemsOf(box, { cwd }))[0];
}

describe("under publish: draft, here and after an import", () => {
  const concerns = [{ code: "unverified", message: "No check ran." }];

  test.each([
    ["a concern", () => ({ concerns }), /Waits, unverified: No check ran\..*Title/s],
    [
      "a reason to wait",
      () => ({ needsPerson: "A stranger wrote it." }),
      /Waits, needs-a-person: A stranger.*Title/s,
    ],
    [
      "the person's commit",
      (startedFrom) => ({ startedFrom }),
      /1 commit of your own.*\(your own\) Add mine.txt\n +\w+ Add f/s,
    ],
  ])("a draft with %s says so first, and waits for a yes", async (_, request, shown) => {
    const { box } = await onGitHub();
    const start = work(box, "main", "mine.txt");
    const commit = work(box);
    const id = await queueRequest(box, { ...request(start), passed: commit });
    expect((await box.cli(["review", "show", id])).stdout).toMatch(shown);
    expect((await box.cli(["review"])).stdout).toMatch(/\[(unverified|needs-a-person|your-commits)\]/);
    expect(await automatic(box)).toBe(0);
    expect(await applyElsewhere(box)).toMatchObject({ state: "pending", concerns: request().concerns ?? [] });
    expect(remoteTip(box, "feat")).toBe("");

    await box.cli(["review", "approve", id]);
    expect(remoteTip(box, "feat")).toBe(commit);
  });

  test("a draft with none of these is published, once the person has pushed their commit", async () => {
    const { box, github } = await onGitHub();
    const startedFrom = work(box, "main", "mine.txt");
    const commit = work(box);
    await queueRequest(box, {
      startedFrom,
      passed: commit,
      concerns: [],
      body: "Fixes #7 for @acme/all",
      closes: "#12",
    });
    box.git("push", "-q", "origin", "main");
    expect(await automatic(box)).toBe(1);
    await applyElsewhere(box);
    expect(remoteTip(box, "feat")).toBe(commit);
    expect(github.pulls[0].body).toBe("F\u200Bixes #7 for @\u200Bacme/all\n\nCloses #12");
  });
});

describe("a role's own draft", () => {
  test.each([
    ["begun on the private branch", 1, (box) => box.git("switch", "-q", "-c", "feat", "private")],
    ["that merged it", 1, (box) => box.git("merge", "-q", "--no-ff", "-m", "Merge", "private")],
    ["that picked its commit", 1, (box) => box.git("cherry-pick", "private")],
    [
      "that amended its commit",
      1,
      (box) => {
        box.git("merge", "-q", "private");
        box.git("commit", "-q", "--amend", "-m", "Mine now");
      },
    ],
    ["that left it alone", 0, () => {}],
  ])("%s holds %i of the person's commits", async (_, amount, act) => {
    const box = sandbox();
    work(box, "private", "mine.txt");
    box.git("commit", "-q", "--amend", "--no-edit", "--date=2020-01-01T00:00:00Z");
    // Another remote may be private too.
    box.git("update-ref", "refs/remotes/backup/private", "HEAD");
    box.git("switch", "-q", "--detach", "main");
    mkdirSync(join(box.folder, "launch"));
    await inBox(box, ({ root }) => notePriorTips(root, join(box.folder, "launch")));

    act(box);
    work(box);
    await queueDraft(box);
    expect((await itemsOf(box))[0].ownCommits).toHaveLength(amount);
  });
});

test("in an engine run, a role's draft is the run's own commit, and cannot hold the person's private branch", async () => {
  const { box } = await withPolicy("draft");
  work(box, "private", "mine.txt");
  box.git("switch", "-q", "main");
  const ask =
    "git merge private; git switch -c feat; echo > new; git add -A; git commit -m Theirs; gh pr create -d -f";
  await box.model(team({ developer: [[bash(ask), "Asked."]], reviewer: [choose("pass", GOOD)] }));
  const run = await box.json(["run", "code_generation", "Go", "--yolo", "--verify", "true"]);
  expect([
    remoteTip(box, "feat"),
    box.git("log", "--format=%s", "--name-only", "main..feat"),
    box.exists("new"),
  ]).toEqual([run.work.commit, "Theirs\n\nnew", true]);
});

describe("a second approval", () => {
  test("updates our words, and keeps each that a person rewrote", async () => {
    const { box, github } = await onGitHub();
    const publish = async (n) => {
      const commit = work(box, "feat", `${n}.txt`);
      const id = await queueRequest(box, { title: `Title ${n}`, body: `Body\n${n}\n` });
      await box.cli(["review", "approve", id], { reject: true });
      expect(remoteTip(box, "feat")).toBe(commit);
      return github.pulls.map(({ title, body }) => [title, body]);
    };
    await publish(1);
    // Saving the title in the browser also saves the body, with other line ends.
    Object.assign(github.pulls[0], { title: "Theirs", body: "Body\r\n1" });
    expect(await publish(2)).toEqual([["Theirs", "Body\n2\n"]]);
    github.pulls[0].body += "And theirs.";
    expect(await publish(3)).toEqual([["Theirs", "Body\n2\nAnd theirs."]]);
  });
});

describe("requeue", () => {
  test("is named when an amended draft is refused, and says what the evidence is about", async () => {
    const { box, github } = await onGitHub();
    const first = work(box);
    const concerns = [{ code: "flaky", message: "Twice." }];
    const id = await queueRequest(box, { body: "All checks passed.", closes: "#3", concerns });
    expect((await box.json(["review", "requeue", id])).id).toBe(id);

    box.git("commit", "-q", "--amend", "-m", "Reworded");
    expect((await box.cli(["review", "approve", id])).all).toContain(`agent-patterns review requeue ${id}`);
    let item = await box.json(["review", "requeue", id]);
    expect(item).toMatchObject({ state: "pending", concerns, body: "All checks passed.\n\nCloses #3" });

    for (const file of ["a.txt", "b.txt"]) {
      work(box, "feat", file);
      item = await box.json(["review", "requeue", item.id]);
    }
    expect(item.ownCommits).toContain(box.git("rev-parse", "HEAD"));
    await box.cli(["review", "approve", item.id], { reject: true });
    expect(remoteTip(box, "feat")).toBe(box.git("rev-parse", "HEAD"));
    const notice = `^> \\[!WARNING\\]\n> .* files of ${first.slice(0, 7)}, not of ${item.commit.slice(0, 7)}\\.`;
    expect(github.pulls[0].body).toMatch(new RegExp(`${notice}\n\nAll checks passed\\.\n\nCloses #3$`));
    expect((await box.cli(["review", "requeue", item.id])).stderr).toContain("already published");
  });

  test("is for a person, and needs the branch", async () => {
    const { box } = await onGitHub();
    work(box);
    const id = await queueRequest(box);
    box.git("commit", "-q", "--amend", "-m", "Reworded");
    const guarded = await box.json(["review", "requeue", id], { env: { AGENT_PATTERNS_GUARD: box.folder } });
    expect(guarded.error.code).toBe("guarded");
    await box.cli(["review", "requeue", id], { reject: true });
    expect(await automatic(box)).toBe(0);

    box.git("switch", "-q", "main");
    box.git("branch", "-D", "feat");
    expect((await box.cli(["review", "requeue", id])).stderr).toContain("git branch feat");
  });
});
