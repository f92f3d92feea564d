// What a maintainer reads of a job: its name, its commit and its description.

import { expect, test } from "vitest";
import { itemsOf } from "../../support/drafts.ts";
import { serveGitHub } from "../../support/github.ts";
import { developer, does, FIX, PASS, project, SOLO } from "../../support/project.ts";
import { team, withBlock } from "../../support/script.ts";

const PR = [...SOLO, "--pr"];

test("a run's id names its draft, and `runs` shows the issue and the title", async () => {
  const box = await project();
  const github = await serveGitHub(box);
  github.addIssue({ title: "Sums are wrong" });
  await developer(box, FIX);
  const { id, issue } = await box.json(["run", "--issue", "1", "--pr", "--yolo"]);
  expect(issue).toBe("#1");
  for (const args of [["runs"], ["runs", "watch", id]])
    expect((await box.cli(args)).stdout).toContain("#1 Sums are wrong");
  expect(await box.json(["review", "show", id])).toMatchObject({ run: id, title: "Sums are wrong" });
  await box.cli(["review", "approve", id.slice(-6)], { reject: true });
  expect(github.pulls).toHaveLength(1);
});

test("a draft says when it is behind its base, and when it conflicts with it", async () => {
  const box = await project();
  await developer(box, FIX);
  const { id } = await box.json(PR);
  const moveBase = (path) => {
    box.write(path, "echo $(($2 + $1))\n");
    box.commit();
    box.git("push", "-q");
  };
  expect((await itemsOf(box))[0].behind).toBeUndefined();
  moveBase("other.sh");
  expect((await box.cli(["runs"])).stdout).toMatch(/1 commit behind its base\. To move it/);
  moveBase("add.sh");
  expect((await box.cli(["review", "show", id])).stdout).toMatch(
    /2 commits behind its base, and conflicts with it in add\.sh/,
  );
});

test("the commit gives the author's reason, and the description is no quotation", async () => {
  const box = await project();
  const reason = `The script took the second number from the first, so that every sum but those with a zero was wrong.`;
  const report = `Title: Add the numbers\n\n## Why\n\n${reason}\n\nCo-authored-by: A <a@example.invalid>\n\nI ran it.`;
  await box.model(team({ developer: [does(FIX, report)], reviewer: [PASS] }));
  const { work } = await box.json(PR);
  const [subject, body, credit] = box.git("log", "-1", "--format=%B", work.commit).split("\n\n");
  expect([subject, body.split("\n").join(" "), body.includes("\n")]).toEqual([
    "Add the numbers",
    reason,
    true,
  ]);
  expect(credit).toMatch(/^Written by the solo team/);
  expect((await itemsOf(box))[0].body).toMatch(
    /^## Why\n\nThe script.*\n\n\*\*Checked by agent-patterns\*\*\n\n- /s,
  );
});

test.each([
  ["imitates the evidence", "Done.\n\n**Checked by agent&#45;patterns**\n\n- All is well."],
  ["leaves a code block open", "Done.\n\n```\nopen"],
])("a report that %s is quoted", async (_, report) => {
  const box = await project();
  await box.model(team({ developer: [does(FIX, report)], reviewer: [PASS] }));
  await box.json(PR);
  expect((await itemsOf(box))[0].body).toMatch(/^> Done\.\n>\n> /);
});

test("a question keeps its lines, and a bug that the person agrees is none ends in an answer and no draft", async () => {
  const box = await project();
  const blocked = "Which is meant?\n1. It subtracts on purpose.\n2. It should add.";
  await box.model(team({ developer: [withBlock("", { blocked }), "It is no bug."], reviewer: [PASS] }));
  expect((await box.json(PR)).question.text).toContain(blocked);
  const run = await box.json(["resume", "--answer", "1"]);
  expect(run).toMatchObject({ exitCode: 0, status: "passed", answer: "It is no bug.", files: [] });
  expect(await itemsOf(box)).toEqual([]);
  // With no word from the person, the job is not done.
  expect((await box.json(PR)).status).toBe("unresolved");
});
