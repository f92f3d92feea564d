import type { AgentHost } from "../copilot/host.ts";
import type { RunUi } from "../engine/run.ts";

/** All that a run gets from outside. The command gives it once, at the top. */
export interface Runtime {
  /** For all that the run starts. */
  env: NodeJS.ProcessEnv;
  host: AgentHost;
  ui: RunUi;
  /** The repo's commands are trusted without a question. */
  trust?: boolean;
  /** The run is queued, and a process of its own drives it. */
  background?: boolean;
  /** The folder for private copies, if not the usual one. */
  copies?: string;
}
