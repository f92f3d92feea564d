// Small projects with real runners, for trying changes on with `check`.
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "./sandbox.ts";

/** A repo that never saw `init`, with these files committed and pushed. */
export function repoWith(files) {
  const box = sandbox();
  // Version managers keep their tools in the real home.
  for (const [name, folder] of Object.entries({
    RUSTUP_HOME: ".rustup",
    PYENV_ROOT: ".pyenv",
    GOCACHE: ".cache/go-build",
  }))
    box.env[name] = process.env[name] ?? join(homedir(), folder);
  Object.assign(box.env, {
    npm_config_update_notifier: "false",
    CARGO_NET_OFFLINE: "true",
    GOTOOLCHAIN: "local",
  });
  change(box, files);
  box.commit("project");
  box.git("push", "-q");
  return box;
}

/** A text replaces the file, a function edits it, and null deletes it. */
export function change(box, files) {
  for (const [path, edit] of Object.entries(files)) {
    if (edit === null) rmSync(box.path(path));
    else if (typeof edit === "function") box.edit(path, edit);
    else box.write(path, edit);
  }
}

export const append = (more) => (text) => `${text}${more}\n`;
export const prepend = (more) => (text) => `${more}\n${text}`;
export const replace = (from, to) => (text) => {
  expect(text).toContain(from);
  return text.replace(from, to);
};

export async function checked(files, edits, ...flags) {
  const box = repoWith(files);
  change(box, edits);
  return box.json(["check", ...flags]);
}

/** The outcome in one line, with the code and the text of each finding. */
export function findings({ exitCode, proven, blockers, concerns }) {
  const parts = [...blockers, ...concerns].map(
    ({ code, message }) => `[${code}] ${message.split(": ").slice(1).join(": ")}`,
  );
  return [`exit ${exitCode}`, proven ? "proven" : "unproven", ...parts].join(", ");
}

/** Each case is a name, the edits, and what `findings` gives. A fourth part edits the base. */
export function changeTable(project, cases, ...flags) {
  test.each(cases)("%s", async (_, edits, expected, baseEdits = {}) => {
    const box = repoWith(project);
    change(box, baseEdits);
    box.commit("base");
    change(box, edits);
    const outcome = await box.json(["check", ...flags]);
    const detail = JSON.stringify(outcome, null, 1);
    if (typeof expected === "string") expect(findings(outcome), detail).toBe(expected);
    else expect(findings(outcome), detail).toMatch(expected);
  });
}

const HEADER =
  'const { test } = require("node:test");\nconst assert = require("node:assert");\nconst math = require("../src/math.js");\n';

/** `add` is wrong, and the test "adds" says so. */
export const NODE_PROJECT = {
  Makefile: ".PHONY: test\ntest:\n\t@node --test test/*.test.js\n",
  ".gitignore": "node_modules/\n",
  "src/math.js":
    "exports.add = (a, b) => {\n  return a - b;\n};\nexports.double = (a) => {\n  return a * 2;\n};\n",
  "test/add.test.js": `${HEADER}test("adds", () => {\n  assert.equal(math.add(2, 3), 5);\n});\ntest("adds zero", () => {\n  assert.equal(math.add(2, 0), 2);\n});\n`,
  "test/double.test.js": `${HEADER}test("doubles", () => {\n  require("node:fs").appendFileSync(process.env.HOME + "/doubled", "x");\n  assert.equal(math.double(2), 4);\n});\n`,
};
export const nodeTest = (body) => `${HEADER}${body}\n`;
export const FIX_ADD = { "src/math.js": replace("a - b", "a + b") };
