import { expect, test } from "vitest";
import { ownPattern } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";
import { promptsOf, team, withBlock } from "../../support/script.ts";

test("of two blocked roles, each is answered in turn, and every answer names its question", async () => {
  const box = sandbox();
  await ownPattern(box, "pair", { left: ["read"], right: ["read"] }, { both: { ask: ["left", "right"] } });
  const asking = (role) => [
    ({ prompt }) =>
      prompt.includes(`ANSWER-${role}`) ? "Thanks." : withBlock("Stuck.", { blocked: `Who is ${role}?` }),
  ];
  const calls = await box.model(team({ left: asking("left"), right: asking("right") }));
  const answer = ({ reason }) => box.json(["resume", "--answer", `ANSWER-${/Who is (\w+)/.exec(reason)[1]}`]);

  const halfway = await answer(await box.json(["run", "pair", "Go"]));
  expect(halfway).toMatchObject({ exitCode: 5, status: "waiting" });
  expect(await answer(halfway)).toMatchObject({ exitCode: 0, status: "passed" });

  const last = /Who is (\w+)/.exec(halfway.reason)[1];
  const first = last === "left" ? "right" : "left";
  const heardBy = (role) =>
    promptsOf(calls, role).map((prompt) => prompt.match(/about="Who is (\w+)\?">\nANSWER-\1|ANSWER/g) ?? []);
  const answerTo = (role) => `about="Who is ${role}?">\nANSWER-${role}`;
  expect(heardBy(first)).toEqual([[], [answerTo(first)]]);
  // The person's words reach every later turn. The other role is not told that its own question is answered.
  expect(heardBy(last)).toEqual([[], [answerTo(first)], [answerTo(first), answerTo(last)]]);
  expect(promptsOf(calls, last)[1]).toContain("see whether the way is clear");
});
