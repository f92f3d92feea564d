import { expect, test } from "vitest";
import { developer } from "../../support/project.ts";
import { sandbox } from "../../support/sandbox.ts";

const offered = async (box, line) =>
  (await box.cli(["complete", "--", ...line.split(" ")], { reject: true })).stdout
    .split("\n")
    .filter(Boolean);

test.each([
  ["ru", ["run", "runs"]],
  ["hoo", []],
  ["runs di", ["diff", "discard"]],
  ["run co", ["code_generation", "code_review", "concurrent"]],
  ["run --model solo --yolo so", ["solo"]],
  ["run solo so", []],
  ["run solo --max-t", ["--max-turns", "--max-tokens"]],
  ["run --lang ", ["en", "ko"]],
  ["new mine --from deb", ["debate_critic"]],
  ["export ", ["claude"]],
  ["run solo -- --yo", []],
])("%j is completed to %j", async (line, words) => {
  expect(await offered(sandbox(), line)).toEqual(words);
});

test("the repo's own patterns, runs and drafts are offered, also under -C", async () => {
  const box = sandbox();
  await box.init();
  await box.cli(["new", "release_notes"]);
  box.write(".github/agent-patterns/patterns/rel$(touch x)/pattern.yaml", "");
  await developer(box, "touch a");
  const { id } = await box.json(["run", "Add a file", "--pr", "--yolo"]);
  const [draft] = (await box.json(["review"])).items;

  expect(await offered(box, "show rel")).toEqual(["release_notes"]);
  expect(await offered(box, "runs diff ")).toEqual([id.slice(-6)]);
  expect(await offered(box, "review approve ")).toEqual([draft.id]);
  const elsewhere = await box.cli(["complete", "--", "-C", box.root, "resume", ""], { cwd: box.home });
  expect(elsewhere.stdout).toBe(id.slice(-6));
});
