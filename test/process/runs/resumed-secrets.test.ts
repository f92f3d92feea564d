import { expect, test } from "vitest";
import { installed } from "../../support/sandbox.ts";
import { choose, GOOD, team } from "../../support/script.ts";

test("progress hides a secret after a resume from a shell without its variable", async () => {
  const box = await installed();
  await box.model(team({ reviewer: [choose("pass", GOOD)] }));
  const flags = ["--yolo", "--max-turns", "1", "--verify", "true --key hush-hush"];
  await box.cli(["run", "code_generation", "Build it", ...flags], { env: { MY_TOKEN: "hush-hush" } });

  const { exitCode, all } = await box.cli(["resume", "--max-turns", "9"]);
  expect(exitCode, all).toBe(0);
  expect(all).not.toContain("hush-hush");
  expect(all).toContain("verify true --key [redacted]");
});
