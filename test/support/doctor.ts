import { join } from "node:path";
import { sandbox } from "./sandbox.ts";
import { agentFile, init } from "./scaffold.ts";

export const REVIEWER = agentFile("code_generation-reviewer");
export const SIGNED_IN = 'echo "gh version 2.80.0"';

/** A box with one team, and a gh that is a stand-in. */
export function boxWithTeam(patterns = ["code_generation"]) {
  const box = sandbox();
  init(box, { patterns });
  box.env.PATH = `${join(box.folder, "bin")}:${box.env.PATH}`;
  standIn(box, "gh", SIGNED_IN);
  return box;
}

export const standIn = (box, name, script) => box.write(`../bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

export async function examine(box, more) {
  const { checks, ...rest } = await box.json(["doctor"], more);
  // A box has no sandbox, which is always a warning.
  const named = (status) =>
    checks.filter((check) => check.status === status && check.name !== "sandbox").map(({ name }) => name);
  const byName = Object.fromEntries(checks.map((check) => [check.name, check]));
  return {
    ...rest,
    ...byName,
    errors: named("error"),
    warnings: named("warning"),
    skipped: named("skipped"),
  };
}
