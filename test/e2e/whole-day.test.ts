import { expect, test } from "vitest";
import { remoteTip } from "../support/drafts.ts";
import { serveGitHub } from "../support/github.ts";
import { does, FAILING_TEST, FIX, PASS, project } from "../support/project.ts";
import { promptsOf, team } from "../support/script.ts";
import { terminal } from "../support/terminal.ts";

test("an issue, a corrected plan, a draft, a review and red CI end in one pull request", async () => {
  const box = await project({ files: FAILING_TEST });
  const github = await serveGitHub(box);
  github.addIssue({
    title: "Sums come out as differences",
    body: "2 and 3 give -1.",
    comments: [["stranger", "Same here."]],
  });
  const calls = await box.model(
    team({
      architect: ["Call bc.", "Use the shell's arithmetic.", "Add the comment."],
      developer: [does(FIX), does("echo '# Adds two numbers.' >> add.sh", "Title: Explain add.sh\n\nDone.")],
      reviewer: [PASS],
    }),
  );
  const refs = box.remoteRefs();

  const screen = terminal(box, [
    "run",
    "code_generation",
    "--issue",
    "1",
    "--plan",
    "--worktree",
    "--pr",
    "--yolo",
  ]);
  await screen.waitFor(/Call bc.*Go ahead\?/s);
  await screen.type("No new programs");
  await screen.waitFor(/shell's arithmetic.*Go ahead\?/s);
  expect(promptsOf(calls, "developer")).toEqual([]);
  await screen.type("y");
  await screen.waitFor(/Proven by a test: yes.*no write access.*Push it and open the draft\?/s);
  expect(box.remoteRefs()).toBe(refs);
  await screen.type("y");
  await screen.waitFor("[exit 0]");

  const [pull] = github.pulls;
  expect(pull).toMatchObject({
    title: "Sums come out as differences",
    headRefName: expect.stringMatching(/^agent\/sums-come-out/),
    body: expect.stringMatching(/Closes #1\s*$/),
  });
  expect(promptsOf(calls, "developer")[0]).toMatch(
    /No new programs.*2 and 3 give -1.*stranger, who has no write access/s,
  );

  github.addThread(pull, { path: "add.sh", line: 1, body: "Say what this does." });
  github.addCheck(pull, {
    name: "lint",
    log: `${"fine\n".repeat(9000)}##[error]add.sh has no comment\n${"fine\n".repeat(9000)}`,
  });
  const first = remoteTip(box, pull.headRefName);
  const run = await box.json(["run", "code_generation", "--on-pr", String(pull.number), "--yolo"]);
  expect([run.status, remoteTip(box, pull.headRefName)]).toEqual(["passed", first]);
  expect(promptsOf(calls, "developer")[1]).toMatch(
    /\+echo.*add\.sh.*1.*Say what this does.*add\.sh has no comment/s,
  );

  await box.cli(["review", "approve", "--all"], { reject: true });
  expect(github.pulls).toMatchObject([{ title: "Sums come out as differences" }]);
  expect(box.git("--git-dir", box.remote, "log", "--format=%s", `main..${pull.headRefName}`)).toBe(
    "Explain add.sh\nSums come out as differences",
  );
  expect(box.git("rev-parse", `${remoteTip(box, pull.headRefName)}^`)).toBe(first);
});
