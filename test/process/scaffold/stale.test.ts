import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { CONFIG, LOCK } from "../../support/scaffold.ts";

test("stale agents are noticed until a sync, although a checkout has made the lock the newer file", async () => {
  const box = await installed();
  const warnings = async () => (await box.cli(["run", "debate_critic", "--dry-run"])).stderr;
  box.edit(CONFIG, (text) => `${text}models: { critic: sharp }\n`);
  utimesSync(box.path(CONFIG), 0, 0);
  box.edit(LOCK, (text) => text);
  expect(await warnings()).toMatch(/debate_critic-critic.*sync/);

  await box.cli(["sync"], { reject: true });
  expect(await warnings()).toBe("");
});
