import { cpSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { applyPlan } from "../../../src/setup/scaffold/changeset.ts";
import { planInit } from "../../../src/setup/scaffold/init.ts";
import { planRemoval, planSync } from "../../../src/setup/scaffold/plan.ts";
import { parseMcpServers } from "../../../src/teams/mcp.ts";
import { installed, sandbox, scratchFolder } from "../../support/sandbox.ts";
import {
  age,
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

const CRITIC = agentFile("debate_critic-critic");
const ROLE = "Role: debate_critic-critic";
const NOTHING = { changes: [], notices: [] };

function packed(choices) {
  const box = sandbox();
  init(box, choices);
  return box;
}

describe("an edit survives together with our change", () => {
  test.each([
    ["LF", (text) => text],
    ["CRLF and a BOM", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("in an agent saved with %s", (_, save) => {
    const box = packed();
    const current = box.read(CRITIC);
    age(box, CRITIC, ROLE, "An older line");
    box.edit(CRITIC, (text) => save(`${text}Cite our style guide.\n`));

    expect(sync(box).notices).toEqual([]);
    expect(box.read(CRITIC)).toBe(save(`${current}Cite our style guide.\n`));
    expect(init(box)).toMatchObject(NOTHING);
  });

  test("in the block of AGENTS.md", () => {
    const box = packed();
    const edit = (text) => `Mine.\n${text.replace("<!-- agent-patterns:end", "- My rule.\n$&")}Mine too.\n`;
    const expected = edit(box.read("AGENTS.md"));
    age(box, "AGENTS.md#guardrails", "Guardrails for agents", "Rules");
    box.edit("AGENTS.md", edit);
    sync(box);
    expect(box.read("AGENTS.md")).toBe(expected);
  });

  test("in an MCP server", () => {
    const box = packed({ mcp: ["playwright"] });
    const { playwright } = parseMcpServers(box.read(MCP));
    age(box, `${MCP}#playwright`, playwright.args[1], "@playwright/mcp@0.0.1");
    box.edit(MCP, (text) => text.replace('"*"', '"browser_click"'));
    sync(box);
    expect(parseMcpServers(box.read(MCP)).playwright).toEqual({ ...playwright, tools: ["browser_click"] });
  });
});

describe("a true conflict", () => {
  test.each([
    ["yours", "My line"],
    ["ours", ROLE],
  ])("leaves the file alone until it is settled with %s, which keeps the other edits", (side, line) => {
    const box = packed();
    const current = box.read(CRITIC);
    age(box, CRITIC, ROLE, "An older line");
    box.edit(CRITIC, (text) => `${text.replace("An older line", "My line")}Mine.\n`);
    const before = filesOf(box);

    const conflict = { kind: "conflict", path: CRITIC, hunks: [{ yours: "My line\n", ours: `${ROLE}\n` }] };
    expect([sync(box).notices, sync(box).notices]).toEqual([[conflict], [conflict]]);
    expect(filesOf(box)).toEqual(before);

    sync(box, { [CRITIC]: side });
    expect(box.read(CRITIC)).toBe(`${current.replace(ROLE, line)}Mine.\n`);
    expect(sync(box)).toMatchObject(NOTHING);
  });

  test("is also a clean merge that would not load", () => {
    const box = packed();
    box.edit(CRITIC, (text) => text.replace("---\n", "---\nmodel: mine\n"));
    const edited = box.read(CRITIC);
    box.edit(CONFIG, (text) => `${text}models: { critic: other }\n`);
    expect(sync(box).notices).toMatchObject([{ kind: "conflict", path: CRITIC }]);
    expect(box.read(CRITIC)).toBe(edited);
  });
});

test.each([CRITIC, "AGENTS.md", DEVCONTAINER, MCP])(
  "a deleted %s stays away until it is asked for",
  (path) => {
    const box = packed({ mcp: ["azure"], devcontainer: true });
    const text = box.read(path);
    rmSync(box.path(path));
    expect(init(box)).toMatchObject({ changes: [], notices: [{ kind: "deleted", path }] });
    sync(box, { [path]: "ours" });
    expect(box.read(path)).toBe(text);
  },
);

test("what we no longer generate goes only if it is unedited", () => {
  const box = packed({ devcontainer: true });
  box.edit(CRITIC, (text) => `${text}Mine.\n`);
  box.write(CONFIG, "patterns: [group_chat]\n");

  expect(sync(box).notices).toEqual([{ kind: "kept", path: CRITIC }]);
  const left = Object.keys(filesOf(box)).filter((path) => /debate|devcontainer|setup/.test(path));
  expect(left).toEqual([CRITIC]);
});

test("a lock from an earlier release, or through a formatter, is not out of date", () => {
  const box = packed();
  box.edit(LOCK, (text) => JSON.stringify({ ...JSON.parse(text), generator: "0.0.1" }));
  expect(sync(box)).toMatchObject(NOTHING);
});

test("without the lock, an edited agent is the user's own until --keep claims it", () => {
  const box = packed();
  box.edit(CRITIC, (text) => `${text}Mine.\n`);
  const edited = box.read(CRITIC);
  rmSync(box.path(LOCK));
  expect(() => sync(box)).toThrow(`${CRITIC} is yours`);
  sync(box, { [CRITIC]: "yours" });
  expect(box.read(CRITIC)).toBe(edited);
  expect(sync(box)).toMatchObject(NOTHING);
});

test("remove keeps and names whatever the user wrote", () => {
  const box = packed({ mcp: ["azure"], devcontainer: true });
  box.edit(CRITIC, (text) => `${text}Mine.\n`);
  box.edit(CONFIG, (text) => `${text}verify: make\n`);
  box.edit("AGENTS.md", (text) => `Mine.\n\n${text}`);
  box.edit(MCP, (text) => text.replace('"azure"', '"mine": { "url": "u" },\n    $&'));
  box.edit(DEVCONTAINER, (text) => text.replace('"agent-patterns"', '"mine": "make",\n    $&'));

  // The edited agent's hook needs its script.
  const kept = [MCP, DEVCONTAINER, CONFIG, CRITIC, "AGENTS.md"];
  expect(
    remove(box)
      .notices.map(({ path }) => path)
      .sort(),
  ).toEqual(kept);
  expect(Object.keys(filesOf(box))).toEqual([...kept, "README.md"]);
  expect(box.read("AGENTS.md")).toBe("Mine.\n");
  expect(JSON.parse(box.read(MCP))).toEqual({ mcpServers: { mine: { url: "u" } } });
  expect(JSON.parse(box.read(DEVCONTAINER)).postCreateCommand).toEqual({ mine: "make" });
});

describe.each([
  ["remove", remove],
  ["turning the devcontainer off", (box) => init(box, { devcontainer: false })],
])("%s", (_, takeOut) => {
  const SETUP = ".github/agent-patterns/setup.sh";

  test("keeps setup.sh for an edited hook that still runs it", () => {
    const box = packed({ devcontainer: true });
    const script = box.read(SETUP);
    box.edit(DEVCONTAINER, (text) => text.replace("setup.sh", "setup.sh && make"));
    expect(takeOut(box).notices).toContainEqual({ kind: "needed", path: SETUP, by: DEVCONTAINER });
    expect(box.read(SETUP)).toBe(script);
  });

  test("deletes setup.sh when the edited hook runs something else", () => {
    const box = packed({ devcontainer: true });
    box.edit(DEVCONTAINER, (text) => text.replace(SETUP, "mine.sh"));
    takeOut(box);
    expect(Object.keys(filesOf(box))).not.toContain(SETUP);
  });
});

test("a router with no team is a mistake in the config, not in our template", () => {
  const box = sandbox();
  expect(() => init(box, { patterns: ["orchestrator"] })).toThrow(
    expect.objectContaining({
      message: expect.stringMatching(/config.yaml:\d+: "orchestrator" routes to other patterns/),
      hint: expect.stringContaining("init --patterns orchestrator,"),
    }),
  );
  expect(Object.keys(filesOf(box))).toEqual(["README.md"]);
});

describe("stopped after any one write", () => {
  const choices = { patterns: ["group_chat"], mcp: ["azure"], devcontainer: true };

  /** `finish` must lead from every point of the plan to where the whole plan leads. */
  function expectRecovery(box, makePlan, finish) {
    const plan = makePlan(box.root);
    const stopped = plan.changes.map((_, made) => {
      const root = scratchFolder();
      cpSync(box.root, root, { recursive: true, filter: (path) => !path.endsWith("/.git") });
      applyPlan(root, { ...plan, changes: plan.changes.slice(0, made) });
      return { root };
    });
    applyPlan(box.root, plan);
    for (const copy of stopped) {
      expect(finish(copy).notices).toEqual([]);
      expect(filesOf(copy)).toEqual(filesOf(box));
    }
  }

  test("init is finished by init", () => {
    expectRecovery(
      sandbox(),
      (root) => planInit(root, { dir: root, ...choices }),
      (copy) => init(copy, choices),
    );
  });

  test("sync is finished by sync, and the edits are still there", () => {
    const box = packed();
    age(box, CRITIC, ROLE, "An older line");
    box.edit(CRITIC, (text) => `${text}Mine.\n`);
    box.write(
      CONFIG,
      "patterns: [debate_critic]\nlimits: { debate_critic: 5 }\nmcp: { azure: [] }\ndevcontainer: true\n",
    );
    expectRecovery(box, planSync, sync);
  });

  test("remove is finished by remove", () => {
    expectRecovery(packed(choices), planRemoval, remove);
  });
});

describe("a pack that version 1 wrote", () => {
  function fromVersion1() {
    const box = sandbox();
    cpSync("test/fixtures/pack-v1", box.root, { recursive: true });
    return box;
  }

  test("is brought up to date, with its settings and its edit", () => {
    const box = fromVersion1();
    const { notices, teams } = sync(box);
    expect(notices).toEqual([]);
    expect(teams.config).toMatchObject({ verify: ["npm test"], records: "notes", publish: "draft" });
    expect(box.read(agentFile("group_chat-reviewer"))).toMatch(
      /azure.*model: judge-model.*Our own last line/s,
    );
    expect(sync(box)).toMatchObject(NOTHING);
  });

  test("is removed", () => {
    const box = fromVersion1();
    remove(box);
    expect(Object.keys(filesOf(box))).toEqual([
      DEVCONTAINER,
      CONFIG,
      agentFile("group_chat-reviewer"),
      "README.md",
    ]);
    expect(box.read(DEVCONTAINER)).toBe('{ "postCreateCommand": "npm ci" }\n');
  });
});

test("a pack that 0.3 wrote is brought up to date, and then removed whole", () => {
  const box = sandbox();
  cpSync("test/fixtures/pack-0.3", box.root, { recursive: true });
  expect(sync(box).notices).toEqual([]);
  expect(sync(box)).toMatchObject(NOTHING);
  remove(box);
  expect(Object.keys(filesOf(box))).toEqual(["README.md"]);
});

describe("a pack that 0.2 wrote", () => {
  function fromRelease() {
    const box = sandbox();
    cpSync("test/fixtures/pack-0.2", box.root, { recursive: true });
    return box;
  }

  test("is brought up to date, with its settings and its edit", () => {
    const box = fromRelease();
    const { notices, teams } = sync(box);
    expect(notices).toEqual([]);
    expect(teams.config).toMatchObject({
      setup: ["npm ci"],
      copy: [".env"],
      tests: ["checks/**"],
      protect: ["migrations/**"],
      guard: "always",
      gh: { allow: ["label create"] },
    });
    expect(box.read(agentFile("solo-reviewer"))).toMatch(/model: judge-model.*Our own last line/s);
    expect(sync(box)).toMatchObject(NOTHING);
  });

  test("is removed, with its hook and its schemas", () => {
    const box = fromRelease();
    remove(box);
    expect(Object.keys(filesOf(box))).toEqual([
      DEVCONTAINER,
      CONFIG,
      agentFile("solo-reviewer"),
      "README.md",
    ]);
    expect(box.read(DEVCONTAINER)).toBe('{ "postCreateCommand": "npm ci" }\n');
  });
});

test("a paragraph at the end survives an update of the last line", async () => {
  const box = await installed();
  const file = agentFile("solo-developer");
  const current = box.read(file);
  age(box, file, `${current.trimEnd().split("\n").at(-1)}\n`, "An older last line.\n");
  box.edit(file, (text) => `${text}\nUse tabs.\n`);
  expect((await box.json(["sync"])).notices).toEqual([]);
  expect(box.read(file)).toBe(`${current}\nUse tabs.\n`);
});

test("a last line of the person's that ends like ours is kept", async () => {
  const box = await installed();
  age(box, ".github/.ignore", "agents/solo.agent.md", "agents/old.agent.md");
  box.edit(".github/.ignore", (text) => `${text}schemas/\n`);
  await box.cli(["sync"], { reject: true });
  expect(box.read(".github/.ignore")).toMatch(/solo\.agent.*\nschemas\/\n$/s);
});

test("a role that the person has given a shell gets the guard", async () => {
  const box = await installed();
  const file = agentFile("solo-reviewer");
  expect(box.read(file)).not.toContain("guard_hook");
  box.edit(file, (text) => text.replace("  - search\n", "  - search\n  - execute\n"));
  await box.cli(["sync"], { reject: true });
  expect(box.read(file)).toMatch(/- execute\n.*guard_hook/s);
});

test("remove spares the scripts that an edited agent still calls", async () => {
  const box = await installed();
  box.edit(agentFile("solo-developer"), (text) => `${text}Use tabs.\n`);
  const needed = (await box.json(["remove"])).notices.filter(({ kind }) => kind === "needed");
  expect(needed.map(({ path }) => path.split("/").at(-1))).toEqual(["guard.sh", "guard.ps1"]);
});
