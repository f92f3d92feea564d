import type { Config } from "../config/schema.ts";
import type { Agent } from "../engine/agent.ts";
import type { AgentHost } from "../hosts/host.ts";
import { prepareLaunch, startAgents } from "../hosts/launch.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { TRIAGER, triagerFile } from "./role.ts";

/** Lends `work` a guarded host that knows the triage role alone. */
export function withTriager<Value>(
  { host, env, cwd, model }: { host: AgentHost; env: NodeJS.ProcessEnv; cwd: string; model?: string },
  { language, triage }: Config,
  work: (agent: Agent) => Promise<Value>,
): Promise<Value> {
  const agents = { [TRIAGER]: triagerFile(language, triage.cap) };
  const setup = {
    cwd,
    language,
    agents,
    model: model ?? triage.model,
    servers: {},
    passed: [],
    toolless: true,
  };
  return withCleanup((defer) => {
    const guard = prepareLaunch({ check: () => host.check(cwd, setup) }, cwd, env, defer);
    return work(startAgents(host, guard, setup, defer));
  });
}
