import { expect, test } from "vitest";
import { serveGitHub } from "../../support/github.ts";
import { installed } from "../../support/sandbox.ts";

async function onGitHub() {
  const box = await installed();
  const github = await serveGitHub(box);
  const comment = (event) => {
    box.write("../event.json", JSON.stringify({ sender: { login: "writer" }, ...event }));
    return box.json(["review", "comment", "../event.json", "../work"]);
  };
  return { box, github, comment };
}

test("each issue of a team hears what became of it, once", async () => {
  const { box, github, comment } = await onGitHub();
  for (const more of [{}, {}, {}, { author: "reader" }, { state: "closed" }]) github.addIssue(more);
  const message = "```\n@acme/everyone fixes #9 with ghp_0123456789abcdefghijklmn";
  box.write("../work/job-0/result-1.json", JSON.stringify({ error: { message } }));
  box.write("../work/job-1/result-2.json", '{ "status": "passed" }');
  box.write("../work/job-2/result-3.json", "Killed");
  const event = { inputs: { pattern: "solo", issues: "1 2 3 4 5 6" } };

  expect((await comment(event)).issues).toEqual([1, 2, 3, 4, 5]);
  const bodies = github.issues.map(({ comments }) => comments[0][1]);
  expect(bodies).toEqual(
    [/did not pass.*\n````text\n/s, /changed no file/, /failed before/, /no write access/, /is closed/].map(
      (text) => expect.stringMatching(text),
    ),
  );
  expect(bodies[0]).not.toMatch(/@acme|ghp_/);
  expect((await comment(event)).issues).toEqual([]);
});

test("triage gets no comment, and nor does a label from somebody without write access", async () => {
  const { github, comment } = await onGitHub();
  const issue = { number: github.addIssue().number };
  await comment({ issue });
  await comment({ issue, label: { name: "agent:solo" }, sender: { login: "reader" } });
  expect(github.writes()).toEqual([]);
  await comment({ issue, label: { name: "agent:solo" } });
  expect(github.writes()).toEqual(["POST issues/1/comments"]);
});
