// Every shell script that we ship, as it is written for a user.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { SHIMS } from "../../../src/checks/runners/shims.ts";
import { layersView } from "../../../src/guard/guard.ts";
import { guardHook, hookScript, leadScript } from "../../../src/guard/hooks.ts";
import { fill, template } from "../../../src/platform/templates.ts";
import { bash3Faults } from "../../support/bash-3.ts";
import { sandbox } from "../../support/sandbox.ts";
import { optionalTool } from "../../support/tools.ts";

const FOR_SH = [
  ["the launch's guard.sh", fill("guard/layers.sh", layersView())],
  ["the committed guard.sh", hookScript(["label create"])],
  ["lead.sh", leadScript("en", ["solo-developer", "explore"], ["solo-reviewer"])],
  ...[true, false].map((isNode) => [
    `a test runner's shim (node: ${isNode})`,
    fill("runners/shim.sh", {
      name: "go",
      when: SHIMS.cargo.when,
      real: "go",
      preload: "x",
      path: "/bin",
      node: "node",
      wrapper: "w.js",
      isNode,
    }),
  ]),
];
const FOR_BASH = [
  ["the committed hook", guardHook().bash],
  ["setup.sh", template("devcontainer/setup.sh")],
];

test.each([...FOR_SH, ...FOR_BASH])("%s has nothing that bash 3.2 cannot read", (_, script) => {
  expect(bash3Faults(script)).toEqual([]);
});

test("that check finds what broke the released guard.sh on macOS", () => {
  const released = readFileSync("test/fixtures/pack-0.2/.github/agent-patterns/guard.sh", "utf8");
  expect(bash3Faults(released)).toEqual([expect.stringContaining("case $_line in")]);
});

// On macOS /bin/sh is the real bash 3.2.
const SHELLS = ["/bin/sh", optionalTool("dash")].filter(Boolean);

test.each(SHELLS)("%s reads the guard, and applies its rule for gh's aliases", async (shell) => {
  const box = sandbox();
  box.write("guard.sh", hookScript([]));
  const gh =
    '#!/bin/sh\nif [ "$1" = alias ]; then printf "mine: pr list\\nland: pr merge\\n"; else echo ran; fi\n';
  box.write("gh", gh, 0o755);
  const call = (alias) => box.spawn(shell, ["-c", `. ./guard.sh; _gh=./gh; guard_gh ${alias}`]);
  expect(await call("mine")).toMatchObject({ exitCode: 0, all: "ran" });
  expect(await call("land")).toMatchObject({ exitCode: 1, stdout: "" });
});

const shellcheck = optionalTool("shellcheck");
const DELIBERATE = [
  "SC1003", // A backslash in single quotes.
  "SC1090", // A file that is named at run time.
  "SC2016", // Code for another shell, in single quotes.
  "SC2088", // Git, not the shell, expands the ~ of a remote.
  "SC2154", // Each program of the guard sets its paths before it reads the script.
];

test
  .skipIf(!shellcheck)
  .each([...FOR_SH.map((each) => [...each, "sh"]), ...FOR_BASH.map((each) => [...each, "bash"])])(
  "%s passes shellcheck",
  async (_, input, shell) => {
    const args = [`--shell=${shell}`, `--exclude=${DELIBERATE}`, "-"];
    expect(await sandbox().spawn(shellcheck, args, { input })).toMatchObject({ exitCode: 0, all: "" });
  },
);
