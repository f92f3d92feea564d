import { expect, test } from "vitest";
import { remoteTip } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { addFeature, historyBox, solution } from "../support/history.ts";
import { everydayJobs, PAGES, read, shellBlocks } from "../support/manual.ts";
import { does, FIX, PASS, plainProject } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { bash, choose, GOOD, promptsOf, team, withBlock } from "../support/script.ts";
import { shellTerminal } from "../support/terminal.ts";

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
  const left = new Map(Object.entries(everydayJobs()));
  const job = (name) => {
    const [line] = left.get(name);
    left.delete(name);
    return line;
  };
  const develop = (...turns) => box.model(team({ developer: turns, reviewer: [PASS] }));
  const refs = box.remoteRefs();

  await develop(does(FIX));
  await typed(box, job("Fix an issue"), ["Push it and open the draft?", "n"]);

  const corrected = await develop(does("echo '# An alias.' >> add.sh"));
  await typed(box, job("Correct the last run"), ["Push it and open the draft?", "n"]);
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

  const check = job("Test anyone's pull request, with no model");
  expect(await typed(box, check.replace("34", pull.number))).toContain("Check: make test passes");

  await develop("Count the requests.", does("echo 100 > limit.txt"));
  await typed(box, job("Approve a plan first"), [/Count the requests.*Go ahead\?/s, "y"]);
  expect(box.read("limit.txt")).toBe("100\n");

  for (const number of [15, 18]) github.addIssue({ number, title: `Add note ${number}` });
  await develop(does("echo A note. > note.txt"));
  await typed(box, job("Hand over several jobs"));
  await box.cli(["runs", "watch", "--all"]);
  const notes = (await box.json(["runs"])).runs.filter(({ title }) => title.startsWith("Add note"));
  expect(notes.map(({ status }) => status)).toEqual(["passed", "passed"]);

  expect(await typed(box, job("See what happened overnight"))).toMatch(/Add rate limiting/);
  expect([...left.keys()]).toEqual([]);
});

test("the manual's comparison of patterns runs", async () => {
  const box = historyBox();
  addFeature(box, "f1");
  await box.model(({ agent, results }) => {
    if (agent === "solo-reviewer") return PASS;
    return results.length > 0 ? "Done." : bash(solution("f1"));
  });
  const [[mine, run]] = shellBlocks("docs/eval.md");
  await typed(box, mine);
  expect(await typed(box, run)).toMatch(/copilot +1\b.*solo +1\b/s);
});

test.each([
  ["README.md", 1],
  ["docs/watch.md", 0],
])("the init of %s leads to Copilot's own UI", async (page, block) => {
  const box = sandbox();
  box.trustFolder();
  await box.model(team());
  const [init, open] = shellBlocks(page)[block];
  await typed(box, init);
  expect(box.read("AGENTS.md")).toContain("Never run `git push`");
  await typed(box, open, [/Selected custom agent.*orchestrator/, "/exit"]);
});

test("the first job of docs/start.md is asked about once, shown and taken back", async () => {
  const box = plainProject();
  await box.model(team({ developer: [does(FIX)], reviewer: [PASS] }));
  const [[demo], setUp, [job], [diff, undo]] = shellBlocks("docs/start.md");
  for (const line of [demo, ...setUp]) await typed(box, line);
  expect(box.read("../home/.bashrc")).toContain("complete -o");
  expect(await typed(box, job, ["[y]es, ask about", "y"])).toContain("Proven by a test: yes");
  expect(await typed(box, diff)).toContain("+echo $(($1 + $2))");
  await typed(box, undo);
  expect(box.git("status", "--porcelain")).toBe("");
});

/** A team that does any job: each author's turn adds a file. */
function anyTeam() {
  let files = 0;
  const author = [[() => bash(`echo ${++files} > note-${files}.txt`), "Done."]];
  const passes = [choose("pass", { ...GOOD, correctness: 9 })];
  const roles = team({
    developer: author,
    maker: author,
    reviewer: passes,
    checker: passes,
    synthesizer: [choose("converged")],
    comparer: [choose("A")],
  });
  return (call) => {
    if (call.prompt.includes("Give only a plan")) return "Add a note.";
    return call.system.includes("add_label") ? withBlock("Nothing to do.", { proposals: [] }) : roles(call);
  };
}

const TESTED_ABOVE = ["docs/start.md", "docs/watch.md", "docs/eval.md"];
const WITH_EXAMPLES = PAGES.filter(
  (page) => page.startsWith("docs/") && !TESTED_ABOVE.includes(page) && shellBlocks(page).length > 0,
);

test.each(WITH_EXAMPLES)("the examples of %s work in order, as they are written", async (page) => {
  const box = plainProject();
  await box.spawn("sh", ["-c", FIX]);
  box.commit("Fix add");
  box.git("push", "-q");
  box.write("vendor/agent-patterns.tgz", "");
  if (page === "docs/uninstall.md") await box.init();
  const github = await serveGitHub(box);
  for (const number of [12, 15, 18]) github.addIssue({ number });
  github.addIssue({ number: 33 });
  github.addThread(github.addPull(), { path: "topic.txt", line: 1, body: "Say more." });
  await box.model(anyTeam());

  let exports = "";
  for (const [, block] of read(page).matchAll(/```sh\n(.*?)\n```/gs))
    for (const line of block.split("\n")) {
      // The page's own server is not there, so its address becomes the scripted model's.
      if (line.startsWith("export "))
        exports += `${line.replace(/http:\S+/, box.env.COPILOT_PROVIDER_BASE_URL)}\n`;
      const { exitCode, all } = await box.spawn("sh", ["-c", exports + line]);
      expect(exitCode, `${line}\n${all}`).toBe(Number(/# exits (\d)/.exec(line)?.[1] ?? 0));
    }
});
