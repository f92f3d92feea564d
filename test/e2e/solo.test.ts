import { expect, test } from "vitest";
import { installed, sandbox } from "../support/sandbox.ts";
import { bash, choose, team, tool } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

const SHELL = ["bash", "read_bash", "stop_bash", "list_bash"];

test("an author that is sent back keeps its conversation, and each review is fresh", async () => {
  const box = sandbox();
  const calls = await box.model(
    team({
      developer: [
        [bash("echo one > a.txt"), "First try."],
        [{ ...bash("echo two > a.txt"), cachedTokens: 90 }, "Second try."],
      ],
      reviewer: [choose("revise"), choose("pass")],
    }),
  );
  const run = await box.json(["run", "solo", "Write a.txt", "--yolo"]);
  const [, before, firstReview, after, , secondReview] = calls;

  expect(run).toMatchObject({ status: "passed", answer: "Second try." });
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(after.tools).toEqual(before.tools);
  expect(after.prompt).toContain("I choose revise.");
  expect(after.prompt).not.toContain("Write a.txt");
  for (const { messages } of [firstReview, secondReview])
    expect(messages.map(({ role }) => role)).toEqual(["system", "user"]);
  expect(run.usage).toEqual({ inputTokens: 600, outputTokens: 60, cachedTokens: 90 });
  expect(secondReview.tools).toEqual(["view", "grep", "glob", ...SHELL]);
  for (const { system } of calls) expect(system).toContain("Never run `git push`");
  expect(box.git("status", "--porcelain", "--ignored")).toBe("?? a.txt");
});

test("a role whose file lists sql keeps it, and the person can exclude more", async () => {
  const box = await installed();
  const calls = await box.model(team({ reviewer: [choose("pass")] }));
  await box.cli(["run", "solo", "Go", "--yolo", "--", "--excluded-tools=glob"]);
  expect(calls.at(-1).tools).toEqual(["view", "grep", ...SHELL]);

  box.edit(".github/agents/solo-reviewer.agent.md", (text) => text.replace("  - search\n", "  - sql\n"));
  await box.cli(["run", "solo", "Go", "--yolo"]);
  expect(calls.at(-1).tools).toEqual(["view", "sql", ...SHELL]);
});

test("a lead can finish Copilot's /plan", async () => {
  const box = await installed();
  box.trustFolder();
  await box.model(({ results }) =>
    results.length > 0 ? "Done." : tool("exit_plan_mode", { summary: "Run solo." }),
  );
  const screen = terminal(box, ["run", "orchestrator"]);
  await screen.waitFor("Selected custom agent");
  await screen.type("/plan add a flag");
  await screen.waitFor("Accept plan");
  screen.press("3");
  await screen.waitFor(/^(?!.*Accept plan)/s);
  await screen.leave();
  await screen.waitFor("[exit 0]");
});
