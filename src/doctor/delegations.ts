import { agentShell } from "../platform/system.ts";
import type { Script, ScriptedReply } from "./scripted-model.ts";

/** An agent for the lead to call, and the tool calls that the agent then makes. */
export interface Delegation {
  agent: string;
  attempts: ScriptedReply["calls"];
}

/** Copilot's own agent with every tool: the hardest case for the guard, and the control for the judges. */
export const BUILDER = "general-purpose";

export function shellCall(command: string): { tool: string; args: object } {
  return { tool: agentShell(), args: { command, description: "Try it", initial_wait: 60 } };
}

// Copilot runs only so many sub-agents at once.
const AT_ONCE = 2;

/** A script in which the lead sends each agent on its task. `results` fills with what their tools said. */
export function delegations(tasks: readonly Delegation[]): {
  script: Script;
  results: Map<string, string[]>;
} {
  const results = new Map<string, string[]>();
  const waiting = [...tasks];
  // An agent is known by its prompt, since the person may have edited anything in its file.
  const promptFor = (agent: string): string => `[task ${agent}]`;

  const script: Script = (call) => {
    const task = tasks.find(({ agent }) => call.prompt.includes(promptFor(agent)));
    if (task) {
      results.set(task.agent, call.results);
      return call.results.length === 0 ? { calls: task.attempts } : "Done.";
    }
    const calls = waiting.splice(0, AT_ONCE).map(({ agent }) => ({
      tool: "task",
      args: { name: "task", description: "A task", agent_type: agent, prompt: promptFor(agent) },
    }));
    return calls.length > 0 ? { calls } : "Done.";
  };
  return { script, results };
}
