import { join } from "node:path";
import { expect, test } from "vitest";
import { serveGitHub } from "../../support/github.ts";
import { installed } from "../../support/sandbox.ts";
import { CONFIG } from "../../support/scaffold.ts";

const writer = { sender: { login: "writer" } };

test("the plan gives nobody without write access a say, and lets only a pattern's name into the matrix", async () => {
  const box = await installed();
  box.edit(CONFIG, (text) => `${text}triage: { authors: anyone }\n`);
  const github = await serveGitHub(box);
  github.addIssue();
  github.addIssue({ author: "reader" });
  const plan = async (event) => {
    box.write(join(box.folder, "event.json"), JSON.stringify(event));
    const { jobs, error } = await box.json(["review", "plan", join(box.folder, "event.json")]);
    return jobs?.map(({ pattern, issues }) => `${pattern}:${issues}`) ?? error.code;
  };
  const [ours, theirs] = [1, 2].map((number) => ({ ...writer, issue: { number } }));

  expect(await plan(ours)).toEqual([":1"]);
  expect(await plan({ ...theirs, sender: { login: "reader" } })).toEqual([]);
  expect(await plan({ ...theirs, label: { name: "agent:debate_critic" } })).toEqual([]);
  expect(await plan({ ...ours, label: { name: "bug" } })).toEqual([]);
  expect(await plan({ ...ours, label: { name: "agent:$(id)" } })).toBe("usage");
  expect(await plan({ ...writer, inputs: { issues: "#1, 2" } })).toEqual([":1 2"]);
  const tooMany = Array.from({ length: 257 }, (_, at) => at + 1).join(" ");
  expect(await plan({ ...writer, inputs: { pattern: "debate_critic", issues: tooMany } })).toBe("usage");
  expect(await plan({ ...writer, inputs: { issues: "--again" } })).toBe("usage");
  expect(await plan({ ...writer, inputs: { pattern: "debate_critic", request: "Why?" } })).toEqual([
    "debate_critic:",
  ]);
});
