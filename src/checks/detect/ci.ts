// Which of a project's checks are run here, and which are not.

import { posix } from "node:path";
import { compact, unique, without } from "../../platform/collections.ts";
import { isFolder, namesIn } from "../../platform/files.ts";
import { venvProgram } from "../../platform/system.ts";
import { normalize } from "../../platform/text.ts";
import { expand, IN_PACKAGES, kindOf, kindOfName, partsOf, type Read, scriptsIn } from "./commands.ts";
import { kindOfGoals } from "./jvm.ts";
import { inFolder, NOT_THE_PRODUCT, type RepoFiles } from "./repo-files.ts";
import { ciChecks, OF_THE_RUNTIME, WORKFLOWS } from "./workflows.ts";

const [MAX_CHECKS, MAX_VARIANTS] = [20, 4];
// With such a flag, uv installs the tool itself.
const STARTS_TOOLS =
  /^(make|(ba)?sh |[\w.]+\/|python\S* -m|(uv|poetry) run)(?!.* --(group|extra|with|only-|all-))/;
const RACES_ALL = /^(?!.* -(short|run|skip|tags)\b).* -race\b/;

/** `tests`, and then the lint, type and build commands of the pull request workflows that can run on this machine. */
export function withCiChecks(tests: readonly string[], files: RepoFiles): string[] {
  const read: Read = (path) => (files.has(path) ? files.text(path) : undefined);
  const names = namesIn(posix.join(files.root, WORKFLOWS));
  const portable = ciChecks(names, read).filter((it) => it.isPortable && isSetUp(it.command, tests, files));
  const calls = portable.flatMap(({ command, kind }) => (kind === "test" ? command : []));
  const others = portable.flatMap(({ command, kind }) => (/lint|build/.test(kind) ? command : []));
  const here = (list: string[]): string[] => list.flatMap((it) => onThisMachine(it, files, read) ?? []);
  const own = tests.map((test) => asInCi(test, calls, files, read));
  const chosen = own.length > 0 ? own : here(calls).slice(0, 1);
  // Each set of features is other code.
  const variants = calls.filter((call) => /^cargo test .*-features\b/.test(partsOf(call).line));
  for (const command of here([...variants.slice(0, MAX_VARIANTS), ...others]))
    if (chosen.length < MAX_CHECKS && !covers(chosen, command, read)) chosen.push(command);
  // The packages of a workspace load each other's builds. Each job of CI makes them again.
  const buildsPackages = (command: string): boolean => {
    const expanded = expand(command, read);
    return kindOf(expanded) === "build" && expanded.programs.some((each) => IN_PACKAGES.test(each));
  };
  return compact([chosen.find(buildsPackages), ...chosen.filter((command) => !buildsPackages(command))]);
}

/** We install the packages of a subfolder only for its tests, or as a workspace's. An example has steps of its own. */
function isSetUp(command: string, tests: readonly string[], files: RepoFiles): boolean {
  const { enter, folder, line } = partsOf(command);
  if (!enter || tests.some((test) => partsOf(test).folder === folder)) return true;
  const isMember = files.has("pnpm-workspace.yaml") || files.text("package.json").includes('"workspaces"');
  const lacks = /^(np[mx]|pnpm|yarn|bun)/.test(line) && !isFolder(`${files.origin}/${folder}/node_modules`);
  return files.hasFolder(folder) && !NOT_THE_PRODUCT.test(folder) && (isMember || !lacks);
}

/** A test command with the race detector and the runtime's settings, where CI's `calls` of it have them. */
function asInCi(test: string, calls: string[], files: RepoFiles, read: Read): string {
  const words = (command: string): string[] => programsOf(command, read).at(-1)?.split(" ") ?? [];
  const [wanted, { folder }] = [words(test), partsOf(test)];
  const same = calls.filter((it) => partsOf(it).folder === folder && without(wanted, words(it)).length === 0);
  // Modules may need each other's jars, and integration tests and linters come after the phase `test`.
  const [build] = calls.map(partsOf).filter((it) => it.folder === folder && /^\S*mvn/.test(it.line));
  if (build && /mvnw? test$/.test(test)) return test.replace(/ test$/, build.line.replace(/^\S+/, ""));
  // A crate whose CI always names features may not work without any.
  if (test === "cargo test" && same.every((call) => /--(all-)?features/.test(call))) return same[0] ?? test;
  const racing = same.find((call) => RACES_ALL.test(words(call).join(" ")) && files.finds("cc"));
  const { variables } = partsOf(racing ?? same.find((call) => !partsOf(call).variables) ?? same[0] ?? "");
  const settings = variables.match(/\w+=('[^']*'|"[^"]*"|\S*) /g)?.filter((it) => OF_THE_RUNTIME.test(it));
  const own = racing ? test.replace("go test", "go test -race") : test;
  return own.replace(/^(.*&& )?/, (start) => start + (settings?.join("") ?? ""));
}

/** The command as it can be run here, if it can. A tool that CI installs for itself may be missing. */
function onThisMachine(command: string, files: RepoFiles, read: Read): string | undefined {
  const { enter, folder, variables, line } = partsOf(command);
  const { programs, names } = expand(command, read);
  const inPackages = names.map((name) => name.replace(/\W/g, ".")).join("|");
  const publishes =
    names.length > 0 && files.mentions(`"(${inPackages})": *"[^"]*(publish|deploy)`, ["*/package.json"]);
  // These run hooks that they fetch, and rewrite files.
  if (publishes || (line.includes("tox") && names.some((name) => usesHooks(name, read)))) return undefined;

  const [first = "", ...started] = [line, ...programs].map((each) => each.split(" ")[0] ?? "");
  const inVenv = (name = ""): string | undefined => (enter ? undefined : files.inVenv(name));
  const [start = "", program] = /^(?:(?:uv|poetry) run (?:--\S+ )*)?(\S+)/.exec(line) ?? [];
  const isManaged = /^(uv|poetry)$/.test(first);
  const own = !(isManaged && files.finds(first)) && inVenv(program);
  const startsTools = STARTS_TOOLS.test(line) && (files.venv || !isManaged);
  const [, plugin] = /^cargo (clippy|fmt|nextest)/.exec(line) ?? [];
  const tools = compact([!own && first, plugin && `cargo-${plugin}`, ...(startsTools ? started : [])]);
  const isThere = (name: string): unknown =>
    files.finds(name) || inVenv(name) || files.isExecutable(posix.join(folder, name));
  const isDeclared = (call: string): boolean =>
    (read(posix.join(folder, "package.json")) ?? "").includes(call.replace(/^tsc\b.*| .*/, ""));
  if (!tools.every(isThere) || (first === "npx" && !programs.every(isDeclared))) return undefined;
  if (own) return variables + own + line.slice(start.length);
  const venv = startsTools && !isManaged && started.some(inVenv) && files.venv;
  return venv ? `PATH="$PWD/${posix.dirname(venvProgram(venv))}:$PATH" ${command}` : command;
}

function usesHooks(environment: string, read: Read): boolean {
  const config = ["tox.ini", "tox.toml", "pyproject.toml", "setup.cfg"].map(read).join("\n");
  const isItsSection = (section: string): unknown =>
    /^\[(testenv:|(tool\.tox\.)?env\.)/.test(section) && section.split("]")[0]?.includes(environment);
  return config.split(/^(?=\[)/m).some((section) => isItsSection(section) && /pre.commit/.test(section));
}

/** What looks like a check, in CI or among the project's scripts, and is run by none of these commands. */
export function checksNotRun(commands: readonly string[], workflows: string[], read: Read): string[] {
  const folders = unique(commands.map((command) => partsOf(command).folder));
  const running = commands.flatMap((command) => expand(command, read).programs);
  const declared = folders.flatMap((folder) => lintersIn(folder, read, running));
  const missing: string[] = [];
  for (const command of [...ciChecks(workflows, read).map((check) => check.command), ...declared])
    if (!covers([...commands, ...missing], command, read)) missing.push(command);
  return missing;
}

/** The scripts, rules and tools with which a project checks its code. `running` are the programs that we run. */
function lintersIn(folder: string, read: Read, running: readonly string[]): string[] {
  const text = (name: string): string => normalize(read(posix.join(folder, name)) ?? "");
  const there = (command: string): string => inFolder(folder, command);
  // A plain `format` mostly rewrites files.
  const isLint = (name: string): boolean =>
    kindOfName(name) === "lint" && !/^(pre|post)(?!ttier)|^(fmt|format)$/.test(name);
  // An application's build is often its only check of types.
  const scripts = Object.entries(scriptsIn(text("package.json"))).flatMap(([name, line]) =>
    isLint(name) || (name === "build" && /\btsc\b|^(next|nest|ng) build/.test(line)) ? name : [],
  );
  const targets = (text("Makefile").match(/^[\w-]+(?=:(?!=))/gm) ?? []).filter(isLint);
  const named = [...scripts.map((name) => `npm run ${name}`), ...targets.map((name) => `make ${name}`)];
  const checksTypes = running.some((program) => /^tox .*(typ|mypy)/.test(program));
  const isRun = (tool: string): boolean =>
    running.some((each) => each.startsWith(tool)) || (checksTypes && tool !== "ruff");
  const tools = text("pyproject.toml").match(/(?<=^\[tool\.)(ruff|mypy|pyright)\b/gm) ?? [];
  const checking = named.map(there).filter((command) => kindOf(expand(command, read)) !== "other");
  return [...checking, ...tools.filter((tool) => !isRun(tool)).map(there)];
}

/** The programs that a command runs, each after its folder, in a form that can be compared. */
function programsOf(command: string, read: Read): string[] {
  return expand(command, read).programs.map((each) => partsOf(command).enter + each.replace(SAME_CHECK, ""));
}

/** Whether these commands already run all that another would, and with its variables. */
function covers(commands: readonly string[], command: string, read: Read): boolean {
  const alike = commands.filter((each) => each.includes(partsOf(command).variables));
  const running = alike.flatMap((each) => programsOf(each, read));
  const phases = running.flatMap((it) => (kindOfGoals(it) === "test" ? it.replace(/ .*/, " test") : []));
  return without(programsOf(command, read), [...running, ...phases]).length === 0;
}

// These change what a runner prints, and not what passes.
const SAME_CHECK =
  / (-*run|-v+|-q|--verbose|--quiet|--ci|--colou?r\S*|-cover\S*|--locked|--workspace|--all|--if-present|--ignore-scripts|--no-build|--verbosity \w+|-o pythonpath=src|tests\/?)(?= |$)/g;
