import type { AgentFile } from "../agents/agent-file.ts";
import type { Project } from "../config/project.ts";
import type { RunUi } from "../engine/ui.ts";
import { loadTeamFiles } from "../hosts/copilot/preflight.ts";
import { type McpServers, needsVsCodeInput, readMcpServers } from "../mcp/config.ts";
import type { Pattern } from "../patterns/pattern.ts";
import { staleAgents } from "../scaffold/stale.ts";

/** A pattern, with the agent files and the MCP servers that the repo gives it. */
export interface Team {
  project: Project;
  pattern: Pattern;
  agents: AgentFile[];
  servers: McpServers;
}

export function openTeam(project: Project, pattern: Pattern, warn: RunUi["warn"]): Team {
  const stale = staleAgents(project, pattern);
  if (stale.length > 0)
    warn(`These agents are out of date: ${stale.join(", ")}. Run \`agent-patterns sync\`.`);
  const agents = loadTeamFiles(project, pattern);
  return { project, pattern, agents, servers: usableServers(project.repo.root, warn) };
}

function usableServers(root: string, warn: RunUi["warn"]): McpServers {
  const usable = Object.entries(readMcpServers(root)).filter(([name, server]) => {
    if (!needsVsCodeInput(server)) return true;
    warn(
      `The MCP server "${name}" is left out: only VS Code fills in \${input:…}. Use \${VARIABLE} instead.`,
    );
    return false;
  });
  return Object.fromEntries(usable);
}
