import { expect, test } from "vitest";
import { sandbox } from "../../support/sandbox.ts";

async function korean(...flags) {
  const box = sandbox({ name: "내 저장소" });
  await box.init("--lang", "ko", ...flags);
  return box;
}

test("the Korean pack lints clean and is up to date", async () => {
  const box = await korean("--all");
  expect(await box.json(["lint"])).toMatchObject({ exitCode: 0, findings: [] });
  expect((await box.cli(["sync", "--check"])).exitCode).toBe(0);
  expect(box.read("AGENTS.md")).toContain("## 에이전트 가드레일");
});

test("an English pack turns Korean, and keeps the user's own lines", async () => {
  const box = sandbox();
  box.write("AGENTS.md", "Use tabs.\n");
  await box.init();
  await box.init("--lang", "ko");
  expect(box.read("AGENTS.md")).toMatch(/^Use tabs\.\n.*에이전트 가드레일/s);
  expect(box.read("AGENTS.md")).not.toContain("Guardrails");
  expect(box.read(".github/agents/debate_critic.agent.md")).toContain("## 팀 구성");
});
