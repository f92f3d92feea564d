import { expect, test } from "vitest";
import { runMainJob } from "../support/main-job.ts";
import { sandbox } from "../support/sandbox.ts";

test("from init to a checked draft, nothing reaches the remote", async () => {
  const box = sandbox();
  const { run, refs } = await runMainJob(box);
  expect(box.remoteRefs()).toBe(refs);
  expect(await box.json(["review", "show"])).toMatchObject({ commit: run.work.commit, state: "pending" });
});
