// Which of CI's checks are run here, and which are not.

import { posix } from "node:path";
import { compact, unique } from "../../platform/collections.ts";
import { namesIn } from "../../platform/files.ts";
import { normalize } from "../../platform/text.ts";
import { coveredBy, expand, IN_PACKAGES, kindOf, kindOfName, type Read, scriptsIn } from "./commands.ts";
import { inFolder, type RepoFiles } from "./repo-files.ts";
import { ciChecks, WORKFLOWS } from "./workflows.ts";

const MAX_CHECKS = 12;

/** `tests`, and then the lint, type and build commands of the pull request workflows that can run on this machine. */
export function withCiChecks(tests: readonly string[], files: RepoFiles): string[] {
  const read: Read = (path) => (files.has(path) ? files.text(path) : undefined);
  const names = namesIn(posix.join(files.root, WORKFLOWS));
  const portable = ciChecks(names, read).flatMap(({ command, kind, isPortable }) => {
    const local = isPortable && onThisMachine(command, files, read);
    return local ? { command: local, kind } : [];
  });
  const ownTest = tests.length === 0 ? portable.find(({ kind }) => kind === "test") : undefined;
  // A crate whose CI always names features may not work without any.
  const ofCargo = portable.flatMap(({ command }) => (/^cargo test\b/.test(command) ? command : []));
  const withFeatures = ofCargo.every((command) => /--(all-)?features/.test(command)) ? ofCargo[0] : undefined;
  const chosen = ownTest
    ? [ownTest.command]
    : tests.map((test) => (test === "cargo test" && withFeatures) || test);
  for (const { command, kind } of portable)
    if (kind !== "test" && chosen.length < MAX_CHECKS && !coveredBy(chosen, read)(command))
      chosen.push(command);
  // The packages of a workspace load each other's builds. Each job of CI makes them again.
  const buildsPackages = (command: string): boolean => {
    const expanded = expand(command, read);
    return kindOf(expanded) === "build" && expanded.programs.some((each) => IN_PACKAGES.test(each));
  };
  const build = chosen.find(buildsPackages);
  return compact([build, ...chosen.filter((command) => !buildsPackages(command))]);
}

/** The command as it can be run here, if it can. A tool that CI installs for itself may be missing. */
function onThisMachine(command: string, files: RepoFiles, read: Read): string | undefined {
  const [, enter = "", folder = ".", line = ""] = /^(cd (\S+) && )?(.*)$/.exec(command) ?? [];
  const { programs, names } = expand(command, read);
  const inPackages = names.map((name) => name.replace(/\W/g, ".")).join("|");
  const publishes =
    names.length > 0 && files.mentions(`"(${inPackages})": *"[^"]*(publish|deploy)`, ["*/package.json"]);
  if (publishes || (enter && !files.hasFolder(folder))) return undefined;
  // These run hooks that they fetch, and rewrite files.
  if (line.includes("tox") && names.some((name) => usesHooks(name, read))) return undefined;

  const [, first = ""] = /^(?:\w+=(?:'[^']*'|\S*) )*(\S+)/.exec(line) ?? [];
  const inVenv = files.inVenv(/^(?:(?:uv|poetry) run (?:--\S+ )*)?(\S+)/.exec(line)?.[1] ?? "");
  if (inVenv && !enter && !(/^(uv|poetry)$/.test(first) && files.finds(first)))
    return line.replace(/^((uv|poetry) run (--\S+ )*)?\S+/, inVenv);
  const tools = first === "make" ? [first, ...programs.map((each) => each.split(" ")[0] ?? "")] : [first];
  const [, plugin] = /^cargo (clippy|fmt|nextest)/.exec(line) ?? [];
  const isThere = (tool: string): boolean => files.finds(tool) || files.has(posix.join(folder, tool));
  const isDeclared = (program: string): boolean =>
    first !== "npx" ||
    (read(posix.join(folder, "package.json")) ?? "").includes(program.replace(/^tsc\b.*| .*/, ""));
  if (plugin) tools.push(`cargo-${plugin}`);
  return tools.every(isThere) && programs.every(isDeclared) ? command : undefined;
}

function usesHooks(environment: string, read: Read): boolean {
  const config = ["tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"].map(read).join("\n");
  const isItsSection = (section: string): unknown =>
    /^\[(testenv:|(tool\.tox\.)?env\.)/.test(section) && section.split("]")[0]?.includes(environment);
  return config.split(/^(?=\[)/m).some((section) => isItsSection(section) && /pre.commit/.test(section));
}

/** What looks like a check, in CI or among the project's scripts, and is run by none of these commands. */
export function checksNotRun(commands: readonly string[], workflows: string[], read: Read): string[] {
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
