import { setImmediate } from "node:timers/promises";
import { assessCopy } from "../engine/evidence.ts";
import { materialFolder } from "../engine/prompts/material.ts";
import type { Run } from "../engine/run.ts";
import { stopRepetition } from "../engine/turns/repetition.ts";
import { noteLaunch } from "../guard/variables.ts";
import { startAgents } from "../hosts/launch.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { executor } from "../platform/execute.ts";
import type { RunEnding } from "./finish.ts";
import { endingOf } from "./finish.ts";
import type { OpenRun } from "./open.ts";
import type { Runtime } from "./runtime.ts";

/** Gives `work` the run with its host started. When this returns, no process of the run is left. */
export function withHost(
  run: OpenRun,
  { host, ui }: Runtime,
  work: (run: Run) => Promise<RunEnding>,
): Promise<RunEnding> {
  const { journal, start, settings, guard, root } = run;
  return withCleanup((defer) => {
    noteLaunch(guard);
    const setup = {
      ...settings,
      cwd: root,
      language: start.language,
      servers: start.servers,
      agents: Object.fromEntries(Object.entries(start.agents).map(([name, { file }]) => [name, file])),
      readable: materialFolder(guard),
      stateFolder: journal.folder,
    };
    const agent = stopRepetition(startAgents(host, guard, setup, defer));
    return work({ ...run, agent, execute: executor(guard.env), assess: assessCopy, ui, signal: ui.signal });
  }).catch(async (error: unknown) => {
    // Ctrl-C also ends a program that we wait for, and we hear of its failure first.
    await setImmediate();
    return endingOf(ui.signal.aborted ? ui.signal.reason : error);
  });
}
