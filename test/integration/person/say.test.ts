import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { BUILD, developer, does, FIX, PASS, project, REVISE } from "../../support/project.ts";
import { choose, GOOD, pathOf, promptsOf, team, withBlock } from "../../support/script.ts";

/** A reply that first has the person say something from another terminal. */
const afterSaying = (box, text, reply) => async () => {
  const [{ id }] = (await box.json(["runs"])).runs;
  await box.cli(["say", id, text], { reject: true });
  return reply;
};

test("a running run hears it at its next turn, and a pass that came too early is judged again", async () => {
  const box = await project();
  const calls = await box.model(
    team({
      architect: [afterSaying(box, "Keep it short", "A design.")],
      developer: [does(FIX), does("echo '# adds' >> add.sh")],
      reviewer: [afterSaying(box, "Add a comment", PASS), REVISE, PASS],
    }),
  );
  const run = await box.json(BUILD);
  expect(pathOf(run).slice(2, -1)).toEqual([
    "reviewer#1 pass",
    "reviewer#1/again#1 revise",
    "developer#2",
    "reviewer#2 pass",
  ]);
  expect(promptsOf(calls, "developer").map((prompt) => prompt.match(/Keep it short|Add a comment/g))).toEqual(
    [["Keep it short"], ["Add a comment"]],
  );
  expect([box.read(run.record).match(/Keep it short|Add a comment/g).length, run.notices]).toEqual([2, []]);
});

test("words that no role could act on are not dropped in silence", async () => {
  const box = await project();
  await box.model(
    team({ synthesizer: [choose("converged")], scribe: [afterSaying(box, "Think of cost", "Done.")] }),
  );
  expect((await box.json(["run", "debate_critic", "Which?"])).notices).toEqual([
    expect.stringMatching(/Think of cost.*agent-patterns say/),
  ]);
});

test("a stopped run goes on with it, and an answer reaches every later role", async () => {
  const box = await project();
  const calls = await box.model(
    team({
      architect: [withBlock("", { blocked: "Which shell?" }), "A design."],
      developer: [does(FIX)],
      reviewer: [PASS],
    }),
  );
  const { id } = await box.json(BUILD);
  expect((await box.json(["resume", "--answer", "Plain sh", "--max-turns", "2"])).status).toBe("budget");
  expect(await box.json(["say", id, "Be strict", "--max-turns", "9"])).toMatchObject({
    id,
    status: "passed",
  });
  expect(promptsOf(calls, "reviewer")[0]).toMatch(/about="Which shell\?">\nPlain sh.*Be strict/s);
});

test("an unsure router tries again with what it is told", async () => {
  const box = await project();
  await box.model(
    team({ router: [choose("unsure"), choose("debate_critic")], synthesizer: [choose("converged")] }),
  );
  const { id, question } = await box.json(["run", "orchestrator", "Hmm", "--yolo"]);
  expect([question.kind, (await box.json(["say", id, "I want the options compared"])).status]).toEqual([
    "route",
    "passed",
  ]);
});

test.each([
  ["in place", []],
  ["in a worktree", ["--worktree"]],
])("%s, a follow-up keeps the routing, the design, the branch and the draft", async (_, flags) => {
  const box = await project();
  const calls = await box.model(
    team({
      router: [choose("code_generation")],
      architect: ["THE DESIGN"],
      developer: [does(FIX, "THE REPORT"), does("echo doc > add.md", "Described add in add.md.")],
      reviewer: [PASS],
    }),
  );
  const first = await box.json(["run", "orchestrator", "Fix add", "--yolo", "--pr", ...flags]);
  calls.length = 0;
  const second = await box.json(["say", first.id, "Document it"]);

  expect(second).toMatchObject({
    status: "passed",
    parent: first.id,
    work: { branch: first.work.branch },
    concerns: [],
    checks: [{ before: 0, after: 0 }],
  });
  expect(second.turns.map(({ role }) => role)).toEqual(["developer", "reviewer", "scribe"]);
  expect(calls[0].prompt).toMatch(/Fix add.*Document it.*THE DESIGN.*THE REPORT/s);
  expect(box.git("log", "--format=%s", `main..${second.work.branch}`)).toBe(
    "Described add in add.md\nFix add",
  );
  expect(await itemsOf(box)).toMatchObject([
    { state: "replaced" },
    { state: "pending", commit: second.work.commit, title: "Fix add" },
  ]);
  expect((await box.json(["runs", "diff", second.id])).files).toMatchObject([{ path: "add.md" }]);
  // The first id still leads to the work as it stands.
  expect(await box.json(["say", first.id, "Once more"])).toMatchObject({
    parent: second.id,
    status: "unresolved",
    concerns: [{ code: "no-change" }],
  });
});

test("an unresolved run shows what is next the morning after, and its follow-up has the objections and fresh limits", async () => {
  const box = await project();
  const objection = withBlock("It overflows.", { choice: "revise", scores: GOOD });
  const calls = await box.model(
    team({ developer: [does(FIX)], reviewer: [objection, objection, objection, PASS] }),
  );
  const { id, record } = await box.json([...BUILD, "--pr"]);
  expect(box.read(record)).toMatch(/last objections\n\n> It overflows/);
  expect((await box.cli(["runs", "--since", "12h"])).stdout).toMatch(
    new RegExp(`unresolved.*reached its limit.*1,210 tokens.*Next: agent-patterns say ${id}`, "s"),
  );

  const { work } = await box.json(["say", id, "Overflow does not matter"]);
  expect(promptsOf(calls, "developer").at(-1)).toContain("It overflows.");
  const { runs } = await box.json(["runs", "--since", "1d"]);
  const next = runs.find(({ parent }) => parent === id);
  expect([next, runs.find((run) => run.id === id).next]).toMatchObject([
    { branch: work.branch, next: `agent-patterns review approve ${next.draft.id}` },
    undefined,
  ]);
  expect((await box.json(["runs", "--since", "1ms"])).runs).toEqual([]);
});

test("a follow-up leaves out what the person has added since", async () => {
  const box = await project();
  await developer(box, FIX, "echo doc > add.md");
  const { id } = await box.json([...BUILD, "--pr"]);
  box.write("private.txt", "mine\n");
  const { work } = await box.json(["say", id, "Document it"]);
  expect(box.git("diff", "--name-only", "main", work.commit)).toBe("add.md\nadd.sh");
});
