import type { Agent, AgentEvent } from "../engine/agent.ts";
import type { Settings } from "../engine/journal/events.ts";
import { cleanUpOnDeath, type Guard } from "../guard/guard.ts";
import type { Defer } from "../platform/async.ts";
import type { Confinement } from "../platform/confine.ts";
import type { UserError } from "../platform/errors.ts";
import { killMarked, signalMarked } from "../platform/processes.ts";
import type { Language } from "../platform/templates.ts";
import type { McpServers } from "../teams/mcp.ts";
import type { Reach } from "./confinement.ts";

/** In place of a role's agent: the program's own, with every tool. No role's name has this form. */
export const PLAIN_AGENT = "plain Copilot";

/** An agent program, such as Copilot CLI. */
export interface AgentHost {
  /** Throws if it cannot run guarded in this folder. */
  check(cwd: string, setup?: Pick<HostSetup, "toolless">): void;
  /** Throws if the person has asked this program for a sandbox. It is called for a run that ours does not confine. */
  refuseUnconfined?(options: HostOptions): void;
  /** Whether these options let a role use tools without asking. */
  grantsTools(options: HostOptions): boolean;
  /** Why there is no use in advising --yolo, if a policy has turned it off. */
  policyRefusal?(): UserError | undefined;
  start(guard: Guard, setup: HostSetup): { agent: Agent; close(): Promise<void> };
}

/** What the person chose for the agent program itself. `passed` holds the words after `--`. */
export type HostOptions = Pick<Settings, "allowTools" | "model" | "passed"> & { yolo?: boolean };

export interface HostSetup extends HostOptions {
  cwd: string;
  language: Language;
  servers: McpServers;
  /** Agent files' text by name. An edit to the repo cannot change them. */
  agents: Record<string, string>;
  /** A folder outside `cwd` that the roles may read. */
  readable?: string;
  /** What their file tools are kept to. */
  reach?: Reach;
  /** Where their commands run. */
  confinement?: Confinement;
  /** Where the host keeps conversations, so that a later launch can continue them. Else they end with the launch. */
  stateFolder?: string;
  /** The roles get no tool at all, not even the program's own, and nothing of the repo's runs. */
  toolless?: boolean;
}

/** Starts the host unattended. No process that it or its roles start outlives the launch. */
export function startAgents(host: AgentHost, guard: Guard, setup: HostSetup, defer: Defer): Agent {
  cleanUpOnDeath(guard, defer);
  const session = host.start(guard, setup);
  defer(session.close);
  return session.agent;
}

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
      } else if (hasRunTools) await stop([launch, `${CONVERSATION_VARIABLE}=${conversation}`]);
    }
  };
}

async function stop(markers: string[]): Promise<void> {
  if (signalMarked(markers, "SIGTERM") > 0) await killMarked(markers, EXIT_GRACE_MS);
}
