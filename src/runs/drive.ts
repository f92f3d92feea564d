import { setImmediate } from "node:timers/promises";
import { ChangeTracker } from "../engine/changes.ts";
import { runEngine } from "../engine/engine.ts";
import { executor } from "../engine/execute.ts";
import { materialFolder } from "../engine/material.ts";
import type { Run } from "../engine/run.ts";
import { Checkout } from "../git/checkout.ts";
import type { Guard } from "../guard/guard.ts";
import { noteLaunch } from "../guard/variables.ts";
import { startAgents } from "../hosts/launch.ts";
import type { StoredRun } from "../journal/store.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { endingOf, finish } from "./finish.ts";
import type { Runtime } from "./runtime.ts";

/** Starts the host, lets the engine run to its next stop, whatever that is, and records the stop. */
export async function drive(
  claimed: Pick<Run, "journal" | "start" | "settings" | "catalog" | "authorize"> & { guard: Guard },
  { host, ui }: Runtime,
): Promise<StoredRun> {
  const { journal, start, settings, guard } = claimed;
  const checkout = new Checkout(start, journal.folder, journal.state.files.byproducts);
  const run = { ...claimed, checkout, changes: new ChangeTracker(journal, checkout), ui, signal: ui.signal };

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
    };
    return runEngine({
      ...run,
      agent: startAgents(host, forRoles, setup, defer),
      execute: executor(guard.env),
    });
  }).catch(async (error: unknown) => {
    // Ctrl-C also ends a git that we wait for, and we hear of its failure first.
    await setImmediate();
    checkout.forget();
    return endingOf(ui.signal.aborted ? ui.signal.reason : error);
  });
  return finish(run, ending);
}
