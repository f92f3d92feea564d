// What a command line comes to, through package scripts, make rules and launchers, and what kind of check that is.

import { posix } from "node:path";
import { parse } from "jsonc-parser";
import picomatch from "picomatch";
import * as z from "zod";
import { orUndefined } from "../../platform/errors.ts";
import { joinParts, normalize } from "../../platform/text.ts";
import { FIXES, isLinter } from "../runners/linters.ts";
import { kindOfGoals } from "./jvm.ts";

/** Gives a file by its path from the root. */
export type Read = (path: string) => string | undefined;

export type Kind = "test" | "lint" | "build" | "publish" | "other";

const scriptsSchema = z.record(z.string(), z.string()).catch({});
export const manifestSchema = z.looseObject({ scripts: scriptsSchema }).catch({ scripts: {} });

export function scriptsIn(text = ""): Record<string, string> {
  return manifestSchema.parse(parse(normalize(text))).scripts;
}

const LAUNCHER =
  /^(\w+=("[^"]*"|'[^']*'|\S*) |cross-env |npx (--?[\w-]+ )*|bunx |uvx (--(with|from|python) \S+ )*|(npm|pnpm|yarn) exec (-- )?|(poetry|pdm|hatch) run |uv run (--(group|extra|with|python|only-group) (\$\{\{.*?\}\}|\S+) |--\S+ )*|\S*python[\d.]* -m |coverage run (-[\w=.-]+ )*?-m |\S*(venv|node_modules)\/\.?bin\/)+/;
const COMMAND_START = /^(cd ('[^']+'|\S+) && )?((?:\w+=(?:'[^']*'|"[^"]*"|\S*) )*)/;
const SCRIPT_CALL =
  /^(npm|pnpm|yarn|bun|node --run)(?: -[\w.=-]+)*( run(?:-script)?)?(?: -[\w.=-]+)* (\S+)(?: --(?= ))?(.*)$/;
export const IN_PACKAGES =
  /^(turbo|nx|lerna) |^yarn workspaces? |^npm .* (--workspaces?|-ws?)\b|^(pnpm|bun)( run| -\S+)* (-r|--recursive|--filter|-F)\b/;
const SCRIPT_RUNNER = /^(run-[sp]|npm-run-all2?|concurrently) /;

const TEST_RUNNER =
  /(^|\s|\/)(vitest|jest|_?mocha|ava|uvu|tape?|jasmine|borp|karma|playwright|cypress|pytest|unittest|ctest|nox|gotestsum)(?<! (install|add|i) .*)(\.js)?(\s(?!install)|$)|^node .*--test\b|^(go|cargo|bun|deno|dotnet|django|\S*manage\.py|python\S* \S*manage\.py) (\S+ )?test\b|^cargo nextest/;
const BUILDER = /^(go build|cargo (build|doc)|tsc|cmake --build)\b/;
const IDLE = /^(echo|printf|cd|true|set|export|rm|rimraf|mkdir)\b|^(cargo )?[\w-]+ --version$/;
const PUBLISHES =
  /(?<!\w)(publish|deploy|upload|push\b|semantic-release|gh-pages|goreleaser|release-it)|(?<!-c|config\w*)[\s/]release(\.\w+)?(\s|$)|^(vercel|netlify|surge|aws|gsutil|az|rsync|scp|ssh|curl|docker|kubectl|helm|terraform) /i;

const NAMES: [Kind, RegExp][] = [
  ["publish", /publish|deploy|release/],
  ["lint", /(^|[:_-])((es)?lint|types?|typing|type-?check|tsc|mypy|format|fmt|prettier|style|vet)([:_-]|$)/],
  ["build", /^(build|compile)([:_-](?!docs|site|website)|$)/],
  ["test", /(^|[:_-])((doc)?tests?|e2e|coverage|spec)([:_-]|$)/],
];

// A script that calls itself with more arguments would never end.
const MAX_SCRIPTS = 200;

export interface Expanded {
  /** The programs that run in the end, each with its arguments. */
  programs: string[];
  /** The scripts, rules and tasks on the way there, outermost first. */
  names: string[];
}

function splitCommands(line: string): string[] {
  const commands = line.replaceAll("\\\n", " ").match(/("[^"]*"|'[^']*'|[^;&|\n]|(?<=>)&)+/g) ?? [];
  return commands.map((command) => command.trim().replace(/\s+/g, " ")).filter(Boolean);
}

/** `cd web && A=1 npm test`, taken apart. Put together again, `enter`, `variables` and `line` are the command. */
export function partsOf(command: string): Record<"enter" | "folder" | "variables" | "line", string> {
  const [start = "", enter = "", folder = "", variables = ""] = COMMAND_START.exec(command) ?? [];
  return { enter, folder: folder.replace(/["']/g, ""), variables, line: command.slice(start.length) };
}

export function expand(
  line: string,
  read: Read,
  found: Expanded = { programs: [], names: [] },
  seen = new Set<string>(),
): Expanded {
  const here: Read = (path) => read(posix.join(partsOf(line).folder, path));
  const follow = (name: string, body: string | undefined): void => {
    if (body === undefined || seen.size > MAX_SCRIPTS || seen.has(`${name} ${body}`)) return;
    seen.add(`${name} ${body}`);
    found.names.push(name);
    expand(body, here, found, seen);
  };
  for (const command of splitCommands(line).map((each) => each.replace(LAUNCHER, ""))) {
    const [, manager, run, name = "", args = ""] = SCRIPT_CALL.exec(command) ?? [];
    const [program, ...words] = command.split(" ").map((word) => word.replace(/^["']|["']$/g, ""));
    const operands = words.filter((word) => !word.startsWith("-"));
    const scripts = manager || SCRIPT_RUNNER.test(command) ? scriptsIn(here("package.json")) : {};
    const isBuiltIn = manager === "bun" && !run && /^(test|build)$/.test(name);
    const isInPackages = IN_PACKAGES.test(command);
    const ownScript = isBuiltIn || isInPackages ? [] : [name];
    const asked = SCRIPT_RUNNER.test(command) ? operands : ownScript;
    const called = asked.flatMap((pattern) => Object.keys(scripts).filter(scriptMatcher(pattern)));
    const rules = program === "make" ? operands.map((target) => [target, recipe(here, target)] as const) : [];
    for (const script of called)
      follow(script, joinParts([scripts[`pre${script}`], scripts[script] + args, scripts[`post${script}`]]));
    for (const [target, body] of rules) follow(target, body);
    if (called.length > 0 || rules.some(([, body]) => body !== undefined)) continue;
    // These three also start a program by its name.
    const isProgram = manager && manager !== "npm" && !isBuiltIn && !isInPackages;
    if (isProgram) expand(name + args, here, found, seen);
    else if (!IDLE.test(command)) found.programs.push(...(lintersOf(command, here) ?? [command]));
    if (isInPackages) found.names.push(...operands.filter(kindOfName));
    if (program === "tox") found.names.push(...(/ -e ?(\S+)/.exec(command)?.[1]?.split(",") ?? ["test"]));
  }
  return found;
}

/** What a shell script starts, if it does nothing but lint. Any other may install or publish, whatever its name. */
function lintersOf(command: string, read: Read): string[] | undefined {
  const [, path] = /^(?:(?:ba)?sh )?((?:\.\/)?\w[\w/.-]*(?:\.sh|\/\w+))$/.exec(command) ?? [];
  const lines = splitCommands(normalize((path && read(path)) ?? "").replace(/^\s*#.*/gm, ""));
  const programs = lines.map((line) => line.replace(LAUNCHER, "")).filter((line) => !IDLE.test(line));
  return programs.length > 0 && programs.every(isLinter) ? programs : undefined;
}

/** A name, a glob as npm-run-all takes it, or pnpm's `/regex/`. */
function scriptMatcher(given: string): (name: string) => boolean {
  const pattern = given.replace(/^["']|["']$/g, "").replace(/^p?npm:/, "");
  const regex = /^\/.+\/$/.test(pattern) && orUndefined(() => new RegExp(pattern.slice(1, -1)));
  if (regex) return (name) => regex.test(name);
  return (name) =>
    name === pattern.replace(/^t$/, "test") || (/\*/.test(pattern) && picomatch.isMatch(name, pattern));
}

/** The rules that a target needs, and then its own lines. Variables that hold plain text are filled in. */
function recipe(read: Read, target: string): string | undefined {
  const text = normalize(read("Makefile") ?? "").replaceAll("\\\n", " ");
  const variables = [...text.matchAll(/^(\w+) *[:?]?= *(.*)/gm)];
  const values = new Map(variables.map(([, name, value]) => [name, value]));
  const rules = [...text.matchAll(/^([\w./ -]+):(?!=)([^#\n]*).*((?:\n\t.*)*)/gm)];
  const rule = rules.find(([, names = ""]) => names.split(" ").includes(target));
  const needs = rule?.[2]?.match(/\S+/g)?.map((name) => `make ${name}\n`) ?? [];
  const filled = (whole: string, name: string): string =>
    name === "MAKE" ? "make" : (values.get(name) ?? whole);
  return rule && needs.join("") + rule[3]?.replace(/\n\t[@+-]*/g, "\n").replace(/\$[({](\w+)[)}]/g, filled);
}

export function kindOfName(name: string): Kind | undefined {
  if (/fix|watch|staged|dev|gen/.test(name)) return undefined;
  return NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** A program that we know decides. Where there is none, as with a script of the project's own, the name does. */
export function kindOf({ programs, names }: Expanded): Kind {
  const named = names.flatMap((name) => kindOfName(name) ?? []);
  if (named.includes("publish") || programs.some((each) => PUBLISHES.test(each))) return "publish";
  if (programs.some((it) => TEST_RUNNER.test(it) || kindOfGoals(it) === "test")) return "test";
  // A linter still fails on what it cannot fix.
  const mayFix = named[0] === "build" || names[0] === "lint";
  if (programs.length === 0 || (!mayFix && programs.some((each) => FIXES.test(each)))) return "other";
  if (programs.every(isLinter) || (names[0] === "check" && programs.some(isLinter))) return "lint";
  if (programs.every((it) => isLinter(it) || BUILDER.test(it) || kindOfGoals(it))) return "build";
  return named[0] ?? "other";
}

/** The checks that run no test, and that no later check can need. They matter on the base only to explain a failure. */
export function staticChecks(commands: readonly string[], read: Read): string[] {
  const expanded = commands.map((command) => expand(command, read));
  const lastTest = expanded.map(kindOf).findLastIndex((kind) => kind !== "lint" && kind !== "build");
  // Before a test, a name is not enough: the test may need what the command writes.
  const onlyLints = ({ programs }: Expanded): boolean => programs.length > 0 && programs.every(isLinter);
  const isStatic = expanded.map((each, at) => at > lastTest || onlyLints(each));
  return lastTest < 0 ? [] : commands.filter((_, at) => isStatic[at]);
}
