import { spawn } from "node:child_process";
import { isWindows } from "./system.ts";

/**
 * Has `command` run the moment that this process dies, however it dies. It is a shell waiting on a pipe, which
 * costs nothing. Returns the function that cancels it.
 */
export function runAfterDeath(command: string[]): () => void {
  // There a later process could not find ours. Node has Windows end its direct children when it dies.
  if (isWindows()) return () => {};
  const dog = spawn("/bin/sh", ["-c", 'read -r _; exec "$@"', "sh", ...command], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  return () => void dog.kill("SIGKILL");
}
