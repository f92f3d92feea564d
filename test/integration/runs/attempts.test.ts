import { expect, test } from "vitest";
import { namesIn } from "../../../src/platform/files.ts";
import { itemsOf } from "../../support/drafts.ts";
import { FAILING_TEST, FIX, project } from "../../support/project.ts";
import { bash, choose, promptsOf, withBlock } from "../../support/script.ts";

const RUN = ["run", "solo", "Fix add", "--yolo", "--attempts"];

/** Each attempt's developer runs its own command. The folder of its copy has the attempt's number. */
function attempts(box, commands, others = {}) {
  const cases = commands.map((command, index) => `*-${index + 1}-????????/repo) ${command};;`).join(" ");
  return box.model((call) => {
    const role = call.agent.split("-").at(-1);
    if (others[role]) return others[role](call);
    if (role === "developer")
      return call.results.length > 0 ? "Done." : bash(`case $PWD in ${cases} *) touch more;; esac`);
    return choose("pass");
  });
}

test("code drops the attempts that fail or cheat, so no judge compares them", async () => {
  const box = await project({ files: FAILING_TEST });
  const calls = await attempts(box, ["echo '# no' >> add.sh", "rm test/sum.sh", FIX]);
  const run = await box.json([...RUN, "3", "--pr"]);

  expect(run.attempts).toMatchObject([
    { status: "unresolved", chosen: false },
    { status: "unresolved", chosen: false },
    { status: "passed", chosen: true },
  ]);
  expect(run).toMatchObject({
    status: "passed",
    proven: true,
    concerns: [],
    files: [{ path: "add.sh" }],
    usage: { inputTokens: 100 * calls.length },
  });
  expect([promptsOf(calls, "comparer"), run.tree]).toEqual([
    [],
    box.git("rev-parse", `${run.work.branch}^{tree}`),
  ]);
  expect([
    box.git("branch", "--list", "--format=%(refname:short)", "agent/*"),
    namesIn(`${run.worktree.path}/../..`).length,
  ]).toEqual([run.work.branch, 1]);
  expect([await itemsOf(box), box.git("status", "--porcelain", ":!docs")]).toMatchObject([[run.work], ""]);
});

test("a fresh judge picks among equals without knowing which is which, and the winner can be continued", async () => {
  const box = await project({ files: FAILING_TEST });
  const comparer = ({ prompt }) => choose(/candidate (\w)">[^<]*# best/.exec(prompt)[1]);
  const calls = await attempts(box, [FIX, `${FIX}; echo '# best' >> add.sh`, FIX], { comparer });
  const run = await box.json([...RUN, "3"]);

  expect(run.attempts.map(({ chosen }) => chosen)).toEqual([false, true, false]);
  const [call, ...more] = calls.filter(({ agent }) => agent.endsWith("comparer"));
  // Two attempts made the same change, and count as one.
  expect([call.prompt.match(/candidate \w/g), call.tools, more]).toEqual([
    ["candidate A", "candidate B"],
    [],
    [],
  ]);
  expect(call.prompt).not.toMatch(/attempt|worktrees/i);
  expect(await box.json(["say", run.id, "More"])).toMatchObject({
    status: "passed",
    work: { branch: run.work.branch },
    files: [{ path: "add.sh" }, { path: "more" }],
  });
});

test("one budget holds for all of them, and a resume pays for no turn again", async () => {
  const box = await project({ files: FAILING_TEST });
  const calls = await attempts(box, [FIX, FIX]);
  const stopped = await box.json([...RUN, "2", "--max-turns", "3"]);
  expect([
    stopped.exitCode,
    stopped.attempts.map(({ status }) => status).sort(),
    stopped.usage.inputTokens,
  ]).toEqual([4, ["budget", "passed"], 500]);
  expect(await box.json(["resume", "--max-turns", "4"])).toMatchObject({
    status: "passed",
    usage: { inputTokens: 600 },
    notices: [],
  });
  expect(calls).toHaveLength(6);
});

test("when none passes, the run is unresolved on the nearest one", async () => {
  const box = await project({ files: FAILING_TEST });
  await attempts(box, ["touch wrong", FIX], { reviewer: () => choose("revise") });
  expect(await box.json([...RUN, "2"])).toMatchObject({
    exitCode: 3,
    files: [{ path: "add.sh" }],
    attempts: [{ chosen: false }, { chosen: false }],
  });
});

test("when all wait, one answer reaches them all", async () => {
  const box = await project({ files: FAILING_TEST });
  const developer = ({ prompt, results }) =>
    results.length > 0
      ? "Done."
      : prompt.includes("Plain sh")
        ? bash(FIX)
        : withBlock("", { blocked: "Which shell?" });
  await attempts(box, [], { developer });
  expect(await box.json([...RUN, "2"])).toMatchObject({ exitCode: 5, question: { kind: "blocked" } });
  expect((await box.json(["resume", "--answer", "Plain sh"])).attempts).toMatchObject([
    { status: "passed" },
    { status: "passed" },
  ]);
});

test("more than eight, a team that only reads, and --plan are refused", async () => {
  const box = await project();
  const calls = await attempts(box, []);
  for (const args of [
    [...RUN, "9"],
    [...RUN, "2", "--plan"],
    ["run", "debate_critic", "Which?", "--attempts", "2"],
  ])
    expect((await box.cli(args)).exitCode).toBe(2);
  expect(calls).toEqual([]);
});

test("attempts cannot swap work through the stash", async () => {
  const box = await project({ files: FAILING_TEST });
  await attempts(box, [`${FIX}; git stash; git stash apply`, "git stash pop"]);
  expect([await box.json([...RUN, "2"]), box.git("stash", "list")]).toMatchObject([
    { status: "passed", files: [{ path: "add.sh" }] },
    "",
  ]);
});

test("the answer to an unsure router reaches every attempt", async () => {
  const box = await project({ files: FAILING_TEST });
  await attempts(box, [FIX, FIX], { router: () => choose("unsure") });
  expect((await box.json(["run", "orchestrator", "Hm", "--yolo", "--attempts", "2"])).status).toBe("waiting");
  expect((await box.json(["resume", "--answer", "solo"])).status).toBe("passed");
});
