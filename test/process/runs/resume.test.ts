import { expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { choose, promptsOf, team } from "../../support/script.ts";

const DEBATE = ["run", "debate_critic", "Which?"];
test("a provider outage stops the run, and resume goes on once it is over", async () => {
  const box = await installed();
  const calls = await box.model(
    team({ critic: [{ status: 403 }, "Back."], synthesizer: [choose("converged")] }),
  );
  expect((await box.cli(DEBATE)).exitCode).toBe(1);
  expect((await box.json(["resume"])).status).toBe("passed");
  expect(promptsOf(calls, "proposer")).toHaveLength(1);
});
