import stringWidth from "string-width";
import { expect, test } from "vitest";
import { serveGitHub } from "../support/github.ts";
import { developer, FIX, project, SOLO } from "../support/project.ts";
import { states, withIssue } from "../support/review.ts";
import { terminal } from "../support/terminal.ts";
import { label, proposal, queueFor, queueOf } from "../support/triage.ts";

test("after a kill between GitHub's change and our record, two processes finish the job once", async () => {
  const { box, github, issue, review } = await withIssue();
  queueFor(box, issue, label("bug"), label("docs"), label("area/cli"));
  const killed = review("approve", "--all");
  github.intercept = async ({ isWrite }) => {
    if (!isWrite) return;
    killed.kill("SIGKILL");
    await killed;
  };
  await expect.poll(() => issue.labels).toEqual(["bug"]);
  expect(await states(box)).toEqual(Array(3).fill("pending"));

  github.intercept = undefined;
  const results = await Promise.all([review("approve", "--all"), review("approve", "--all")]);
  expect(results.map(({ exitCode }) => exitCode)).toEqual([0, 0]);
  expect([github.writes().length, await states(box)]).toEqual([3, Array(3).fill("approved")]);
});

test("at a terminal it steps through the items with their reasons", async () => {
  const { box, issue } = await withIssue();
  queueFor(box, issue, label("bug"), label("docs"), label("area/cli"));
  const screen = terminal(box, ["review"]);
  for (const [index, answer] of ["y", "d", "n"].entries()) {
    await screen.waitFor(new RegExp(`\\[${index + 1}/3\\].*Reason: +It reads like.*Approve\\?`, "s"));
    await screen.type(answer);
  }
  await screen.waitFor("[exit 0]");
  expect([issue.labels, await states(box)]).toEqual([["bug"], ["approved", "dismissed", "pending"]]);
});

test.each([80, 48])("in %i columns, no line of the list, an item or the audit runs over", async (width) => {
  const { box, issue } = await withIssue({
    title: "설정 파일이 비어 있으면 시작하자마자 죽습니다 ".repeat(3),
  });
  const rationale =
    "The report gives steps that end in a stack trace, and says that the last release worked.";
  const [, right, wrong] = queueFor(
    box,
    issue,
    label("good first issue for a newcomer", "high", { rationale, suggest: true }),
    proposal("add_assignee", "writer", "medium"),
    proposal("close_issue", "not_planned", "high", { rationale }),
  );
  queueOf(box).settle({ id: right }, "approved");
  queueOf(box).settle({ id: wrong }, "dismissed");
  const screens = [["review"], ["review", "audit", "--offline"]].map((args) =>
    terminal(box, args, { width }),
  );
  await screens[0].waitFor(/asks\s+that\s+a\s+person\s+decide.*Approve\?/s);
  await screens[1].waitFor(/add_assignee.*●.*100%.*Confident mistakes.*\[exit 0\]/s);

  const lines = screens.flatMap(({ screen }) => screen().split("\n"));
  expect(lines.filter((line) => stringWidth(line.trimEnd()) > width)).toEqual([]);
});

test("at a terminal a draft is sent back, edited and published, without leaving `review`", async () => {
  const box = await project();
  const github = await serveGitHub(box);
  await developer(box, FIX, "touch more");
  await box.json([...SOLO, "--pr"]);
  box.env.GIT_EDITOR = "sed -i -e '1s/.*/My title/' -e '2a My words.'";
  const screen = terminal(box, ["review"], { height: 200 });
  await screen.waitFor("[e]dit, [s]end back");
  await screen.type("s");
  await screen.waitFor("What should the team change?");
  await screen.type("Add more");
  await screen.waitFor(/passed after.*more +\|.*open the draft\?/s);
  await screen.type("e");
  await screen.waitFor(/Title: +My title.*open the draft\?/s);
  await screen.type("y");
  await screen.waitFor("[exit 0]");
  expect(github.pulls).toMatchObject([{ title: "My title", body: expect.stringMatching(/^My words\.\n/) }]);
  expect(box.git("--git-dir", box.remote, "ls-tree", "--name-only", github.pulls[0].headRefName)).toContain(
    "more",
  );
});
