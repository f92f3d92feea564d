import { writeFileSync } from "node:fs";
import { basename } from "node:path";
import which from "which";
import { mergeEnv } from "./environment.ts";
import { commandLine } from "./shell.ts";
import { isWindows } from "./system.ts";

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
