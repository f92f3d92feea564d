import { programPath } from "../package.ts";
import { runAfterDeath } from "../platform/watchdog.ts";

/** Has the guarded processes killed when this one dies, so that none goes on editing. Returns the function that stops it. */
export function startWatchdog(guardFolder: string): () => void {
  return runAfterDeath([process.execPath, programPath("clean-up"), guardFolder]);
}
