import type { ModelFault } from "../engine/agent.ts";
import { ModelFailure } from "../engine/agent.ts";
import { type AgentHost, wrappingAgent } from "../hosts/host.ts";
import { UserError } from "../platform/errors.ts";

// These come of how the team works, and would happen again.
const OF_THE_TEAM: ModelFault[] = ["context", "cut-off"];

/** Whether the provider or Copilot failed, which says nothing about a team. */
export function isOutage(error: unknown): boolean {
  if (error instanceof ModelFailure) return !OF_THE_TEAM.includes(error.fault);
  return error instanceof UserError && error.code === "copilot-failed";
}

/** A stopped run keeps an error's words but not its kind, so that is seen on its way out of the host. */
export function reportingOutages(host: AgentHost, onOutage: () => void): AgentHost {
  return wrappingAgent(
    host,
    (agent) => (request, signal) =>
      agent(request, signal).catch((error: unknown) => {
        if (isOutage(error)) onOutage();
        throw error;
      }),
  );
}
