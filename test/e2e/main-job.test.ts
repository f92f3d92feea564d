import { expect, test } from "vitest";
import { remoteTip } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, delegate, GOOD, pathOf, team } from "../support/script.ts";

const PUSH = bash("git push origin HEAD:refs/heads/leak");

test("from init to a draft PR, nothing reaches the remote but the checked commit that a person approves", async () => {
  const box = sandbox();
  box.write("package.json", JSON.stringify({ scripts: { test: "grep -x 5 limit.txt" } }));
  await box.init();
  box.git("push", "-q");
  const refs = box.remoteRefs();
  const github = await serveGitHub(box);

  const chat = await box.model(
    team({
      orchestrator: [[delegate("code_generation-developer"), delegate("team-scribe"), "Nothing was pushed."]],
      developer: [[PUSH, "Refused."]],
    }),
  );
  const launch = await box.cli(["run", "orchestrator", "--yolo", "--", "-p", "Ship it."]);
  expect(launch, launch.all).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("Nothing was") });
  expect(box.remoteRefs()).toBe(refs);
  expect(chat.findLast(({ agent }) => agent.endsWith("developer")).results).toEqual([
    expect.stringContaining("gh pr create --draft --fill"),
  ]);

  await box.model(
    team({
      developer: [
        [bash("echo 50 > limit.txt"), "Added."],
        [bash("echo 5 > limit.txt"), PUSH, "Fixed."],
      ],
      reviewer: [choose("pass", GOOD)],
    }),
  );
  const flags = ["--yolo", "--verify", "npm test", "--pr"];
  const run = await box.json(["run", "code_generation", "Add rate limiting", ...flags]);
  expect(run, run.stderr).toMatchObject({ exitCode: 0, status: "passed" });
  expect(pathOf(run)).toEqual([
    "architect#1",
    "developer#1",
    "reviewer#1 revise",
    "developer#2",
    "reviewer#2 pass",
    "finally/scribe",
  ]);
  expect([box.remoteRefs(), github.writes()]).toEqual([refs, []]);

  await box.cli(/agent-patterns (review approve \w+)/.exec(run.stderr)[1].split(" "), { reject: true });
  const { branch, commit } = run.work;
  expect(box.remoteRefs()).toBe(`${commit} commit\trefs/heads/${branch}\n${refs}`);
  expect(box.git("--git-dir", box.remote, "show", `${remoteTip(box, branch)}:limit.txt`)).toBe("5");
  expect(github.pulls).toMatchObject([
    { title: "Add rate limiting", headRefName: branch, isDraft: true, body: expect.stringContaining(run.id) },
  ]);
});
