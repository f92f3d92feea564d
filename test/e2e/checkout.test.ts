import { expect, test } from "vitest";
import { BUILD, does, FIX, PASS, project, publishedPaths } from "../support/project.ts";
import { appears, survivors } from "../support/runs.ts";
import { bash, promptsOf, team, tool } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

test("after a SIGKILL in a role's turn, its edits are kept, and nothing of the person's is moved or published", async () => {
  const box = await project({ config: "" });
  box.write("notes.txt", "mine\n");
  const work = `git add -A; git commit -qm Theirs; git switch -qc side; ${FIX}; touch ~/working; sleep 600`;
  await box.model(team({ developer: [[bash(work)], "Done."], reviewer: [PASS] }));
  const running = box.cli([...BUILD, "--pr"]);
  await appears(box, "../home/working");
  running.kill("SIGKILL");
  await expect.poll(() => survivors(box)).toBe(0);
  box.write("private.txt", "mine\n");

  const run = await box.json(["resume"]);
  expect([
    box.git("branch", "--show-current"),
    box.git("log", "-1", "--format=%s"),
    box.git("diff", "--cached"),
  ]).toEqual(["main", "project", ""]);
  expect([publishedPaths(box, run), survivors(box)]).toEqual([["add.sh"], 0]);
});

test("words typed at a permission question reach the role, the later roles and the record", async () => {
  const box = await project({ config: "" });
  const calls = await box.model(team({ developer: [does("touch wrong"), "Left it."], reviewer: [PASS] }));
  const screen = terminal(box, ["run", "code_generation", "Fix add"]);
  await screen.waitFor("ask about [e]ach");
  await screen.type("each");
  await screen.waitFor(/touch wrong.*Allow\?/s);
  await screen.type("Leave that file alone");
  await screen.waitFor("[exit 0]");
  const [{ record }] = (await box.json(["runs"])).runs;
  for (const text of [promptsOf(calls, "developer")[1], promptsOf(calls, "reviewer")[0], box.read(record)])
    expect(text).toContain("Leave that file alone");
  expect([box.exists("wrong"), promptsOf(calls, "reviewer").length]).toEqual([false, 1]);
});

test("one yes at the start covers trust, edits and commands", async () => {
  const box = await project();
  const create = ({ system }) =>
    tool("create", { path: `${/working directory: (.*)/i.exec(system)[1]}/new.txt`, file_text: "x" });
  await box.model(team({ developer: [[bash(FIX), create, bash("touch more"), "Done."]], reviewer: [PASS] }));
  const screen = terminal(box, ["run", "solo", "Fix add"]);
  await screen.waitFor("ask about [e]ach");
  await screen.type("y");
  await screen.waitFor("[exit 0]");
  expect(["new.txt", "more"].map(box.exists)).toEqual([true, true]);
});

test("attempts run side by side on Copilot, each in its own copy", async () => {
  const box = await project();
  const waiting = [];
  const meet = () =>
    new Promise((release) => {
      waiting.push(() => release(bash("pwd > who")));
      if (waiting.length === 2) for (const go of waiting) go();
    });
  await box.model(({ agent, results }) => {
    if (agent.endsWith("developer")) return results.length > 0 ? "Done." : meet();
    return `\`\`\`json\n{ "choice": "${agent.endsWith("comparer") ? "B" : "pass"}" }\n\`\`\``;
  });
  const run = await box.json(["run", "solo", "Sign it", "--yolo", "--attempts", "2", "--timeout", "2m"]);
  const chosen = run.attempts.findIndex((attempt) => attempt.chosen) + 1;
  expect(run.status, run.stderr).toBe("passed");
  expect(box.git("show", `${run.work.branch}:who`)).toContain(`${run.id}-${chosen}`);
});
