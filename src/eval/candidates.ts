import { projectFor } from "../config/project.ts";
import { type AgentHost, PLAIN_AGENT, wrappingAgent } from "../hosts/host.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed } from "../patterns/pattern.ts";
import { misuse } from "../platform/errors.ts";
import { mayChange, type Team, teamFor } from "../runs/team.ts";
import type { EvalSetup } from "./setup.ts";

/** Among the names of patterns, this one means Copilot with no team. */
export const PLAIN_COPILOT = "copilot";

/** One of the things compared. */
export interface Candidate {
  name: string;
  team: Team;
}

export function candidateNamed({ repo, ui }: EvalSetup, name: string): Candidate {
  if (name === PLAIN_COPILOT) {
    // As a pattern of one turn, it gets the guard, the budgets, the journal and the token count of any run.
    const catalog = compile([
      { name, description: name, roles: { work: { tools: ["edit", "execute"] } }, steps: { work: null } },
    ]);
    const found = projectFor(repo, "solo");
    const project = { ...found, config: { ...found.config, protect: undefined }, catalog };
    return { name, team: { project, pattern: patternNamed(catalog, name), agents: [], servers: {} } };
  }
  const team = teamFor(repo, name, ui.warn);
  if (mayChange(team)) return { name, team };
  throw misuse(`${name} changes no file, so it cannot resolve a task.`, "Leave it out of --patterns.");
}

/** Gives Copilot's own agent the bare request, in place of a role and its prompt. */
export function withoutTeam(host: AgentHost, request: string): AgentHost {
  // Copilot would run a prompt that starts with a slash as a command.
  const prompt = request.replace(/^\//, "> /");
  return wrappingAgent(host, (agent) => async (asked, signal) => {
    const continuing = asked.continuing && { ...asked.continuing, prompt };
    const turn = await agent({ ...asked, agent: PLAIN_AGENT, prompt, continuing }, signal);
    // It was told of no format, so its words must not be read as a role's reply.
    return { ...turn, text: "Copilot ended its turn." };
  });
}
