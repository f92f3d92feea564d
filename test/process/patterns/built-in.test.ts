import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { addOwn, installing } from "../../support/own-patterns.ts";
import { sandbox } from "../../support/sandbox.ts";
import { bash, choose, pathOf, promptsOf, team, withBlock } from "../../support/script.ts";

const says = (text, choice) => withBlock(text, { choice });

/** A pattern as a page of the manual gives it. */
const documented = (page, name) =>
  new RegExp(`\`\`\`yaml\n(name: ${name}\n.*?)\`\`\``, "s").exec(readFileSync(`docs/${page}`, "utf8"))[1];

const PLAN_REVIEW = `name: plan_review
description: Talk a plan through until its risks are covered.
triggers: [launch plan]
roles:
  planner: { tools: [read, search] }
  risk_analyst: { tools: [read, search] }
  editor: { tools: [read] }
steps:
  planner: { max: 4 }
  risk_analyst: {}
  editor: { next: { approved: done, continue: planner } }
history: full
answer: planner
finally: scribe
`;

describe("group_chat", () => {
  test("ends on the verdict, whatever the prose says, and all share one history", async () => {
    const box = await installing("group_chat");
    const calls = await box.model(
      team({
        writer: ["Draft one.", "Draft two.", "Draft three."],
        reviewer: [
          says("NOT APPROVED", "continue"),
          says("APPROVED, but for the date.", "continue"),
          says("No reason to continue.", "approved"),
        ],
      }),
    );
    const run = await box.json(["run", "group_chat", "Write the release notes"]);

    const lap = (n, choice) => [`writer#${n}`, `reviewer#${n} ${choice}`];
    expect(pathOf(run)).toEqual([
      ...lap(1, "continue"),
      ...lap(2, "continue"),
      ...lap(3, "approved"),
      "finally/scribe",
    ]);
    expect(run).toMatchObject({ exitCode: 0, answer: "Draft three." });
    expect(promptsOf(calls, "writer")[2]).toMatch(/Draft one.*NOT APPROVED.*Draft two.*but for the date/s);
  });

  test("neither a word nor a near choice approves, and the cap ends it", async () => {
    const box = await installing("group_chat");
    const more = choose("continue");
    await box.model(team({ reviewer: ["APPROVED", more, choose("NOT APPROVED"), more] }));
    const run = await box.json(["run", "group_chat", "Write the release notes"]);
    expect(run).toMatchObject({ exitCode: 3, status: "unresolved" });
    expect(run.turns.flatMap(({ choice }) => choice ?? [])).toEqual(Array(5).fill("continue"));
  });

  test("a planner, a risk analyst and an editor who approves on the second lap", async () => {
    const box = await installing("plan_review", PLAN_REVIEW);
    const calls = await box.model(
      team({
        planner: ["Ship on Friday.", "Ship on Monday."],
        risk_analyst: ["Nobody is on call.", "No risk is left."],
        editor: [says("NOT APPROVED", "continue"), choose("approved")],
      }),
    );
    const run = await box.json(["run", "plan_review", "Plan the launch"]);

    const lap = (n, choice) => [`planner#${n}`, `risk_analyst#${n}`, `editor#${n} ${choice}`];
    expect(pathOf(run)).toEqual([...lap(1, "continue"), ...lap(2, "approved"), "finally/scribe"]);
    expect(run).toMatchObject({ exitCode: 0, answer: "Ship on Monday." });
    expect(promptsOf(calls, "editor")[1]).toMatch(/Friday.*on call.*NOT APPROVED.*Monday.*No risk/s);
  });

  test("a manager picks each speaker", async () => {
    const box = await installing("managed_chat", documented("own-patterns.md", "managed_chat"));
    const picks = ["analyst", "analyst", "planner", "approved"];
    await box.model(team({ manager: picks.map((pick) => choose(pick)), planner: ["The plan."] }));
    const run = await box.json(["run", "managed_chat", "Plan the launch"]);

    const speakers = run.turns.map(({ role }) => role).filter((role) => role !== "manager");
    expect(speakers).toEqual(["analyst", "analyst", "planner", "scribe"]);
    expect(run).toMatchObject({ exitCode: 0, answer: "The plan." });
  });
});

describe("sequential", () => {
  test.each([
    ["mends the bug passes", "echo 4 > sum.txt", "pass", 0],
    ["leaves the test failing is unresolved, with no second round", "echo 5 > sum.txt", "fail", 3],
  ])("a fix that %s", async (_, fix, verdict, exitCode) => {
    const box = await installing("sequential");
    const calls = await box.model(
      team({
        investigator: ["The sum is off by one."],
        tester: [[bash("echo 'grep 4 sum.txt' > check.sh"), "check.sh fails."]],
        fixer: [[bash(fix), "Mended."]],
        checker: [choose("pass")],
      }),
    );
    const run = await box.json(["run", "sequential", "Fix the sum", "--yolo", "--verify", "sh check.sh"]);

    expect(pathOf(run)).toEqual([
      "investigator#1",
      "tester#1",
      "fixer#1",
      `checker#1 ${verdict}`,
      "finally/scribe",
    ]);
    expect(run.exitCode).toBe(exitCode);
    expect(promptsOf(calls, "fixer")[0]).toMatch(/off by one.*check\.sh fails/s);
  });
});

describe("handoff", () => {
  test("the case moves on with everybody's notes, and whoever resolves it answers", async () => {
    const box = await installing("handoff");
    const calls = await box.model(
      team({
        triage: [says("CI is red.", "build")],
        build: [says("The lockfile is fine.", "code")],
        code: [[bash("echo fixed > app.js"), says("A null check was missing.", "resolved")]],
      }),
    );
    const run = await box.json(["run", "handoff", "It does not work", "--yolo"]);

    expect(pathOf(run)).toEqual(["triage#1 build", "build#1 code", "code#1 resolved", "finally/scribe"]);
    expect(run).toMatchObject({ exitCode: 0, answer: "A null check was missing." });
    expect(promptsOf(calls, "code")[0]).toMatch(/CI is red.*lockfile is fine/s);
  });

  test("a case that is passed to and fro ends unresolved", async () => {
    const box = await installing("handoff");
    await box.model(team({ triage: [choose("code")], code: [choose("docs")], docs: [choose("code")] }));
    const run = await box.json(["run", "handoff", "It does not work", "--yolo"]);
    expect(run.turns.map(({ role }) => role)).toEqual(["triage", "code", "docs", "code", "docs", "scribe"]);
    expect(run.exitCode).toBe(3);
  });
});

describe("magentic", () => {
  test("the manager picks who works, and replans on a stall", async () => {
    const box = await installing("magentic");
    const calls = await box.model(
      team({
        manager: [
          "Plan: read the logs.",
          says("Read the logs.", "researcher"),
          says("Tried: the logs.", "stalled"),
          "Plan: bisect.",
          says("Bisect it.", "coder"),
          says("The cache leaks.", "finished"),
        ],
        researcher: ["The logs are empty."],
        checker: [choose("pass")],
      }),
    );
    const run = await box.json(["run", "magentic", "Why does memory grow?", "--yolo"]);

    expect(pathOf(run)).toEqual([
      "plan#1",
      "manager#1 researcher",
      "researcher#1",
      "manager#2 stalled",
      "plan#2",
      "manager#3 coder",
      "coder#1",
      "manager#4 finished",
      "checker#1 pass",
      "finally/scribe",
    ]);
    expect(run).toMatchObject({ exitCode: 0, answer: "The cache leaks." });
    expect(promptsOf(calls, "manager")[3]).toMatch(/step `plan`, round 2.*logs are empty.*Tried: the logs/s);
    expect(promptsOf(calls, "coder")[0]).toContain("Plan: bisect.");
    expect(promptsOf(calls, "coder")[0]).not.toContain("Plan: read the logs.");
  });

  test("a third stalled plan ends unresolved", async () => {
    const box = await installing("magentic");
    await box.model(team({ manager: [choose("stalled")] }));
    const run = await box.json(["run", "magentic", "Why does memory grow?", "--yolo"]);
    expect(run).toMatchObject({ exitCode: 3, reason: '"plan" reached its limit of 3.' });
  });
});

test("the orchestrator routes among what is installed, the user's own included", async () => {
  const box = sandbox();
  addOwn(box, "plan_review", PLAN_REVIEW);
  await box.init("--patterns", "orchestrator,handoff");
  const calls = await box.model(
    team({ router: [choose("debate_critic"), choose("plan_review")], editor: [choose("approved")] }),
  );
  const run = await box.json(["run", "orchestrator", "Write a launch plan"]);

  const [asked, repaired] = promptsOf(calls, "router");
  expect(calls[0].system.match(/(?<=^\| `)\w+(?=` \|)/gm).sort()).toEqual(["handoff", "plan_review"]);
  expect(asked).toContain("→ `plan_review`");
  expect(repaired).toContain("could not be read");
  expect(pathOf(run)).toEqual([
    "router#1 plan_review",
    "plan_review#1/planner#1",
    "plan_review#1/risk_analyst#1",
    "plan_review#1/editor#1 approved",
    "finally/scribe",
  ]);
});
