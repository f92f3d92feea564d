import { posix } from "node:path";
import { unique } from "../../platform/collections.ts";
import { normalize } from "../../platform/text.ts";
import { coveredBy, expand, kindOf, kindOfName, type Read, scriptsIn } from "./commands.ts";
import { inFolder } from "./repo-files.ts";
import { ciChecks } from "./workflows.ts";

/** What looks like a check, in CI or among the project's scripts, and is run by none of these commands. */
export function checksNotRun(
  commands: readonly string[],
  workflows: readonly string[],
  read: Read,
): string[] {
  const folders = unique(commands.map((command) => /^cd ([\w./-]+) && /.exec(command)?.[1] ?? ""));
  const running = commands.flatMap((command) => expand(command, read).programs);
  const declared = folders.flatMap((folder) => lintersIn(folder, read, running));
  const missing: string[] = [];
  for (const command of [...ciChecks(workflows, read).map((check) => check.command), ...declared])
    if (!coveredBy([...commands, ...missing], read)(command)) missing.push(command);
  return missing;
}

/** The scripts, rules and tools with which a project checks its code. `running` are the programs that we run. */
function lintersIn(folder: string, read: Read, running: readonly string[]): string[] {
  const text = (name: string): string => normalize(read(posix.join(folder, name)) ?? "");
  const there = (command: string): string => (folder ? inFolder(folder, command) : command);
  // A plain `format` mostly rewrites files.
  const isLint = (name: string): boolean =>
    kindOfName(name) === "lint" && !/^(pre|post)(?!ttier)|^(fmt|format)$/.test(name);
  const scripts = Object.keys(scriptsIn(text("package.json"))).filter(isLint);
  const targets = (text("Makefile").match(/^[\w-]+(?=:(?!=))/gm) ?? []).filter(isLint);
  const named = [...scripts.map((name) => `npm run ${name}`), ...targets.map((name) => `make ${name}`)];
  const checksTypes = running.some((program) => /^tox .*(typ|mypy)/.test(program));
  const isRun = (tool: string): boolean =>
    running.some((each) => each.startsWith(tool)) || (checksTypes && tool !== "ruff");
  const tools = text("pyproject.toml").match(/(?<=^\[tool\.)(ruff|mypy|pyright)\b/gm) ?? [];
  const checking = named.map(there).filter((command) => kindOf(expand(command, read)) !== "other");
  return [...checking, ...tools.filter((tool) => !isRun(tool)).map(there)];
}
