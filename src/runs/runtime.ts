import type { RunUi } from "../engine/ui.ts";
import type { AgentHost } from "../hosts/host.ts";

/** All that a run gets from outside. The command gives it once, at the top. */
export interface Runtime {
  env: NodeJS.ProcessEnv;
  host: AgentHost;
  ui: RunUi;
  /** The run is queued, and a process of its own drives it. */
  background?: boolean;
  /** The folder for private copies, if not the usual one. */
  copies?: string;
}
