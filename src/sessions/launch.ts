import { basename, join } from "node:path";
import { leadModel } from "../config/personal.ts";
import type { RunUi } from "../engine/ui.ts";
import { checkCopilotLaunch, copilotCommand } from "../hosts/copilot/command.ts";
import { runInForeground } from "../hosts/copilot/foreground.ts";
import { lastSession } from "../hosts/copilot/last-session.ts";
import { limitHooks, writeSetup } from "../hosts/copilot/limits/hooks.ts";
import { startingLock, transcriptsOf } from "../hosts/copilot/limits/tally.ts";
import type { HostOptions } from "../hosts/host.ts";
import { prepareLaunch } from "../hosts/launch.ts";
import { launchFolder, runFolder } from "../journal/folders.ts";
import type { StoredRun } from "../journal/store.ts";
import { claimRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { SIGNALLED } from "../platform/execute.ts";
import { takeLock } from "../platform/lock.ts";
import type { Team } from "../runs/team.ts";
import { closeSession } from "./hooks.ts";
import { beginSession } from "./session.ts";

export interface Launched {
  exitCode: number;
  /** The folder that its drafts name. */
  launch: string;
  /** The id of its last conversation. */
  conversation?: string;
  run?: StoredRun;
}

/**
 * Hands the terminal to the team's lead, in Copilot's own interface. `finish` gives the terminal to the last
 * checks, once Copilot has exited.
 */
export function openInCopilot(
  team: Team,
  options: HostOptions & { isTrusted: boolean },
  env: NodeJS.ProcessEnv,
  finish: <Value>(work: (ui: RunUi) => Promise<Value>) => Promise<Value>,
): Promise<Launched> {
  const { project, pattern, servers } = team;
  const { repo, config } = project;
  const launch = launchFolder(repo);
  return withCleanup(async (defer) => {
    const host = { check: (cwd: string) => checkCopilotLaunch(cwd, env) };
    const guard = prepareLaunch(host, repo.root, { ...env, [RUN_VARIABLE]: launch }, defer, config.gh.allow);
    const last = lastSession(join(guard.folder, "last-session"));
    const setup = writeSetup(
      join(guard.folder, "limits"),
      runFolder(repo, basename(launch)),
      project,
      pattern,
      options.model,
    );
    const model = leadModel(options, env);
    const hooks = { ...limitHooks(setup), ...last.hooks };
    const { file, args } = copilotCommand(guard, ["--agent", pattern.name], {
      ...options,
      model,
      servers,
      hooks,
    });
    defer(claimRun(setup.run));

    // The snapshot is taken while Copilot starts. Its first call to a role waits for it.
    const release = takeLock(startingLock(setup), 0);
    const running = runInForeground(file, args, repo.root, guard);
    try {
      beginSession(team, setup.run, options.isTrusted, env);
    } catch (error) {
      // Each judge is then told that there is no evidence.
      if (!(error instanceof UserError)) throw error;
    } finally {
      release?.();
    }
    const exitCode = await running;
    const wasEnded = exitCode > SIGNALLED;
    const hasWorked = transcriptsOf(setup).length > 0;
    const run = await (hasWorked && !wasEnded
      ? finish((ui) => closeSession(setup, ui, env))
      : closeSession(setup, undefined, env));
    return { exitCode, launch, conversation: last.id(), run };
  });
}
