import { rmSync, symlinkSync } from "node:fs";
import { describe, expect, inject, test } from "vitest";
import { boxWithTeam, examine, REVIEWER, standIn } from "../../support/doctor.ts";
import { CONFIG, MCP } from "../../support/scaffold.ts";

describe("a check fails with its fix, and nothing is launched", () => {
  const oldNode = (box) => {
    const { node } = process.versions;
    Object.defineProperty(process.versions, "node", { value: "20.9.0" });
    box.onDispose(() => Object.defineProperty(process.versions, "node", { value: node }));
  };
  const rival = "---\nname: team-scribe\ndescription: Mine.\n---\n";

  test.each([
    ["node", "is too old", oldNode, "Install Node.js 20.19"],
    ["git", "is too old", (box) => standIn(box, "git", "echo git version 2.9.5"), "Install git 2.32"],
    [
      "copilot",
      "is too old",
      (box) => standIn(box, "copilot", "echo 0.0.400"),
      "npm install -g @github/copilot",
    ],
    ["copilot", "crashes", (box) => standIn(box, "copilot", "exit 1"), "npm install -g @github/copilot"],
    ["pack", "is missing", (box) => rmSync(box.path(CONFIG)), "agent-patterns init"],
    ["pack", "lacks a file", (box) => rmSync(box.path(REVIEWER)), `sync --take ${REVIEWER}`],
    [
      "pack",
      "lets a judge edit",
      (box) => box.edit(REVIEWER, (text) => text.replace("- read", "- edit")),
      "Restore its `tools`",
    ],
    ["mcp", "is broken", (box) => box.write(MCP, "{"), "Fix the JSON"],
    [
      "shadowing",
      "finds a personal agent",
      (box) => box.write("../home/.copilot/agents/x.md", rival),
      "Rename",
    ],
    [
      "hooks",
      "are off",
      (box) => box.write(".github/copilot/settings.json", '{"disableAllHooks":true}'),
      "Remove",
    ],
  ])("%s %s", async (name, _, harm, fix) => {
    const box = boxWithTeam();
    standIn(box, "copilot", "echo 1.0.102");
    harm(box);
    const found = await examine(box);
    expect(found).toMatchObject({ exitCode: 1, ok: false, errors: [name], record: { status: "skipped" } });
    expect(found[name].fix).toContain(fix);
  });

  test("git and Copilot are missing, while a missing gh is a warning", async () => {
    const box = boxWithTeam();
    rmSync(box.path("../bin/gh"));
    symlinkSync(process.execPath, box.path("../bin/node"));
    const found = await examine(box, { env: { PATH: `${box.path("../bin")}:${inject("packed").bin}` } });
    expect(found).toMatchObject({ errors: ["git", "copilot"], warnings: ["sign-in", "gh"] });
    expect(found.sandbox).toMatchObject({
      status: "warning",
      fix: expect.stringContaining("Install bubblewrap"),
    });
  });
});
