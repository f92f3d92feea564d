import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, inject, test } from "vitest";
import { copilotSession } from "../support/agents.ts";
import { installed } from "../support/sandbox.ts";

const HOME = ".github/agent-patterns";

test("after new and sync, Copilot loads the team, whatever its name", async () => {
  const box = await installed();
  for (const name of ["배포_점검", "true"]) await box.cli(["new", name], { reject: true });
  await box.cli(["sync"], { reject: true });
  const session = await copilotSession(box);
  expect((await session.callOf("배포_점검-maker")).tools).toContain("edit");
  expect((await session.callOf("true-checker")).tools).not.toContain("edit");
  expect((await session.callOf("orchestrator")).system).toContain("배포_점검");
});

test.each([
  ["config.yaml", "limits"],
  ["patterns/mine/pattern.yaml", "steps"],
])("%s leads an editor to a schema in the repo, the same as the packed one", async (file, key) => {
  const box = await installed();
  await box.cli(["new", "mine"]);
  const [, link] = /^# yaml-language-server: \$schema=(.+)/.exec(box.read(`${HOME}/${file}`));
  const schema = box.read(join(HOME, dirname(file), link));
  const packed = join(inject("packed").folder, "lib/node_modules/agent-patterns/schemas", basename(link));
  expect(schema).toBe(readFileSync(packed, "utf8"));
  expect(JSON.parse(schema).properties[key].description).toBeTypeOf("string");
});
