// Started by a run's watchdog once the run's own process has died.
import { removeGuard } from "../../guard/guard.ts";
import { GUARD_VARIABLE } from "../../guard/marker.ts";
import { killMarked } from "../../platform/processes.ts";

const [folder] = process.argv.slice(2);
if (folder) {
  await killMarked(`${GUARD_VARIABLE}=${folder}`);
  removeGuard(folder);
}
