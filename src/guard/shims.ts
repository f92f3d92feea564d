import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { BIN, programPath } from "../package.ts";
import { scriptShell } from "../platform/bash.ts";
import { withSlashes } from "../platform/paths.ts";
import { findProgram, writeLauncher } from "../platform/programs.ts";
import { runsScripts } from "../platform/system.ts";
import { layersScript } from "./script.ts";

export interface Shims {
  /** Goes first on PATH. */
  bin: string;
  /** The variables that they need. */
  env: NodeJS.ProcessEnv;
}

/** Writes the guard's programs and git settings into `folder`, for the repo at `cwd`. */
export function writeShims(
  folder: string,
  cwd: string,
  env: NodeJS.ProcessEnv,
  ghAllow: readonly string[],
): Shims {
  writeFileSync(join(folder, "guard.sh"), layersScript());
  const words = [withSlashes(folder), runsScripts() ? "links" : ""];
  const install = ["-c", '. "$1/guard.sh" && guard_install "$@"', "sh", ...words];
  const options = { cwd, env, encoding: "utf8", windowsHide: true } as const;
  const { error, status, stderr } = spawnSync(scriptShell(env), install, options);
  if (status !== 0) throw error ?? new Error(stderr.trim());

  const bin = join(folder, "bin");
  const gh = [programPath("gh"), ...ghAllow.map((entry) => `--allow=${entry}`), findProgram("gh", env) ?? ""];
  return {
    bin,
    env: {
      ...writeLauncher(join(bin, "agent-patterns"), [process.execPath, BIN]),
      ...writeLauncher(join(bin, "gh"), [process.execPath, ...gh]),
      ...(runsScripts() && { GIT_EXEC_PATH: join(folder, "exec") }),
    },
  };
}
