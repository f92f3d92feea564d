import { expect, test } from "vitest";
import { installing } from "../support/own-patterns.ts";
import { delegate, promptsOf, team } from "../support/script.ts";

test("concurrent: the reviews overlap and see nothing of each other, and the merger gets them all", async () => {
  const box = await installing("concurrent");
  const angles = ["security", "correctness", "performance"];
  // No review is answered until all three have been asked for, so taking turns would never end.
  const waiting = [];
  const review = async ({ agent }) => {
    await new Promise((release) => {
      if (waiting.push(release) === angles.length) for (const each of waiting.reverse()) each();
    });
    return `A finding by ${agent}.`;
  };
  const reviewers = Object.fromEntries(angles.map((angle) => [angle, [review]]));
  const calls = await box.model(team({ ...reviewers, merger: ["One list."] }));
  const run = await box.json(["run", "concurrent", "Audit src/"]);

  expect(run).toMatchObject({ exitCode: 0, answer: "One list." });
  for (const angle of angles) expect(promptsOf(calls, angle)).toEqual([expect.not.stringMatching(/finding/)]);
  expect(promptsOf(calls, "merger")[0].match(/(?<=finding by concurrent-)\w+/g)).toEqual(angles);
});

test.each([
  ["group_chat", { writer: "", reviewer: "" }],
  ["sequential", { investigator: "", tester: "bash edit", fixer: "bash edit", checker: "" }],
  ["concurrent", { security: "", correctness: "", performance: "", merger: "" }],
  ["handoff", { triage: "", code: "bash edit", build: "bash edit", docs: "edit" }],
  ["magentic", { manager: "", researcher: "", coder: "bash edit", checker: "" }],
])(
  "in Copilot, the lead of %s reaches every role in its table, with that role's tools",
  async (name, roles) => {
    const box = await installing(name);
    const calls = await box.model(({ agent, system, results }) => {
      if (agent !== name) return `Here is ${agent}.`;
      const next = system.match(/(?<=^\| `)[\w-]+(?=` \|)/gm)[results.length];
      return next ? delegate(next) : "Done.";
    });
    await box.cli(["run", name, "--yolo", "--", "-p", "Go."], { reject: true });

    const powers = ({ tools }) => ["bash", "edit"].filter((tool) => tools.includes(tool)).join(" ");
    const members = Object.entries(roles).map(([role, tools]) => [`${name}-${role}`, tools]);
    expect(Object.fromEntries(calls.map((call) => [call.agent, powers(call)]))).toEqual(
      Object.fromEntries([[name, ""], ...members, ["team-scribe", ""]]),
    );
    for (const [agent] of members) expect(calls.at(-1).results.join()).toContain(`Here is ${agent}.`);
  },
);
