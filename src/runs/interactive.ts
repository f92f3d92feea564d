import { join } from "node:path";
import { checkCopilotLaunch, copilotCommand } from "../hosts/copilot/command.ts";
import { runInForeground } from "../hosts/copilot/foreground.ts";
import { lastSession } from "../hosts/copilot/last-session.ts";
import { limitHooks } from "../hosts/copilot/limits/hooks.ts";
import type { HostOptions } from "../hosts/host.ts";
import { prepareLaunch } from "../hosts/launch.ts";
import { launchFolder } from "../journal/folders.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { withCleanup } from "../platform/cleanup.ts";
import type { Team } from "./team.ts";

/** Hands the terminal to the team's lead, in Copilot's own UI. `launch` is the folder that its drafts name. */
export function openInCopilot(
  { project, pattern, servers }: Team,
  options: HostOptions,
  env: NodeJS.ProcessEnv,
): Promise<{ exitCode: number; launch: string; session?: string }> {
  const { root } = project.repo;
  const launch = launchFolder(project.repo);
  return withCleanup(async (defer) => {
    const host = { check: (cwd: string) => checkCopilotLaunch(cwd, env) };
    const guard = prepareLaunch(
      host,
      root,
      { ...env, [RUN_VARIABLE]: launch },
      defer,
      project.config.gh.allow,
    );
    const session = lastSession(join(guard.folder, "last-session"));
    const hooks = { ...limitHooks(guard, project, pattern), ...session.hooks };
    const { file, args } = copilotCommand(guard, ["--agent", pattern.name], { ...options, servers, hooks });
    const exitCode = await runInForeground(file, args, root, guard);
    return { exitCode, launch, session: session.id() };
  });
}
