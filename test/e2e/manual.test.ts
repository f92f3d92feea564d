import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { serveGitHub } from "../support/github.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, GOOD, team } from "../support/script.ts";
import { shellTerminal } from "../support/terminal.ts";

const read = (path) => readFileSync(path, "utf8");
const readme = read("README.md");
const [, usage] = [...readme.matchAll(/```sh\n(.*?)\n```/gs)].map(([, block]) =>
  block.split("\n").map((line) => line.replace(/ +#.*/, "")),
);

test("the README's commands lead from init to a draft PR, typed at a terminal", async () => {
  const box = sandbox();
  box.write("package.json", JSON.stringify({ scripts: { test: "test -f limit.js" } }));
  box.trustFolder();
  box.commit();
  box.git("push", "-q");
  const github = await serveGitHub(box);
  await box.model(
    team({
      synthesizer: [choose("converged")],
      developer: [[bash("echo 1 > limit.js"), "Added."]],
      reviewer: [choose("pass", GOOD)],
    }),
  );
  const dialogues = [[], [[/orchestrator/, "/exit"]], [], [["limit.js |", "s"]], [["limit.js |", "a"]]];
  expect(usage).toHaveLength(dialogues.length);

  for (const [index, line] of usage.entries()) {
    expect(github.pulls).toEqual([]);
    const screen = shellTerminal(box, line);
    for (const [question, answer] of dialogues[index]) {
      await screen.waitFor(question);
      await screen.type(answer);
    }
    await screen.waitFor("[exit 0]");
  }
  expect(github.pulls).toMatchObject([{ title: "Add rate limiting", isDraft: true }]);
});
