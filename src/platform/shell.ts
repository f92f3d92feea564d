// Shells, the programs on PATH, and quoting for both.

import { spawnSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import which from "which";
import { UserError } from "./errors.ts";
import { isWindows, mergeEnv } from "./system.ts";

/** One word for a POSIX shell, whatever it holds. */
export function quote(word: string): string {
  return /^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

/** A command as a person would type it. A string is a shell line already. */
export function commandLine(command: string | readonly string[]): string {
  return typeof command === "string" ? command : command.map(quote).join(" ");
}

/** One string for PowerShell, which also takes curly quotes for straight ones. */
export function quoteForPowerShell(text: string): string {
  return `'${text.replace(/['\u2018-\u201b]/g, "$&$&")}'`;
}

/** Whether the words hold a long flag that takes a value, in either spelling. */
export function hasFlag(words: readonly string[], flag: string): boolean {
  return words.some((word) => word === flag || word.startsWith(`${flag}=`));
}

/** The program and arguments that run a command line. Without pipefail, `npm test | tail` would always succeed. */
export function inBash(line: string, env: NodeJS.ProcessEnv): string[] {
  const bash = isWindows() ? gitBash(env) : findProgram("bash", env);
  if (!bash) throw new UserError("no-bash", "Checks run in bash, which is not on PATH.", "Install bash.");
  return [bash, "-o", "pipefail", "-c", line];
}

/** A POSIX shell for our own scripts. */
export function scriptShell(env: NodeJS.ProcessEnv): string {
  return isWindows() ? gitBash(env) : "/bin/sh";
}

/** Git for Windows brings bash, but does not put it on PATH. A `bash` that is there leads into WSL. */
function gitBash(env: NodeJS.ProcessEnv): string {
  const options = { env: { ...env, GIT_EXEC_PATH: undefined }, encoding: "utf8", windowsHide: true } as const;
  const { stdout } = spawnSync("git", ["--exec-path"], options);
  // From <Git>/mingw64/libexec/git-core.
  const bash = stdout && join(stdout.trim(), "../../../bin/bash.exe");
  if (bash && existsSync(bash)) return bash;
  const fault = "The git on PATH comes without Git Bash, in which checks and the guard's scripts run.";
  const hint = "Install Git for Windows (not MinGit) from https://git-scm.com, and put it first on PATH.";
  throw new UserError("no-bash", fault, hint);
}

/** The path of a program, by its name on this environment's PATH or by a path of its own. */
export function findProgram(name: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const { PATH: path, PATHEXT: pathExt } = mergeEnv(env);
  return which.sync(name, { path, pathExt, nothrow: true }) ?? undefined;
}

/** Writes a program at `path` that runs `command` with its own arguments. Returns the variables that it needs. */
export function writeLauncher(path: string, command: string[]): NodeJS.ProcessEnv {
  writeFileSync(path, `#!/bin/sh\nexec ${commandLine(command)} "$@"\n`, { mode: 0o700 });
  if (!isWindows()) return {};
  // cmd.exe reads a file in the console's code page, which would garble a path that is not ASCII.
  const variable = `AGENT_PATTERNS_START_${basename(path).replace(/\W/g, "_").toUpperCase()}`;
  writeFileSync(`${path}.cmd`, `@%${variable}% %*\r\n`);
  return { [variable]: command.map((word) => `"${word}"`).join(" ") };
}
