import { spawn } from "node:child_process";
import { programPath } from "../package.ts";

/**
 * Has the guarded processes killed the moment that this one dies, however it dies, so that none goes on
 * editing. It is a shell waiting on a pipe, which costs nothing. Returns the function that stops the watchdog.
 */
export function startWatchdog(guardFolder: string): () => void {
  if (process.platform === "win32") return () => {};
  const afterUs = [process.execPath, programPath("clean-up"), guardFolder];
  const dog = spawn("sh", ["-c", 'read -r _; exec "$@"', "sh", ...afterUs], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void dog.kill("SIGKILL");
}
