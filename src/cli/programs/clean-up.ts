// Started by a run's watchdog once the run's own process has died.
import { existsSync, utimesSync } from "node:fs";
import { removeGuard } from "../../guard/guard.ts";
import { GUARD_VARIABLE } from "../../guard/marker.ts";
import { journalPath } from "../../journal/folders.ts";
import { killMarked } from "../../platform/processes.ts";

const [folder, runFolder] = process.argv.slice(2);
if (folder) {
  await killMarked(`${GUARD_VARIABLE}=${folder}`);
  // A resume takes what was written before this moment for the roles', and the rest for the person's.
  if (runFolder && existsSync(journalPath(runFolder)))
    utimesSync(journalPath(runFolder), new Date(), new Date());
  removeGuard(folder);
}
