import { basename } from "node:path";
import stringWidth from "string-width";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, promptsOf, team } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

async function korean(...flags) {
  const box = sandbox({ name: "내 저장소" });
  await box.init("--lang", "ko", ...flags);
  return box;
}

test("a Korean run is prompted and recorded in Korean, and its words survive in names", async () => {
  const box = await korean();
  const scored = (security) => choose("pass", { security, quality: 9, design: 9 });
  const calls = await box.model(
    team({
      developer: [[bash("echo 5 > 제한.txt"), "구현했습니다."], "고쳤습니다."],
      reviewer: ["좋습니다.", scored(6), scored(9)],
      scribe: ["로그인 횟수를 제한했습니다."],
    }),
  );
  // As macOS may give it: decomposed.
  const request = "로그인 횟수 제한 추가".normalize("NFD");
  const flags = ["--yolo", "--worktree", "--pr", "--verify", "test -f 제한.txt"];
  const run = await box.json(["run", "code_generation", request, ...flags]);

  expect(run).toMatchObject({ exitCode: 0, answer: "고쳤습니다." });
  for (const { system } of calls) expect(system).toMatch(/(?=.*답변은 한국어로)(?=.*에이전트 가드레일)/s);
  expect(promptsOf(calls, "reviewer")[1]).toMatch(/응답을 읽을 수 없었습니다.*중 하나입니다/s);
  expect(promptsOf(calls, "developer")[1]).toMatch(/2라운드.*무효 처리했습니다: <material>security 6 < 8/s);

  expect(basename(run.record)).toBe(`${run.id}-로그인-횟수-제한-추가.md`);
  const record = box.read(run.record);
  expect(record).toMatch(
    /\*\*통과\*\*.*> 로그인 횟수를 제한했습니다.*pass 판정 무효.*\| 제한\.txt \| 1 \| 0 \|/s,
  );
  expect(record.match(/^#+ .*/gm).filter((line) => !/\p{Script=Hangul}/u.test(line))).toEqual([]);

  const branch = `agent/로그인-횟수-제한-추가-${run.id.slice(-6)}`;
  expect(box.git("show", `${branch}:제한.txt`)).toBe("5");
  expect((await box.json(["review"])).items).toMatchObject([{ branch }]);
});

test("Korean lines up and wraps in a terminal's tables", async () => {
  const box = await korean();
  await box.cli(["new", "문서_검토"], { reject: true });
  const screen = terminal(box, ["list"], { width: 60 });
  await screen.waitFor("[exit 0]");

  const rows = screen.screen().split("\n\n")[0].split("\n");
  const starts = rows.map((row) => stringWidth(/^(?:[●○] \S+)? +/.exec(row)[0]));
  expect(rows.filter((row) => row.includes("문서_검토"))).toHaveLength(1);
  expect(rows.length).toBeGreaterThan(11);
  expect(new Set(starts).size).toBe(1);
  expect(Math.max(...rows.map((row) => stringWidth(row.trimEnd())))).toBeLessThanOrEqual(60);
});
