import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { installed, sandbox } from "../../support/sandbox.ts";
import { age, agentFile, CONFIG, filesOf, LOCK } from "../../support/scaffold.ts";

const CRITIC = agentFile("debate_critic-critic");
const ROLE = "Role: debate_critic-critic";
const EXTRAS = ["--mcp", "playwright,microsoft-learn,azure", "--devcontainer", "--actions"];
const status = (box, ...where) => box.git(...where, "status", "--porcelain", "--ignored");

test.each([
  ["AGENTS.md", "mine\n<!-- agent-patterns:start -->\n", /AGENTS.md:2: .*\nRemove it, or put/],
  [agentFile("orchestrator"), "mine", /orchestrator.agent.md is yours.*\nNothing was written.\n.*rename it/],
])("the user's %s is refused with a way out, twice over", async (path, text, message) => {
  const box = sandbox();
  box.write(path, text);
  box.commit();
  for (const _ of [1, 2]) {
    expect(await box.cli(["init"])).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(message) });
  }
  expect(status(box)).toBe("");
});

test("a conflict is shown with both ways out, and --check fails until it is settled", async () => {
  const box = await installed();
  age(box, CRITIC, ROLE, "An older line");
  box.commit();
  expect(await box.json(["sync", "--check"])).toMatchObject({
    exitCode: 1,
    changes: [{ path: CRITIC }, { path: LOCK }],
  });
  expect(status(box)).toBe("");

  box.edit(CRITIC, (text) => text.replace("An older line", "My line"));
  const { exitCode, stdout } = await box.cli(["sync"]);
  expect(exitCode).toBe(1);
  expect(stdout).toContain(`<<<<<<< yours\nMy line\n=======\n${ROLE}\n>>>>>>>`);
  expect(stdout).toContain(`agent-patterns sync --take ${CRITIC}`);
  expect((await box.cli(["sync", "--keep", CRITIC, "--take", CRITIC])).exitCode).toBe(2);
  expect((await box.cli(["sync", "--take", "README.md"])).exitCode).toBe(2);

  await box.cli(["sync", "--keep", "debate_critic-critic.agent.md"], { cwd: box.path(".github/agents") });
  expect(box.read(CRITIC)).toContain("My line");
  expect((await box.cli(["sync", "--check"])).exitCode).toBe(0);
});

test.each([false, true])(
  "a teammate's shallow clone is up to date and merges, with autocrlf %s",
  async (crlf) => {
    const box = sandbox();
    box.write("AGENTS.md", "mine\n");
    await box.init(...EXTRAS);
    box.edit(CRITIC, (text) => `${text}Mine.\n`);
    box.commit();
    const cwd = box.path("../clone");
    box.git("clone", "-q", "--depth=1", "-c", `core.autocrlf=${crlf}`, `file://${box.root}`, cwd);
    const end = crlf ? "\r\n" : "\n";

    expect(await box.json(["init"], { cwd })).toMatchObject({ changes: [], notices: [] });
    expect(box.read("../clone/.github/agent-patterns/setup.sh")).not.toContain("\r");
    box.edit(`../clone/${CONFIG}`, (text) => `${text}models: { critic: judge }${end}`);
    expect((await box.cli(["sync"], { cwd })).exitCode).toBe(0);
    expect(box.read(`../clone/${CRITIC}`)).toMatch(new RegExp(`model: judge${end}.*Mine.${end}$`, "s"));

    await box.cli(["remove"], { cwd });
    expect(Object.keys(filesOf({ root: cwd }))).toEqual([CONFIG, CRITIC, "AGENTS.md", "README.md"]);
    expect(box.read("../clone/AGENTS.md")).toBe(`mine${end}`);
  },
);

test.each(["sync", "remove"])("%s refuses what a newer version wrote", async (command) => {
  const box = await installed();
  box.edit(LOCK, (text) => text.replace('"version": 2', '"version": 3'));
  rmSync(box.path(CRITIC));
  box.commit();
  expect(await box.json([command])).toMatchObject({ exitCode: 1, error: { code: "newer-version" } });
  expect(status(box)).toBe("");
});

test("remove keeps and names the user's patterns and the history", async () => {
  const box = await installed();
  await box.cli(["new", "mine"], { reject: true });
  box.write("docs/agent-records/one.md", "A record.");
  box.write(".git/agent-patterns/runs/one/journal.jsonl", "");
  const { stdout } = await box.cli(["remove"]);
  for (const path of [".github/agent-patterns/patterns", "docs/agent-records", ".git/agent-patterns"]) {
    expect(stdout).toContain(`keep     ${path}: `);
    expect(box.exists(path)).toBe(true);
  }
});

test("a tarball outside the repo gets a warning, and a bare file name its path", async () => {
  const box = sandbox();
  box.write("../a.tgz", "");
  expect((await box.cli(["init", "--package", "../a.tgz"])).stderr).toContain("outside the repo");
  expect((await box.cli(["sync", "--keep", "orchestrator.agent.md"])).stderr).toContain(
    'Did you mean ".github/agents/orchestrator.agent.md"?',
  );
});
