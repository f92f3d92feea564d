// Where GitHub is stricter or slower than a first reading of its API suggests.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Queue } from "../../../src/review/queue.ts";
import { itemsOf } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { sandbox } from "../../support/sandbox.ts";
import { issueIn, label, proposal, queueFor, reading, triager } from "../../support/triage.ts";
import { triageBox } from "../../support/triage-box.ts";
import { uploadArtifact } from "../../support/workflow.ts";

describe("review pull", () => {
  const QUEUE = "agent-patterns-queue";
  const downloads = (github) => github.requests.splice(0).filter(({ name }) => name.endsWith("/zip")).length;

  /** The artifact of a run that saw no other's, as an earlier release wrote it. */
  function uploadOne(box, github) {
    const issue = github.addIssue();
    const folder = join(box.folder, `queue-${issue.number}`);
    new Queue(folder).log.append(reading(issue, [label("bug", "low")]));
    uploadArtifact(github, QUEUE, folder);
  }

  test("loses none of the runs that overlapped, and then needs only the run that merged them", async () => {
    const box = sandbox();
    const github = await serveGitHub(box);
    for (let count = 0; count < 7; count++) uploadOne(box, github);
    expect((await box.json(["review", "pull"])).items).toHaveLength(7);
    expect(downloads(github)).toBe(7);

    await box.cli(["review", "export", "../merged"], { reject: true });
    // This run ends after the other has pulled, and more than a page of artifacts comes after it.
    uploadOne(box, github);
    uploadArtifact(github, QUEUE, box.path("../merged"));
    const last = github.artifacts.at(-1);
    for (let id = 1; id <= 100; id++)
      github.artifacts.push({ ...last, id: last.id + 1000 + id, expired: true });
    rmSync(box.path(".git/agent-patterns"), { recursive: true });
    expect((await box.json(["review", "pull"])).items).toHaveLength(8);
    expect(downloads(github)).toBe(2);
  });
});

test.each([200, 403])(
  "many strangers' issues cost few requests (the collaborators answer %i)",
  async (status) => {
    const { box, github, calls } = await triageBox(triager(() => []));
    github.addIssue();
    github.addIssue({ author: "reader" });
    for (let count = 0; count < 1100; count++) github.addIssue({ author: `stranger-${count}` });
    github.intercept = ({ name }) =>
      name === "GET collaborators" && status !== 200 ? { status } : undefined;
    await box.cli(["triage"], { reject: true });
    expect(calls.map(issueIn)).toEqual([1]);
    expect(github.requests.length).toBeLessThan(35);
  },
);

describe("an archived label", () => {
  test("is not offered, and is dropped if it is proposed", async () => {
    const { box, github, calls } = await triageBox(triager(() => [label("retired"), label("bug")]));
    github.archivedLabels = ["retired"];
    const issue = github.addIssue();
    expect((await box.json(["triage"])).items).toMatchObject([{ value: "bug", state: "applied" }]);
    expect([calls[0].prompt.includes("retired"), issue.labels]).toEqual([false, ["bug"]]);
  });

  test("that GitHub drops in silence is not taken for added", async () => {
    const { box, github } = await triageBox();
    const [id] = queueFor(box, github.addIssue(), label("bug"));
    github.intercept = ({ isWrite }) => void (isWrite && github.archivedLabels.push("bug"));
    expect((await box.cli(["review", "approve", id])).stderr).toContain("did not make it");
    expect(await itemsOf(box)).toMatchObject([{ state: "pending" }]);
  });
});

test("a duplicate is linked to its original, which must be another issue", async () => {
  const originals = { 2: "#1", 3: 99, 4: 4, 5: null };
  const { box, github } = await triageBox(
    triager((issue) => [proposal("close_issue", "duplicate", "high", { duplicate_of: originals[issue] })]),
  );
  for (let count = 0; count < 5; count++) github.addIssue();
  await box.cli(["triage", "2", "3", "4", "5"], { reject: true });
  const { all } = await box.cli(["review", "approve", "--all"]);
  expect(all).toContain("#2 close as duplicate of #1");
  expect(all).toContain("There is no issue #99");
  expect(github.issues.slice(1).map(({ state, duplicateOf }) => [state, duplicateOf])).toEqual([
    ["closed", 1],
    ["open", undefined],
    ["open", undefined],
    ["closed", undefined],
  ]);
});
