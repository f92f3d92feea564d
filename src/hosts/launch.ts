// The one recipe for a launch: check the host, install the guard, start the host, and undo it all afterwards.

import type { Agent } from "../engine/agent.ts";
import { notePriorTips } from "../git/prior-commits.ts";
import { type Guard, installGuard } from "../guard/guard.ts";
import { GUARD_VARIABLE } from "../guard/marker.ts";
import { startWatchdog } from "../guard/watchdog.ts";
import type { Defer } from "../platform/cleanup.ts";
import { killMarked } from "../platform/processes.ts";
import type { AgentHost, HostSetup } from "./host.ts";

/** `ghAllow` is the config's `gh.allow`, as it was before any role could edit it. */
export function prepareLaunch(
  host: Pick<AgentHost, "check">,
  cwd: string,
  env: NodeJS.ProcessEnv,
  defer: Defer,
  ghAllow: readonly string[] = [],
): Guard {
  host.check(cwd);
  const guard = installGuard(cwd, env, ghAllow);
  defer(guard.dispose);
  notePriorTips(cwd, guard.folder);
  return guard;
}

/** Starts the host unattended. No process that it or its roles start outlives the launch. */
export function startAgents(host: AgentHost, guard: Guard, setup: HostSetup, defer: Defer): Agent {
  defer(startWatchdog(guard.folder));
  defer(() => killMarked(`${GUARD_VARIABLE}=${guard.folder}`));
  const session = host.start(guard, setup);
  defer(session.close);
  return session.agent;
}
