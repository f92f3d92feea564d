import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGENT_KEYS, agentsIn } from "../../src/teams/agents/agent-file.ts";
import { agentText, copilotSession } from "../support/agents.ts";
import { sandbox } from "../support/sandbox.ts";

const only = (yaml) => `---\n${yaml}\n---\nBody.\n`;
const server = (fields) => agentText(`mcp-servers: { s: { ${fields} } }`);

const LOADS = {
  plain: agentText(),
  bom: `\uFEFF${agentText()}`,
  crlf: agentText("tools: [read]").replaceAll("\n", "\r\n"),
  "padded-fences": "--- \ndescription: d\n---\t\nBody.",
  "no-body": "---\ndescription: d\n---",
  "rule-in-body": agentText("", "One.\n\n---\n\nTwo."),
  "rule-in-value": only("description: |\n  a\n  ---\n  b"),
  "empty-description": only('description: ""'),
  "date-description": only("description: 2024-01-01"),
  "empty-name": agentText('name: ""'),
  "unindented-list": agentText("tools: [\n'read',\n'edit'\n]"),
  "unindented-quote": only('description: "a\nb"'),
  "tab-in-list": agentText("tools: [\n\t'read'\n]"),
  "tight-comment": agentText("tools: [read]#note"),
  "trailing-comma": agentText("tools: [read,]"),
  alias: only("x: &a d\ndescription: *a"),
  "long-body": agentText("", "x".repeat(1_000_000)),
  "other-keys": agentText("target: vscode\nhandoffs: 3\nmcpServers: 3"),
  policy: agentText("model: a\nmodel-policy: required"),
  hooks: agentText('hooks: { preToolUse: [{ type: command, bash: "true" }] }'),
  server: server('command: "true", args: [], tools: ["*"]'),
};

const FAILS = {
  empty: "",
  prose: "# About these agents\n",
  "blank-first": `\n${agentText()}`,
  "comment-first": `<!-- note -->\n${agentText()}`,
  "bare-cr": agentText().replaceAll("\n", "\r"),
  "yaml-fence": "---yaml\ndescription: d\n---\n",
  "js-fence": '---js\n{ description: "d" }\n---\n',
  unclosed: "---\ndescription: d\n",
  "four-dashes": "---\ndescription: d\n----\n",
  "no-description": only("name: no-description"),
  "capital-key": only("Description: d"),
  list: only("- description"),
  colon: only("description: Use when: tests fail"),
  apostrophe: only("description: 'it's'"),
  control: only("description: a\u001Bb"),
  twice: agentText("description: again"),
  "tab-indent": agentText("tools:\n\t- read"),
  "bare-star": agentText("tools: *"),
  "yes-for-true": agentText("infer: yes"),
  huge: agentText("", "x".repeat(1024 * 1024)),
  "latin-1": Buffer.from(agentText("", "café"), "latin1"),
  "server-without-tools": server('command: "true", args: []'),
  "server-without-args": server('command: "true", tools: []'),
  "server-without-type": server("url: x, tools: []"),
  "server-number-in-env": server('command: "true", args: [], tools: [], env: { A: 1 }'),
};

async function verdicts(files) {
  const box = sandbox();
  for (const [id, text] of Object.entries(files)) box.write(`.github/agents/${id}.agent.md`, text);
  const { agents } = await copilotSession(box);
  const { findings } = await box.json(["lint", "--quiet"]);
  const passes = (id) => !findings.some(({ file }) => file === `.github/agents/${id}.agent.md`);
  return { copilot: agents.toSorted(), lint: Object.keys(files).filter(passes).sort() };
}

test("lint's errors are exactly the files that Copilot does not load", async () => {
  const loading = Object.keys(LOADS).sort();
  expect(await verdicts({ ...LOADS, ...FAILS })).toEqual({ copilot: loading, lint: loading });
});

test("lint and Copilot agree on every kind of value for every key", async () => {
  const values = ["word", "3", "true", "", "[a]", "[1]", "[]", "{ a: b }", "{}"];
  const files = AGENT_KEYS.flatMap((key) =>
    values.map((value, index) => {
      const id = `${key}-${index}`;
      const line = `${key}: ${key === "name" && value === "word" ? id : value}`;
      return [id, key === "description" ? only(line) : agentText(line)];
    }),
  );
  const { copilot, lint } = await verdicts(Object.fromEntries(files));
  expect(lint).toEqual(copilot);
  expect(copilot).toContain("tools-4");
  expect(copilot).not.toContain("tools-3");
});

test("we find the files that Copilot finds, under the same names", async () => {
  const box = sandbox();
  for (const file of [
    "a.md",
    "b.agent.md",
    "deep/er/c.md",
    "한글.md",
    ".d.md",
    ".e/f.md",
    "G.MD",
    "h.yaml",
  ]) {
    box.write(`.github/agents/${file}`, agentText());
  }
  box.write("elsewhere/i.md", agentText());
  symlinkSync(box.path("elsewhere"), box.path(".github/agents/link"));

  const expected = ["a", "b", "deep--er--c", "link--i", "한글"];
  expect((await copilotSession(box)).agents.toSorted()).toEqual(expected);
  expect(agentsIn(box.path(".github/agents"), ".github/agents").map(({ name }) => name)).toEqual(expected);
});

test("of two rivals, lint warns of the one that Copilot passes over", async () => {
  const box = sandbox();
  const personal = join(box.env.COPILOT_HOME, "agents");
  const rivals = {
    a: [`${personal}/a.agent.md`, ".github/agents/a.agent.md"],
    b: [`${personal}/other.md`, ".github/agents/b.agent.md"],
    c: [".github/agents/c.agent.md", ".github/agents/c.md"],
    d: [".github/agents/d1.md", ".github/agents/d2.md"],
    e: [".github/agents/e.md", ".claude/agents/another.md"],
  };
  for (const [name, [winner, loser]] of Object.entries(rivals)) {
    box.write(winner, agentText(`name: ${name}`, "I am the winner."));
    box.write(loser, agentText(`name: ${name}`, "I am the loser."));
  }

  const session = await copilotSession(box);
  for (const name of Object.keys(rivals)) expect((await session.callOf(name)).system).toContain("the winner");
  const losers = Object.values(rivals).map(([, loser]) => loser);
  expect((await box.json(["lint"])).findings.map(({ file }) => file)).toEqual(losers.sort());
});

test("Copilot loads .claude/agents, except a file that is named like one in .github/agents", async () => {
  const box = sandbox();
  box.write(".github/agents/a_b.agent.md", agentText());
  box.write(".claude/agents/a_b.md", agentText("name: hidden"));
  box.write(".claude/agents/a-b.md", agentText("name: seen"));
  expect((await copilotSession(box)).agents).toEqual(["a_b", "seen"]);
});
