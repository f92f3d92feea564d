import { setImmediate } from "node:timers/promises";
import { ChangeTracker } from "../engine/changes.ts";
import { materialFolder } from "../engine/prompts/material.ts";
import type { Run } from "../engine/run.ts";
import { stopRepetition } from "../engine/turns/repetition.ts";
import { Checkout } from "../git/checkout.ts";
import type { Snapshot } from "../git/snapshot.ts";
import type { Guard } from "../guard/guard.ts";
import { noteLaunch } from "../guard/variables.ts";
import { startAgents } from "../hosts/launch.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { executor } from "../platform/execute.ts";
import { endingOf, type RunEnding, type StoppedRun } from "./finish.ts";
import type { Runtime } from "./runtime.ts";

/** A run that this process has claimed and guarded. */
export type ClaimedRun = Pick<
  Run,
  "journal" | "start" | "settings" | "catalog" | "authorize" | "siblings"
> & {
  guard: Guard;
  /** The files, if they have just been looked at. */
  files?: Snapshot;
};

export function withFiles(claimed: ClaimedRun): ClaimedRun & StoppedRun {
  const { journal, start } = claimed;
  const checkout = new Checkout(start, journal.folder, journal.state.files.byproducts);
  if (claimed.files) checkout.assume(claimed.files);
  return { ...claimed, checkout, changes: new ChangeTracker(journal, checkout) };
}

/** Gives `work` the run with its host started. When this returns, no process of the run is left. */
export async function withHost(
  claimed: ClaimedRun,
  { host, ui }: Runtime,
  work: (run: Run) => Promise<RunEnding>,
): Promise<{ run: StoppedRun; ending: RunEnding }> {
  const run = withFiles(claimed);
  const { journal, start, settings, guard, checkout } = run;
  const ending = await withCleanup((defer) => {
    const forRoles = start.workspace.baseline ? { ...guard, env: checkout.roles.env(guard.env) } : guard;
    noteLaunch(forRoles);
    const setup = {
      ...settings,
      cwd: checkout.root,
      language: start.language,
      servers: start.servers,
      agents: Object.fromEntries(Object.entries(start.agents).map(([name, { file }]) => [name, file])),
      readable: materialFolder(guard),
      stateFolder: journal.folder,
    };
    const agent = stopRepetition(startAgents(host, forRoles, setup, defer));
    return work({ ...run, agent, execute: executor(guard.env), ui, signal: ui.signal });
  }).catch(async (error: unknown) => {
    // Ctrl-C also ends a git that we wait for, and we hear of its failure first.
    await setImmediate();
    checkout.forget();
    return endingOf(ui.signal.aborted ? ui.signal.reason : error);
  });
  return { run, ending };
}
