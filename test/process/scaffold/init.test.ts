import { lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { version } from "../../../src/package.ts";
import { parseAgent } from "../../../src/teams/agents/agent-file.ts";
import { parseMcpServers } from "../../../src/teams/mcp.ts";
import { sandbox } from "../../support/sandbox.ts";
import {
  agentFile,
  CONFIG,
  DEVCONTAINER,
  filesOf,
  init,
  LOCK,
  MCP,
  remove,
  sync,
} from "../../support/scaffold.ts";

const EXTRAS = { mcp: ["playwright", "microsoft-learn", "azure"], devcontainer: true };
const PLAYWRIGHT = '"playwright": { "command": "my-own" }';

test.each([
  ["AGENTS.md", ""],
  ["AGENTS.md", "\uFEFFmine\r\nand more"],
  [MCP, "{}"],
  [MCP, '{\n  "mcpServers": {}\n}\n'],
  [MCP, '{\n\t"servers": {\n\t},\n\t"inputs": []\n}'],
  [MCP, `// Mine\r\n{ "mcpServers": { ${PLAYWRIGHT}, } }`],
  [DEVCONTAINER, '// Mine\n{\n\t"image": "x", // pinned\n\t// "postCreateCommand": "y",\n}\n'],
  [DEVCONTAINER, '{ "postCreateCommand": {} }'],
  [".devcontainer.json", '\uFEFF{\r\n  "postCreateCommand": ["npm", "ci"]\r\n}'],
  [".devcontainer/c#/devcontainer.json", '{ "postCreateCommand": "dotnet restore" }'],
])("%s holding %j is added to once, and given back byte for byte", (path, text) => {
  const box = sandbox();
  box.write(path, text);
  const before = filesOf(box);

  init(box, EXTRAS);
  expect(box.read(path)).toMatch(/agent-patterns|microsoft-learn/);
  expect(init(box, EXTRAS)).toMatchObject({ changes: [], notices: [] });
  expect(remove(box).notices).toEqual([]);
  expect(filesOf(box)).toEqual(before);
});

test("every devcontainer gets the hook, and no other is made", () => {
  const box = sandbox();
  const files = ["api", "web"].map((name) => `.devcontainer/${name}/devcontainer.json`);
  for (const file of files) box.write(file, "{}");
  init(box, { devcontainer: true });
  for (const file of files) expect(box.read(file)).toContain("setup.sh");
  expect(box.exists(DEVCONTAINER)).toBe(false);
});

test("a link stays a link, and a mode stays", () => {
  const box = sandbox();
  box.write("CLAUDE.md", "mine\n", 0o600);
  symlinkSync("CLAUDE.md", box.path("AGENTS.md"));
  init(box);
  expect(box.read("CLAUDE.md")).toContain("Never run `git push`");
  remove(box);
  expect(lstatSync(box.path("AGENTS.md")).isSymbolicLink()).toBe(true);
  expect(box.read("CLAUDE.md")).toBe("mine\n");
  expect(statSync(box.path("CLAUDE.md")).mode & 0o777).toBe(0o600);
});

test("an empty pair of markers says where the block goes", () => {
  const box = sandbox();
  box.write("AGENTS.md", "<!-- agent-patterns:start -->\n<!-- agent-patterns:end -->\nmine\n");
  expect(init(box).notices).toEqual([]);
  expect(box.read("AGENTS.md")).toMatch(/git push.*end -->\nmine\n$/s);
});

describe("a refusal writes nothing", () => {
  const own = "---\nname: debate_critic\ndescription: Mine.\n---\n";
  const lock = (stamp) => JSON.stringify({ pieces: {}, created: [], ...stamp });

  test.each([
    [agentFile("debate_critic"), own, /debate_critic.agent.md is yours/],
    [agentFile("debate_critic"), "", /debate_critic.agent.md is yours/],
    [agentFile("other"), own, /other.agent.md is yours, and names its agent "debate_critic"/],
    ["agents.md", "mine", /differs from your agents.md only in letter case/],
    ["AGENTS.md", Buffer.from("\uFEFFmine", "utf16le"), /AGENTS.md:1: The file is not UTF-8/],
    [".copilot", "", /needs .copilot to be a folder/],
    [MCP, '{\n"mcpServers": {', /mcp-config.json:2: This is not valid JSON/],
    [DEVCONTAINER, '{\n"a": 1\n"b": 2 }', /devcontainer.json:3: This is not valid JSON/],
    [CONFIG, "\nlangauge: ko", /config.yaml:2: Unknown key "langauge"/],
    [CONFIG, "package: agent-patterns", /config.yaml:1: "package" is not valid/],
    [CONFIG, "version: 2", /config.yaml:1: "version" is not valid/],
    [LOCK, lock({ version: 3, generator: version }), /newer agent-patterns/],
    [LOCK, lock({ version: 1, generator: "10.0.0" }), /newer agent-patterns/],
    [LOCK, "<<<<<<< HEAD\n", /conflict markers/],
  ])("%s holding %j", (path, text, message) => {
    const box = sandbox();
    box.write(path, text);
    const before = filesOf(box);
    expect(() => init(box, EXTRAS)).toThrow(message);
    expect(filesOf(box)).toEqual(before);
  });

  test.each([
    ["AGENTS.md", "../outside/file", "leads outside the work tree"],
    [".github", "../outside", "leads outside the work tree"],
    ["AGENTS.md", ".git/config", "leads outside the work tree"],
    ["AGENTS.md", "nothing", "is a broken symbolic link"],
  ])("%s linked to %s", (path, target, message) => {
    const box = sandbox();
    box.write("../outside/file", "theirs");
    symlinkSync(target, box.path(path));
    expect(() => init(box)).toThrow(message);
    expect(box.git("status", "--porcelain")).toBe(`?? ${path}`);
    expect(filesOf({ root: box.path("../outside") })).toEqual({ file: "theirs" });
  });

  test.each([
    [{ mcp: ["playright"] }, 'no well-known MCP server "playright"'],
    [{ patterns: ["debate"] }, '"debate"'],
    [{ package: "agent-patterns@1" }, "neither an existing tarball nor a URL"],
  ])("%j", (choices, message) => {
    const box = sandbox();
    expect(() => init(box, choices)).toThrow(message);
    expect(box.git("status", "--porcelain")).toBe("");
  });
});

describe("--mcp", () => {
  const toolsOf = (box, name) => parseAgent(name, box.read(agentFile(name))).tools;

  test("gives a server to the roles that the config names, and takes it away with them", () => {
    const box = sandbox();
    init(box, { mcp: ["Microsoft-Learn"] });
    expect(toolsOf(box, "debate_critic-proposer")).toContain("microsoft-learn/*");
    expect(toolsOf(box, "debate_critic-critic")).toEqual(["read", "search"]);

    box.edit(CONFIG, (text) => text.replace(/microsoft-learn: .*/, "microsoft-learn: [critic]"));
    init(box, { mcp: ["microsoft-learn", "azure"] });
    expect(toolsOf(box, "debate_critic-proposer")).toEqual(["read", "search"]);
    expect(toolsOf(box, "debate_critic-critic")).toContain("microsoft-learn/*");

    box.edit(CONFIG, (text) => text.replace(/ {2}microsoft-learn: .*\n/, ""));
    sync(box);
    expect(Object.keys(parseMcpServers(box.read(MCP)))).toEqual(["azure"]);
  });

  test("leaves the user's own server of that name alone", () => {
    const box = sandbox();
    const text = `{ "mcpServers": { ${PLAYWRIGHT} } }`;
    box.write(MCP, text);
    init(box, { mcp: ["playwright"] });
    expect(box.read(MCP)).toBe(text);
  });
});

test("--package names a tarball in the repo from the repo's root", () => {
  const box = sandbox();
  box.write("vendor/it's.tgz", "");
  mkdirSync(box.path("src"));
  init(box, { dir: box.path("src"), package: "../vendor/it's.tgz" });
  expect(box.read(CONFIG)).toContain("package: ./vendor/it's.tgz\n");
});

test.each(["en", "ko"])(
  "every file of all twelve patterns loads and is under 8,000 characters in %s",
  (lang) => {
    const box = sandbox();
    init(box, { all: true, lang, actions: true, ...EXTRAS });
    const agents = readdirSync(box.path(".github/agents")).map((name) => `.github/agents/${name}`);
    expect(agents.filter((file) => !file.includes("-"))).toHaveLength(12);
    for (const file of agents) expect(agentFile(parseAgent(file, box.read(file)).name)).toBe(file);
    // The lock repeats all the others, and the orchestrator has the steps of every pattern.
    const long = Object.entries(filesOf(box)).filter(
      ([path, text]) => text.length >= 8000 && !path.includes("/schemas/"),
    );
    expect(long.map(([path]) => path)).toEqual([
      ".github/agent-patterns/guard.sh",
      LOCK,
      agentFile("orchestrator"),
    ]);
  },
);

test("a description with a colon loads as it was written", () => {
  const box = sandbox();
  const folder = ".github/agent-patterns/patterns/fix";
  const rest = "roles: { fixer: { tools: [read] } }\nsteps: { fixer: {} }\n";
  box.write(`${folder}/pattern.yaml`, `name: fix\ndescription: "Use when: tests fail # often"\n${rest}`);
  box.write(`${folder}/fixer.md`, "Fix: {{it}}.");
  init(box);
  expect(parseAgent("fix", box.read(agentFile("fix"))).data.description).toBe("Use when: tests fail # often");
  expect(parseAgent("fixer", box.read(agentFile("fix-fixer"))).body).toContain("Fix: {{it}}.");
});

test.each([
  [undefined, 120_000],
  [["solo"], 55_000],
])("the pack of %s stays small, and each agent's file reads as a prompt", (patterns, most) => {
  const box = sandbox();
  init(box, { patterns });
  const files = Object.entries(filesOf(box));
  expect(Buffer.byteLength(files.map(([, text]) => text).join(""))).toBeLessThan(most);
  const agents = files.filter(([path]) => path.endsWith(".agent.md"));
  expect(agents.filter(([, text]) => text.indexOf("\n---\n") >= 700)).toEqual([]);
});

test("init says which of its files git ignores", async () => {
  const box = sandbox();
  box.write(".gitignore", ".copilot/\n");
  expect((await box.cli(["init"])).stderr).toContain("Git ignores .copilot/mcp-config.json.");
});
