import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { git } from "../git/git.ts";
import { programPath } from "../package.ts";
import { commandLine } from "../platform/shell.ts";
import { fill } from "../platform/templates.ts";
import { layersScript } from "./script.ts";

export interface Shims {
  /** Goes first on PATH. */
  bin: string;
  /** For GIT_EXEC_PATH. Absent on Windows, where making links takes a privilege. */
  execPath?: string;
}

/** Writes the guard's programs and git settings into `folder`, for the repo at `cwd`. */
export function writeShims(
  folder: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
  ghAllow: readonly string[],
): Shims {
  const isWindows = process.platform === "win32";
  writeFileSync(join(folder, "guard.sh"), layersScript());
  // Git for Windows brings a shell, but does not put it on PATH.
  const shell = isWindows ? join(git(cwd, ["--exec-path"]), "../../../bin/sh.exe") : "/bin/sh";
  const words = isWindows ? [folder.replaceAll("\\", "/"), ""] : [folder, "links"];
  const install = ["-c", '. "$1/guard.sh" && guard_install "$@"', "sh", ...words];
  const { error, status, stderr } = spawnSync(shell, install, { cwd, env, encoding: "utf8" });
  if (status !== 0) throw error ?? new Error(stderr.trim());

  const bin = join(folder, "bin");
  const gh = which.sync("gh", { path: env.PATH, nothrow: true }) ?? "";
  writeProgram(join(bin, "agent-patterns"), [programPath("bin")]);
  writeProgram(join(bin, "gh"), [programPath("gh"), ...ghAllow.map((entry) => `--allow=${entry}`), gh]);
  return isWindows ? { bin } : { bin, execPath: join(folder, "exec") };
}

function writeProgram(path: string, args: string[]): void {
  const words = [process.execPath, ...args];
  writeFileSync(path, fill("guard/program.sh", { command: commandLine(words) }), { mode: 0o700 });
  if (process.platform !== "win32") return;
  const command = words.map((word) => `"${word}"`).join(" ");
  writeFileSync(`${path}.cmd`, fill("guard/program.cmd", { command }));
}
