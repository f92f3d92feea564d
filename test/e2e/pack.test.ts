import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { installed, sandbox } from "../support/sandbox.ts";
import { agentFile, CONFIG, DEVCONTAINER, filesOf, LOCK } from "../support/scaffold.ts";
import { tool } from "../support/script.ts";

const CRITIC = agentFile("debate_critic-critic");
const EXTRAS = ["--mcp", "playwright,microsoft-learn,azure", "--devcontainer", "--actions"];
const status = (box, ...where) => box.git(...where, "status", "--porcelain", "--ignored");

test("init from a subfolder, init again and remove leave the repo as it was", async () => {
  const box = sandbox({ name: "it's a 저장소" });
  box.write("AGENTS.md", "\uFEFFmine\r\nand more");
  box.write(DEVCONTAINER, '// Mine\n{\n\t"postCreateCommand": ["npm", "ci"],\n}');
  box.commit();
  mkdirSync(box.path("src"));
  const before = filesOf(box);

  const preview = await box.cli(["init", "--dry-run", ...EXTRAS]);
  expect(preview.stdout).toContain("+++ b/AGENTS.md");
  expect(status(box)).toBe("");

  const first = await box.cli(["init", ...EXTRAS], { cwd: box.path("src") });
  expect(first.stdout).toMatch(/update +AGENTS.md.*agent-patterns run orchestrator/s);
  const written = filesOf(box);
  expect(await box.json(["init", ...EXTRAS])).toMatchObject({ changes: [], exitCode: 0 });
  expect((await box.cli(["remove", "--dry-run"])).stdout).toContain(`--- a/${CRITIC}`);
  expect(filesOf(box)).toEqual(written);

  expect((await box.cli(["remove"])).exitCode).toBe(0);
  expect(filesOf(box)).toEqual(before);
  expect(box.exists(".github")).toBe(false);
  expect((await box.json(["remove"])).error.code).toBe("no-pack");
});

test("after a SIGKILL every file is whole, and the next sync finishes the job", async () => {
  const box = await installed();
  box.edit(CRITIC, (text) => `${text}Mine.\n`);
  box.edit(CONFIG, (text) => `${text}models: { proposer: a, critic: b, scribe: c }\n`);
  box.commit();
  const before = filesOf(box);
  await box.cli(["sync"]);
  const after = filesOf(box);
  box.git("checkout", ".");

  const env = {
    NODE_OPTIONS: `--import "${resolve("test/support/kill-at-rename.mjs")}"`,
    KILL_AT_RENAME: "3",
  };
  expect((await box.cli(["sync"], { env })).signal).toBe("SIGKILL");
  for (const path of Object.keys(before)) expect([before[path], after[path]]).toContain(box.read(path));
  expect(box.read(CRITIC)).toMatch(/model: b.*Mine/s);
  expect(box.read(LOCK)).toBe(before[LOCK]);

  expect((await box.cli(["sync"])).exitCode).toBe(0);
  expect(filesOf(box)).toEqual(after);
});

test("an agent's search finds the project's files, and none of the pack's", async () => {
  const box = await installed();
  box.write(".github/agents/mine.agent.md", "---\ndescription: Mine.\n---\nWrite a test.\n");
  const calls = await box.model(({ results }) =>
    results.length > 0 ? "Done." : tool("grep", { pattern: "test" }),
  );
  await box.spawn("copilot", ["-p", "Look.", "--yolo"], { reject: true });
  expect(calls.at(-1).results[0].match(/\.github\S+/g)).toEqual([".github/agents/mine.agent.md"]);
});
