import { describe, expect, test } from "vitest";
import { developer, FIX, PASS, plainProject, project } from "../../support/project.ts";
import { eventsOf } from "../../support/runs.ts";
import { installed, sandbox } from "../../support/sandbox.ts";
import { agentFile, CONFIG } from "../../support/scaffold.ts";
import { choose, promptsOf, team } from "../../support/script.ts";

const PERSONAL = "../home/.config/agent-patterns/config.yaml";
const HANGUL = /\p{Script=Hangul}/u;

describe("run with no pattern", () => {
  test.each([
    [["fix the typo"], "fix the typo"],
    [["오타를 고쳐 줘"], "오타를 고쳐 줘"],
    [["-"], "From stdin"],
    [["--verify", "true", "- a list item"], "- a list item"],
  ])("%j is a request for solo", async (args, request) => {
    const box = sandbox();
    await developer(box, "touch a");
    expect(await box.json(["run", ...args, "--yolo"], { input: "From stdin" })).toMatchObject({
      pattern: "solo",
      status: "passed",
      request,
    });
  });

  test.each([
    [["orchestratr"], 'Did you mean "orchestrator"?'],
    [["code review", "--yolo"], 'Did you mean "code_review"?'],
    [["sollo", "Fix it"], 'Did you mean "solo"?'],
    [["refactor", "--yolo"], 'agent-patterns run solo "refactor"'],
    [[], "say what to do"],
  ])("%j starts nothing, and says %s", async (args, advice) => {
    for (const box of [sandbox(), await installed()]) {
      const calls = await developer(box, "touch a");
      const { exitCode, stderr } = await box.cli(["run", ...args]);
      expect({ exitCode, calls }).toEqual({ exitCode: 2, calls: [] });
      expect(stderr).toContain(advice);
    }
  });
});

test.each([[["fix", "the", "typo"]], [["fix the typo", "solo"]]])(
  "run %j is told how to write it",
  async (words) => {
    const { exitCode, stderr } = await sandbox().cli(["run", ...words]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining("Put the request last, in quotes")]);
  },
);

test("a request in a language without spaces is no pattern", async () => {
  expect(await sandbox().json(["run", "修复登录页面的错误", "--dry-run"])).toMatchObject({ pattern: "solo" });
});

test("say, review show and review requeue take the last run when no id is given", async () => {
  const box = plainProject();
  const calls = await developer(box, FIX, "echo '# More.' >> add.sh");
  const first = await box.json(["run", "Fix add", "--pr", "--yolo", "--verify", "sh check.sh"]);

  for (const id of [first.id.slice(-6), "9f2c4e"])
    expect(await box.cli(["say", id])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining("no message"),
    });
  expect((await box.cli(["say"])).exitCode).toBe(2);

  const second = await box.json(["say", "Add a comment"]);
  expect(second).toMatchObject({ status: "passed", parent: first.id });
  expect(promptsOf(calls, "developer").at(-1)).toContain("Add a comment");
  for (const verb of ["show", "requeue"])
    expect(await box.json(["review", verb])).toMatchObject({ commit: second.work.commit, state: "pending" });
});

describe("--lang", () => {
  test.each([
    ["with no pack", sandbox],
    ["with an English pack", installed],
  ])("%s, the roles, their messages and the record are Korean, and no file changes", async (_, make) => {
    const box = await make();
    const calls = await developer(box, "touch a");
    const { record, stderr } = await box.json(["run", "Add a file", "--lang", "ko", "--yolo"]);
    for (const text of [...calls.flatMap(({ system, prompt }) => [system, prompt]), box.read(record)])
      expect(text).toMatch(HANGUL);
    expect(stderr).not.toContain("warning");
    expect(box.git("status", "--porcelain", "--untracked-files=no")).toBe("");
  });

  test("an agent that the person has edited keeps their words", async () => {
    const box = await installed();
    box.edit(agentFile("solo-reviewer"), (text) => `${text}\nMind our style guide.\n`);
    const calls = await developer(box, "touch a");
    const { stderr } = await box.json(["run", "Add a file", "--lang", "ko", "--yolo"]);
    expect(calls[0].system).toMatch(HANGUL);
    expect(calls.at(-1).system).toContain("Mind our style guide.");
    expect(stderr).toMatch(/--lang leaves them as they are: solo-reviewer\n/);
  });
});

describe("the personal config", () => {
  const modelsOf = async (box, ...flags) => {
    const calls = await box.model(team({ synthesizer: [choose("converged")] }));
    delete box.env.COPILOT_MODEL;
    await box.cli(["run", "debate_critic", "Which?", ...flags], { reject: true });
    return calls.map(({ model }) => model).join(" ");
  };

  test("a flag beats the repo's config, which beats it", async () => {
    const box = await installed();
    box.write(
      PERSONAL,
      "\uFEFF# Mine\r\nmodel: usual\r\nmodels: { opponent: own, debate_critic-critic: own }\r\n",
    );
    box.edit(CONFIG, (text) => `${text}models: { critic: shared }\n`);
    await box.cli(["sync"]);
    expect(await modelsOf(box)).toBe("usual own shared usual usual");
    expect(await modelsOf(box, "--model", "flag")).toBe("flag flag flag flag flag");
  });

  test("its model gives way to one that Copilot is given in its own way", async () => {
    const box = await installed();
    box.write(PERSONAL, "model: usual");
    const launch = async (args, env) =>
      (await box.json(["run", "solo", "--dry-run", ...args], { env })).command;
    expect(await launch([])).toContain("usual");
    expect(await launch([], { COPILOT_MODEL: "local" })).not.toContain("usual");
    expect(await modelsOf(box, "--", "--model", "passed")).not.toContain("usual");
  });

  test("a value of the wrong type is told every type that would do", async () => {
    const box = sandbox();
    box.write(PERSONAL, "bell: 30s");
    expect((await box.cli(["run", "Add a file", "--yolo"])).stderr).toContain(
      "Write true or false, or a number.",
    );
  });

  test("it names the branch and signs off, unless the repo says otherwise", async () => {
    const box = await project();
    box.write(PERSONAL, 'branch: "me/{slug}"\nsignoff: true\nmaxTokens: 5000\ncheckMemory: 999\n');
    await developer(box, FIX);
    const ending = async (request) => {
      const { work } = await box.json(["run", request, "--worktree", "--yolo"]);
      return [work.branch, box.git("log", "-1", "--format=%b", work.commit).includes("Signed-off-by")];
    };
    expect(await ending("Fix add")).toEqual(["me/fix-add", true]);
    expect(eventsOf(box).slice(1, 3)).toMatchObject([{ checkMemory: 999 }, { maxTokens: 5000 }]);
    box.edit(CONFIG, (text) => `${text}signoff: false\nbranch: "us/{slug}"\n`);
    expect(await ending("Fix sum")).toEqual(["us/fix-sum", false]);
  });

  test("its language holds until a repo has a pack, and changes no generated file", async () => {
    const [bare, shared] = [sandbox(), await installed()];
    for (const box of [bare, shared]) box.write(PERSONAL, "language: ko\nmodels: { reviewer: own }\n");
    const firstPrompt = async (box) => {
      const calls = await box.model(team({ reviewer: [PASS] }));
      await box.cli(["run", "Add a file", "--yolo"]);
      return calls[0].prompt;
    };
    expect(await firstPrompt(bare)).toMatch(HANGUL);
    expect(await firstPrompt(shared)).not.toMatch(HANGUL);
    expect((await shared.cli(["sync", "--check"])).exitCode).toBe(0);
    expect((await shared.cli(["init"])).stdout).toContain("up to date");
    await bare.init();
    expect(bare.read(CONFIG)).toContain("language: ko");
  });

  test("a mistake in it is named with its file and line, before any model call", async () => {
    const box = sandbox();
    box.env.XDG_CONFIG_HOME = box.path("../elsewhere");
    box.write("../elsewhere/agent-patterns/config.yaml", "model: a\nsignof: true\n");
    const calls = await developer(box, "touch a");
    const { exitCode, stderr } = await box.cli(["run", "Add a file", "--yolo"]);
    expect({ exitCode, calls }).toEqual({ exitCode: 1, calls: [] });
    expect(stderr).toMatch(/elsewhere\/agent-patterns\/config\.yaml:2.*Did you mean "signoff"/s);
  });
});

test("no ✓ stands beside a turn that sent the work back, or whose pass was vetoed", async () => {
  const box = plainProject();
  await box.model(team({ developer: ["No.", "No.", "No."], reviewer: [choose("revise"), PASS] }));
  const { stderr } = await box.cli(["run", "Fix add", "--yolo", "--verify", "test -f none", "--prove"]);
  const replay = (await box.cli(["runs", "show"])).stdout;
  for (const text of [stderr, replay]) {
    expect(text).toMatch(/^• reviewer round 1 {2}→ revise/m);
    expect(text).not.toMatch(/✓ reviewer/);
  }
});
