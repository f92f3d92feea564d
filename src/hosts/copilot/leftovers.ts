import type { Agent, AgentEvent } from "../../engine/agent.ts";
import { killMarked, signalMarked } from "../../platform/processes.ts";

/** Copilot sets it for all that a conversation starts. */
export const CONVERSATION_VARIABLE = "COPILOT_AGENT_SESSION_ID";
const EXIT_GRACE_MS = 1000;

/**
 * Stops what a turn has left running, so that nothing changes files once the turn is over.
 * `launch` is a `NAME=value` that only this Copilot's processes have.
 */
export function stopLeftovers(agent: Agent, launch: string): Agent {
  let open = 0;
  let owesSweep = false;
  let sweep: Promise<void> | undefined;

  return async (request, signal) => {
    let conversation: string | undefined;
    let hasRunTools = false;
    const observe = (event: AgentEvent): void => {
      if (event.type === "opened") conversation = event.conversation;
      if (event.type === "tool-started" && event.action && !event.paths) hasRunTools = true;
      request.observe(event);
    };

    open++;
    try {
      await sweep;
      return await agent({ ...request, observe }, signal);
    } finally {
      open--;
      owesSweep ||= hasRunTools;
      if (open === 0 && owesSweep) {
        // A sub-agent's commands carry an id that we are never told, so they wait until no turn is open.
        owesSweep = false;
        sweep = stop([launch, `${CONVERSATION_VARIABLE}=`]);
        await sweep;
      } else if (hasRunTools) {
        await stop([launch, `${CONVERSATION_VARIABLE}=${conversation}`]);
      }
    }
  };
}

async function stop(markers: string[]): Promise<void> {
  if (signalMarked(markers, "SIGTERM") > 0) await killMarked(markers, EXIT_GRACE_MS);
}
