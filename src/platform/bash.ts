// The one shell for a person's command lines, on every system.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "./errors.ts";
import { findProgram } from "./programs.ts";
import { isWindows } from "./system.ts";

/** The program and arguments that run a command line. Without pipefail, `npm test | tail` would always succeed. */
export function inBash(line: string, env: NodeJS.ProcessEnv): string[] {
  const bash = isWindows() ? gitBash(env) : findProgram("bash", env);
  return bash ? [bash, "-o", "pipefail", "-c", line] : ["/bin/sh", "-c", line];
}

/** A POSIX shell for our own scripts. */
export function scriptShell(env: NodeJS.ProcessEnv): string {
  return isWindows() ? gitBash(env) : "/bin/sh";
}

/** Git for Windows brings bash, but does not put it on PATH. A `bash` that is there leads into WSL. */
function gitBash(env: NodeJS.ProcessEnv): string {
  const { stdout } = spawnSync("git", ["--exec-path"], {
    env: { ...env, GIT_EXEC_PATH: undefined },
    encoding: "utf8",
    windowsHide: true,
  });
  // From <Git>/mingw64/libexec/git-core.
  const bash = stdout && join(stdout.trim(), "../../../bin/bash.exe");
  if (bash && existsSync(bash)) return bash;
  throw new UserError({
    code: "no-bash",
    message: "The git on PATH comes without Git Bash, in which checks and the guard's scripts run.",
    hint: "Install Git for Windows from https://git-scm.com, and put it first on PATH. MinGit is not enough.",
  });
}
