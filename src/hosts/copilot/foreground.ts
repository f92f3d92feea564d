import { constants } from "node:os";
import { execa } from "execa";
import type { Guard } from "../../guard/guard.ts";
import { GUARD_VARIABLE } from "../../guard/marker.ts";
import { killMarked, signalMarked, trackChild } from "../../platform/processes.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const GRACE_MS = 5000;

/** Hands the terminal to a guarded program and returns its exit code, as a shell would. */
export async function runInForeground(
  file: string,
  args: string[],
  cwd: string,
  { env, folder }: Guard,
): Promise<number> {
  // npm's `copilot` is a loader that passes no signal on, so the real program is found by its environment.
  const marker = `${GUARD_VARIABLE}=${folder}`;
  const child = execa(file, args, { cwd, env, extendEnv: false, stdio: "inherit", reject: false });
  trackChild(child, env);
  const forward = (signal: NodeJS.Signals): void => {
    // The terminal has already sent its own signals to the whole foreground group.
    if (process.stdin.isTTY && (signal === "SIGINT" || signal === "SIGQUIT")) return;
    if (signalMarked(marker, signal) === 0) child.kill(signal);
  };
  for (const signal of SIGNALS) process.on(signal, forward);
  try {
    const result = await child;
    if (result.exitCode !== undefined) return result.exitCode;
    if (!result.signal) throw result.cause;
    await killMarked(marker, GRACE_MS);
    return 128 + constants.signals[result.signal];
  } finally {
    for (const signal of SIGNALS) process.off(signal, forward);
  }
}
