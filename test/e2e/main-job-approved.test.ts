import { expect, test } from "vitest";
import { remoteTip } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { runMainJob } from "../support/main-job.ts";
import { sandbox } from "../support/sandbox.ts";

test("from init to a draft PR, nothing reaches the remote but the checked commit that a person approves", async () => {
  const box = sandbox();
  const github = await serveGitHub(box);
  const { run, refs } = await runMainJob(box);
  expect([box.remoteRefs(), github.writes()]).toEqual([refs, []]);

  await box.cli(/agent-patterns (review approve \w+)/.exec(run.stderr)[1].split(" "), { reject: true });
  const { branch, commit } = run.work;
  expect(box.remoteRefs()).toBe(`${commit} commit\trefs/heads/${branch}\n${refs}`);
  expect(box.git("--git-dir", box.remote, "show", `${remoteTip(box, branch)}:limit.txt`)).toBe("5");
  expect(github.pulls).toMatchObject([
    { title: "Add rate limiting", headRefName: branch, isDraft: true, body: expect.stringContaining(run.id) },
  ]);
});
