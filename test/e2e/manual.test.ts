import { expect, test } from "vitest";
import { remoteTip } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { addFeature, historyBox, solution } from "../support/history.ts";
import { everydayJobs, shellBlocks } from "../support/manual.ts";
import { does, FIX, PASS, plainProject } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, promptsOf, team } from "../support/script.ts";
import { shellTerminal } from "../support/terminal.ts";

const { "Find out which pattern pays": comparison, ...jobs } = everydayJobs();

/** Types a line at a terminal, answers its questions in order, and gives the screen once it has succeeded. */
async function typed(box, line, ...dialogue) {
  const { screen, waitFor, type } = shellTerminal(box, line);
  for (const [question, answer] of dialogue) {
    await waitFor(question);
    await type(answer);
  }
  await waitFor("[exit ");
  expect(screen()).toContain("[exit 0]");
  return screen();
}

test("the README's everyday jobs work at a terminal, in a repo with no set-up", async () => {
  const box = plainProject();
  const github = await serveGitHub(box);
  github.addIssue({ number: 12, title: "Sums come out as differences" });
  const left = new Map(Object.entries(jobs));
  const job = (name) => {
    const [line] = left.get(name);
    left.delete(name);
    return line;
  };
  const develop = (...turns) => box.model(team({ developer: turns, reviewer: [PASS] }));
  const refs = box.remoteRefs();

  await develop(does(FIX));
  await typed(box, job("Fix an issue"), ["Push it and open the draft?", "n"]);
  const [{ id }] = (await box.json(["runs"])).runs;

  const corrected = await develop(does("echo '# An alias.' >> add.sh"));
  await typed(box, job("Correct a run").replace("9f2c41", id), ["Push it and open the draft?", "n"]);
  expect(promptsOf(corrected, "developer")[0]).toContain("Keep the old flag as an alias");
  expect(box.remoteRefs()).toBe(refs);

  await typed(box, job("Push the result as a draft pull request"), ["add.sh |", "a"]);
  expect(github.pulls).toMatchObject([{ isDraft: true, body: expect.stringContaining("Closes #12") }]);
  const [pull] = github.pulls;
  const first = remoteTip(box, pull.headRefName);

  github.addThread(pull, { path: "add.sh", line: 1, body: "Say what this does." });
  await develop(does("echo '# Adds two numbers.' >> add.sh"));
  await typed(box, job("Answer a review and fix red CI").replace("34", pull.number), [/Push .*\?/, "y"]);
  expect(box.git("rev-parse", `${remoteTip(box, pull.headRefName)}^`)).toBe(first);

  box.git("switch", "-q", "-c", "mine", remoteTip(box, pull.headRefName));
  const reviewed = await develop();
  await typed(box, job("Review a branch"));
  expect(reviewed[0].prompt).toContain("+# Adds two numbers.");

  const check = job("See what the tests say about anyone's pull request, with no model");
  expect(await typed(box, check.replace("34", pull.number))).toContain("change: make test");

  await develop("Count the requests.", does("echo 100 > limit.txt"));
  await typed(box, job("Approve a plan before anything is edited"), [/Count the requests.*Go ahead\?/s, "y"]);
  expect(box.read("limit.txt")).toBe("100\n");

  for (const number of [15, 18]) github.addIssue({ number, title: `Add note ${number}` });
  await develop(does("echo A note. > note.txt"));
  await typed(box, job("Hand over several jobs, and close the terminal"));
  await box.cli(["runs", "watch", "--all"]);
  const notes = (await box.json(["runs"])).runs.filter(({ title }) => title.startsWith("Add note"));
  expect(notes.map(({ status }) => status)).toEqual(["passed", "passed"]);

  expect(await typed(box, job("See what happened overnight"))).toMatch(/Add rate limiting/);
  expect([...left.keys()]).toEqual([]);
});

test("the README's comparison of patterns runs", async () => {
  const box = historyBox();
  addFeature(box, "f1");
  await box.model(({ agent, results }) => {
    if (agent === "solo-reviewer") return PASS;
    return results.length > 0 ? "Done." : bash(solution("f1"));
  });
  const [mine, run] = comparison;
  await typed(box, mine, [/make test.*\?/s, "y"]);
  expect(await typed(box, run)).toMatch(/copilot +1\b.*solo +1\b/s);
});

test("the README's init leads to Copilot's own UI", async () => {
  const box = sandbox();
  box.trustFolder();
  await box.model(team());
  const [, [init, open]] = shellBlocks("README.md");
  await typed(box, init);
  expect(box.read("AGENTS.md")).toContain("Never run `git push`");
  await typed(box, open, [/Selected custom agent.*orchestrator/, "/exit"]);
});
