import { expect, test } from "vitest";
import { BUILD, codesOf, developer, does, FIX, PASS, project } from "../../support/project.ts";
import { survivors } from "../../support/runs.ts";
import { choose, promptsOf, team, withBlock } from "../../support/script.ts";

const ONE_ROUND = ["--max-turns", "3"];

test("an empty check is a usage error, and a pipe does not hide a failure", async () => {
  const box = await project({ config: "" });
  await developer(box, FIX);
  expect((await box.cli([...BUILD, "--verify", " "])).exitCode).toBe(2);
  expect((await box.json([...BUILD, ...ONE_ROUND, "--verify", "false | tail"])).turns[2].vetoed).toBe("pass");
});

test("a check that hangs has failed, with its output so far", async () => {
  const box = await project({
    config: "verify: if test -f hang; then echo got-to-$((6 * 7)); sleep 600; fi",
  });
  const calls = await developer(box, "touch hang", "rm hang; touch fixed");
  expect((await box.json([...BUILD, "--turn-timeout", "4s"])).status).toBe("passed");
  expect(promptsOf(calls, "developer")[1]).toMatch(/got-to-42.*stopped after 4s/s);
  expect(survivors(box)).toBe(0);
});

test("a check that prints 150 MB can succeed, and a failure in the middle of a long log is kept", async () => {
  const loud = "head -c 150000000 /dev/zero | tr '\\\\0' .";
  const buried = "seq 100000; test -f ok || echo FAIL: at-$((6 * 7)); seq 100000; test -f ok";
  const box = await project({ config: `verify: ["test -f ok || exit 0; ${loud}", "${buried}"]` });
  const calls = await developer(box, "touch ok");
  expect((await box.json(BUILD)).checks.map(({ after }) => after)).toEqual([0, 0]);
  expect(promptsOf(calls, "developer")[0]).toContain("FAIL: at-42");
});

test("a check that cannot start stops the run after one author's turn, and `--setup` lets it go on", async () => {
  const box = await project({ config: "verify: deps/runner" });
  const calls = await developer(box, FIX);
  const stopped = await box.json([...BUILD, "--worktree"]);
  expect(stopped).toMatchObject({
    status: "failed",
    hint: expect.stringContaining("`setup`"),
    stderr: expect.stringContaining("warning: This check cannot start"),
  });
  expect(promptsOf(calls, "reviewer")).toEqual([]);

  const install = "mkdir deps && echo 'sh add.sh 1 1' > deps/runner && chmod +x deps/runner";
  expect(await box.json(["resume", "--setup", install])).toMatchObject({
    status: "passed",
    concerns: [],
    proven: false,
  });
  expect(promptsOf(calls, "developer")).toHaveLength(1);
});

test("two results on one tree are flaky", async () => {
  const box = await project({
    config: `verify: 'sh check.sh; echo >> "$HOME/n"; test "$(wc -l < "$HOME/n")" != 2'`,
  });
  await developer(box, FIX, "true");
  const run = await box.json(BUILD);
  expect([run.status, codesOf(run)]).toEqual(["passed", ["flaky"]]);
});

test("a read-only team runs no check, also when a router chose it", async () => {
  const box = await project();
  await box.model(team({ router: [choose("debate_critic")], synthesizer: [choose("converged")] }));
  expect(await box.json(["run", "orchestrator", "Redis or Postgres?", "--yolo"])).toMatchObject({
    status: "passed",
    checks: [],
    concerns: [],
  });
  expect(box.checkRuns()).toEqual([]);
});

test("a check that was given in a subfolder runs there", async () => {
  const box = await project({ config: "", files: { "test/here.sh": "sh ../add.sh 1 1\n" } });
  await developer(box, FIX);
  const run = await box.json([...BUILD, "--verify", "sh here.sh"], { cwd: box.path("test") });
  expect(run.checks).toEqual([{ command: "cd test && sh here.sh", before: 0, after: 0 }]);
});

test("the judge sees source beside a long lockfile, and each task's own change", async () => {
  const box = await project();
  const calls = await box.model(
    team({
      planner: [
        withBlock("Plan.", {
          tasks: [
            { id: "one", task: "One" },
            { id: "two", task: "Two" },
          ],
        }),
      ],
      executor: [
        does("seq 30000 > package-lock.json; echo first-$((6 * 7)) > z.sh"),
        does("echo second > y.sh"),
      ],
      validator: [choose("pass")],
    }),
  );
  const { stderr } = await box.cli(["run", "planner_executor", "Do both", "--yolo"]);
  const [first, second] = promptsOf(calls, "validator").map(
    (prompt) => /from="git diff".*?<\/material>/s.exec(prompt)[0],
  );
  expect(first).toMatch(/z\.sh \+1 -0\npackage-lock\.json \+30000 -0 \(generated.*\+first-42/s);
  expect([first.length < 2000, second.includes("+second"), second.includes("z.sh")]).toEqual([
    true,
    true,
    false,
  ]);
  expect(stderr).toMatch(/○ one: One\n.*○ two: Two.*✓ one: One +passed; 1 of 2.*✓ two: Two +passed; 2 of 2/s);
});

test("a question in prose reaches the person, unless the role has done its work", async () => {
  const box = await project();
  await box.model(
    team({
      developer: ["Should add handle fractions? I cannot tell.", does(FIX, "Fixed. Anything else?")],
      reviewer: [PASS],
    }),
  );
  expect(await box.json(BUILD)).toMatchObject({
    exitCode: 5,
    question: { kind: "blocked", text: expect.stringContaining("fractions?") },
  });
  expect((await box.json(["resume", "--answer", "No"])).status).toBe("passed");
});

test("a pass outlives the Scribe's failure", async () => {
  const box = await project();
  await box.model(team({ developer: [does(FIX)], reviewer: [PASS], scribe: [{ status: 400 }] }));
  const run = await box.json(BUILD);
  expect([run.exitCode, run.notices]).toEqual([0, [expect.stringContaining("no account")]]);
  expect(box.read(run.record)).not.toContain("Scribe's account");
});
