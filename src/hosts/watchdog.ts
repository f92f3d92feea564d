import { spawn } from "node:child_process";
import { journalPath } from "../journal/folders.ts";
import { programPath } from "../package.ts";

/**
 * Has the guarded processes killed the moment that this one dies, however it dies, so that none goes on
 * editing. It is a shell waiting on a pipe, which costs nothing. Returns the function that stops the watchdog.
 */
export function startWatchdog(guardFolder: string, runFolder = guardFolder): () => void {
  if (process.platform === "win32") return () => {};
  const afterUs = [process.execPath, programPath("clean-up"), guardFolder];
  // A resume takes what was written after the journal's time for the person's.
  const script = 'read -r _; touch -c "$0"; exec "$@"';
  const dog = spawn("sh", ["-c", script, journalPath(runFolder), ...afterUs], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void dog.kill("SIGKILL");
}
