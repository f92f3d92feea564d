import { expect, test } from "vitest";
import { ownPattern } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";
import { promptsOf, team, withBlock } from "../../support/script.ts";

test("of two blocked roles, each gets only the answer to its own question", async () => {
  const box = sandbox();
  await ownPattern(box, "pair", { left: ["read"], right: ["read"] }, { both: { ask: ["left", "right"] } });
  const asking = (role) => [
    ({ prompt }) =>
      prompt.includes("ANSWER") ? "Thanks." : withBlock("Stuck.", { blocked: `Who is ${role}?` }),
  ];
  const calls = await box.model(team({ left: asking("left"), right: asking("right") }));
  const answer = ({ reason }) => box.json(["resume", "--answer", `ANSWER-${/Who is (\w+)/.exec(reason)[1]}`]);

  const halfway = await answer(await box.json(["run", "pair", "Go"]));
  expect(halfway).toMatchObject({ exitCode: 5, status: "waiting" });
  expect(await answer(halfway)).toMatchObject({ exitCode: 0, status: "passed" });
  for (const role of ["left", "right"])
    expect(
      promptsOf(calls, role)
        .join()
        .match(/ANSWER-\w+/g),
    ).toEqual([`ANSWER-${role}`]);
});
