import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mapValues } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { hash } from "../platform/text.ts";
import type { Guard } from "./guard.ts";

/** Set in every guarded process. It holds the guard's folder, which also identifies the launch. */
export const GUARD_VARIABLE = "AGENT_PATTERNS_GUARD";

/** Set for a confined role. It holds the socket through which the run is reached. */
export const RELAY_VARIABLE = "AGENT_PATTERNS_RELAY";

export function isGuarded(): boolean {
  return Boolean(process.env[GUARD_VARIABLE]);
}

/** An agent must not speak or decide for the person. */
export function requirePerson(message = "That is for a person, and cannot be done under the guard."): void {
  const hint = "Do not retry. Say what you need, and a person will do it in their own terminal.";
  if (isGuarded()) throw new UserError("guarded", message, hint);
}

// The engine may have to run a role's `once` again, and without `TARGET=staging` that would be another
// action. So the journal keeps what the role set, and only that: the rest comes from the next launch.

const FILE = "environment.json";
const OF_THE_LAUNCH =
  /^(_|PWD|OLDPWD|SHLVL|(GH|GITHUB)_TOKEN|(COPILOT|GIT_CONFIG|BASH_FUNC|AGENT_PATTERNS)_.*)$/;
// Each launch has another folder, and a role's PATH holds it.
const GUARD_FOLDER = `\${${GUARD_VARIABLE}}`;

/** Leaves digests of the launch's environment in the guard's folder. */
export function noteLaunch({ folder, env }: Guard): void {
  writeFileSync(join(folder, FILE), JSON.stringify(Object.entries(env).map(hash)));
}

/** The variables that a role has set. */
export function ownVariables(env: NodeJS.ProcessEnv): Record<string, string> | undefined {
  const folder = env[GUARD_VARIABLE];
  const noted = folder && readText(join(folder, FILE));
  if (!noted) return undefined;
  const own = Object.entries(env).filter((it) => !OF_THE_LAUNCH.test(it[0]) && !noted.includes(hash(it)));
  return Object.fromEntries(own.map(([name, value = ""]) => [name, value.replaceAll(folder, GUARD_FOLDER)]));
}

export function forLaunch(variables: NodeJS.ProcessEnv, env: NodeJS.ProcessEnv): Record<string, string> {
  const folder = env[GUARD_VARIABLE] ?? "";
  return mapValues(variables, (value = "") => value.replaceAll(GUARD_FOLDER, () => folder));
}
