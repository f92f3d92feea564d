import type { Agent } from "../engine/agent.ts";
import type { Guard } from "../guard/guard.ts";
import type { McpServers } from "../mcp/config.ts";
import type { UserError } from "../platform/errors.ts";
import type { Language } from "../platform/templates.ts";

/** In place of a role's agent: the program's own, with every tool. No role's name has this form. */
export const PLAIN_AGENT = "plain Copilot";

/** An agent program, such as Copilot CLI. */
export interface AgentHost {
  /** Throws if it cannot run guarded in this folder. */
  check(cwd: string, setup?: Pick<HostSetup, "toolless">): void;
  /** Throws for options that `start` would refuse, so that a run can be refused before it exists. */
  checkOptions?(options: HostOptions): void;
  /** Whether these options let a role use tools without asking. */
  grantsTools(options: HostOptions): boolean;
  /** Why there is no use in advising --yolo, if a policy has turned it off. */
  policyRefusal?(): UserError | undefined;
  start(guard: Guard, setup: HostSetup): HostSession;
}

/** What the person chose for the agent program itself. */
export interface HostOptions {
  yolo?: boolean;
  /** Roles may edit and run commands unasked. Paths outside their folder, and URLs, are still asked about. */
  allowTools?: boolean;
  model?: string;
  /** The words after `--`. */
  passed: string[];
}

export interface HostSetup extends HostOptions {
  cwd: string;
  language: Language;
  servers: McpServers;
  /** Agent files' text by name. An edit to the repo cannot change them. */
  agents: Record<string, string>;
  /** A folder outside `cwd` that the roles may read. */
  readable?: string;
  /** Where the host keeps conversations, so that a later launch can continue them. Else they end with the launch. */
  stateFolder?: string;
  /** The roles get no tool at all, not even the program's own, and nothing of the repo's runs. */
  toolless?: boolean;
}

export interface HostSession {
  agent: Agent;
  close(): Promise<void>;
}

/** The same host, with each turn passing through `wrap`. */
export function wrappingAgent(host: AgentHost, wrap: (agent: Agent) => Agent): AgentHost {
  return {
    ...host,
    start(guard, setup) {
      const { agent, close } = host.start(guard, setup);
      return { close, agent: wrap(agent) };
    },
  };
}
