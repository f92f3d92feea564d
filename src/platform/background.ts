import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";

/** Starts a program that outlives this process and its terminal. Its output is added to `log`. Gives its id. */
export async function startInBackground(
  [file = "", ...args]: string[],
  { cwd, env, log }: { cwd: string; env: NodeJS.ProcessEnv; log: string },
): Promise<number> {
  const output = openSync(log, "a", 0o600);
  try {
    const child = spawn(file, args, {
      cwd,
      env,
      detached: true,
      windowsHide: true,
      stdio: ["ignore", output, output],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    child.unref();
    return child.pid;
  } finally {
    closeSync(output);
  }
}
