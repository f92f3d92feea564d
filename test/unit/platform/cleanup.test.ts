import { expect, test } from "vitest";
import { withCleanup } from "../../../src/platform/async.ts";

test("what was deferred runs, last first, even if the work throws before it returns a promise", async () => {
  const ran = [];
  const work = (defer) => {
    defer(() => ran.push("watchdog"));
    defer(() => ran.push("processes"));
    throw new Error("No Copilot.");
  };
  await expect(withCleanup(work)).rejects.toThrow("No Copilot.");
  expect(ran).toEqual(["processes", "watchdog"]);
});
