// What 0.3.0 left in a repository: four runs, two of them stopped, and a queued draft.

import { readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { serveGitHub } from "../../support/github.ts";
import { developer, FIX } from "../../support/project.ts";
import { relocated } from "../../support/runs.ts";
import { sandbox } from "../../support/sandbox.ts";

const FILES = JSON.parse(readFileSync("test/fixtures/repo-0.3.json", "utf8"));

async function released() {
  const box = sandbox();
  rmSync(box.path(".git/index"));
  for (const [path, saved] of Object.entries(FILES)) {
    rmSync(box.path(path), { force: true });
    box.write(
      path,
      saved.base64 ? Buffer.from(saved.base64, "base64") : relocated(saved, "/BOX", box.folder),
    );
  }
  box.git("reset", "-q");
  box.git("push", "-qf", "origin", "main");
  const { runs } = await box.json(["runs"]);
  return { box, runs, idOf: (title) => runs.find((run) => run.title === title).id };
}

test("its runs open whole", async () => {
  const { box, runs, idOf } = await released();
  expect(runs.map(({ status, turns, proven }) => [status, turns, proven])).toEqual([
    ["passed", 2, true],
    ["budget", 0, null],
    ["budget", 1, true],
    ["passed", 2, true],
  ]);
  expect((await box.cli(["runs", "diff", idOf("Queued as a draft")])).stdout).toContain("+echo $(($1 + $2))");
});

test.each(["Stopped at its budget", "Two attempts"])("the run `%s` resumes", async (title) => {
  const { box, idOf } = await released();
  const calls = await developer(box, FIX, FIX);
  const run = await box.json(["resume", idOf(title), "--max-turns", "20"]);
  expect(run).toMatchObject({ status: "passed", proven: true, files: [{ path: "add.sh" }] });
  expect(calls.filter(({ agent }) => agent.endsWith("developer"))).toEqual([]);
});

test("its applied run is undone", async () => {
  const { box, idOf } = await released();
  await box.cli(["runs", "undo", idOf("Applied")], { reject: true });
  expect(box.read("add.sh")).toBe("echo $(($1 - $2))\n");
});

test("its draft is published", async () => {
  const { box } = await released();
  const github = await serveGitHub(box);
  const { items } = await box.json(["review"]);
  await box.cli(["review", "approve", items[0].id], { reject: true });
  expect(github.pulls).toMatchObject([{ title: "Queued as a draft", isDraft: true }]);
});
