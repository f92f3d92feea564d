import { runEngine } from "../engine/engine.ts";
import { executor } from "../engine/execute.ts";
import { materialFolder } from "../engine/prompt.ts";
import type { Run } from "../engine/run.ts";
import type { Guard } from "../guard/guard.ts";
import { noteLaunch } from "../guard/variables.ts";
import type { AgentHost } from "../hosts/host.ts";
import { startAgents } from "../hosts/launch.ts";
import type { StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { endingOf, finish } from "./finish.ts";

/** Starts the host, lets the engine run to its next stop, whatever that is, and records the stop. */
export async function drive(
  run: Omit<Run, "agent" | "execute">,
  host: AgentHost,
  guard: Guard,
): Promise<StoredRun> {
  const { journal, start, settings } = run;
  const ending = await withCleanup((defer) => {
    noteLaunch(guard);
    const setup = {
      ...settings,
      cwd: start.workspace.root,
      language: start.language,
      servers: start.servers,
      agents: Object.fromEntries(Object.entries(start.agents).map(([name, { file }]) => [name, file])),
      readable: materialFolder(journal),
    };
    return runEngine({ ...run, agent: startAgents(host, guard, setup, defer), execute: executor(guard.env) });
  }).catch(endingOf);
  return finish(run, ending);
}
