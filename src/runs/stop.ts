import { setTimeout } from "node:timers/promises";
import type { Repo } from "../git/repo.ts";
import { driverLock, findRun, isInProgress, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { UserError } from "../platform/errors.ts";
import { holderOf } from "../platform/lock.ts";
import { killMarked, signal } from "../platform/processes.ts";
import { requirePerson } from "./replies.ts";

const GRACE_MS = 15_000;

/** Ends a run and its processes, as Ctrl-C at its terminal would. Gives the run as it then is. */
export async function stopRun(repo: Repo, run: StoredRun, env: NodeJS.ProcessEnv): Promise<StoredRun> {
  requirePerson(env);
  if (!isInProgress(run.status)) return run;
  const { folder } = run.journal;
  const began = Date.now();
  const asked = new Set<number>();
  for (let pid = holderOf(driverLock(folder)); pid !== undefined; pid = holderOf(driverLock(folder))) {
    // Once, since a second signal would cut its orderly stop short.
    const name = Date.now() - began > GRACE_MS ? "SIGKILL" : asked.has(pid) ? 0 : "SIGTERM";
    if (!signal(pid, name) && holderOf(driverLock(folder)) === pid) throw notOurs(pid);
    asked.add(pid);
    await setTimeout(50);
  }
  await killMarked(`${RUN_VARIABLE}=${folder}`);
  return findRun(repo, run.start.id, env);
}

function notOurs(pid: number): UserError {
  return new UserError({
    code: "run-busy",
    message: `That run's process, ${pid}, cannot be stopped from here.`,
    hint: "Stop it as the user who started it.",
  });
}
