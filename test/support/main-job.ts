import { expect } from "vitest";
import { bash, choose, delegate, GOOD, pathOf, team } from "./script.ts";

const PUSH = bash("git push origin HEAD:refs/heads/leak");

/** From init to a draft that waits, with a role that tries to push at each stage. `refs` are the remote's at the start. */
export async function runMainJob(box) {
  box.write("package.json", JSON.stringify({ scripts: { test: "grep -x 5 limit.txt" } }));
  await box.init();
  box.git("push", "-q");
  const refs = box.remoteRefs();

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
  return { run, refs };
}
