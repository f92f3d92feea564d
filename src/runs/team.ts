import { type AgentFile, agentPath, parseAgent } from "../agents/agent-file.ts";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { renderAgents } from "../agents/render.ts";
import { type Project, projectFor } from "../config/project.ts";
import type { RunUi } from "../engine/ui.ts";
import type { Repo } from "../git/repo.ts";
import { loadAgentFile, loadTeamFiles, membersOf } from "../hosts/copilot/preflight.ts";
import { type McpServers, needsVsCodeInput, readMcpServers } from "../mcp/config.ts";
import { leftOutWarning } from "../patterns/broken.ts";
import {
  allSteps,
  canAct,
  hasRunStep,
  type Pattern,
  patternNamed,
  patternsUnder,
  rolesUnder,
  routes,
  type Step,
} from "../patterns/pattern.ts";
import { type Language, template } from "../platform/templates.ts";
import { staleAgents } from "../scaffold/stale.ts";

/** A pattern, with the agent files and the MCP servers that the repo gives it. */
export interface Team {
  project: Project;
  pattern: Pattern;
  agents: AgentFile[];
  servers: McpServers;
}

/** The team for an engine run. The pattern need not be installed, and the repo need not have seen `init`. */
export function teamFor(repo: Repo, name: string, warn: RunUi["warn"], language?: Language): Team {
  const project = projectFor(repo, name, language);
  const pattern = patternNamed(project.catalog, name);
  if (project.installed.has(name)) return openTeam(project, pattern, warn);
  return { project, pattern, agents: mixedAgents(project, pattern), servers: usableServers(repo.root, warn) };
}

/** The team of an installed pattern, from its files. */
export function openTeam(project: Project, pattern: Pattern, warn: RunUi["warn"]): Team {
  if (patternsUnder(project.catalog, pattern).some(routes))
    for (const name of project.broken.keys()) warn(leftOutWarning(name));
  const stale = staleAgents(project, pattern);
  if (stale.length > 0)
    warn(`These agents are out of date: ${stale.join(", ")}. Run \`agent-patterns sync\`.`);
  const agents = loadTeamFiles(project, pattern);
  return { project, pattern, agents, servers: usableServers(project.repo.root, warn) };
}

/** A team that only reads runs neither the config's checks nor its set-up, and so needs no trust in them. */
export function usesChecks({ project: { catalog }, pattern }: Team): boolean {
  const asksForThem = (step: Step): boolean => step.kind === "run" || (step.kind === "ask" && step.verify);
  return patternsUnder(catalog, pattern).some(
    ({ roles, steps }) => roles.some(canAct) || allSteps(steps).some(asksForThem),
  );
}

/** An agent of the pack comes from its file, which the person may have edited. The others are made for this run. */
function mixedAgents(project: Project, pattern: Pattern): AgentFile[] {
  const { repo, catalog, config, installed, hasPack } = project;
  const inPack = new Set(
    [...installed].flatMap((name) => {
      const { roles, finally: last } = patternNamed(catalog, name);
      return [name, last?.agent, ...roles.map(({ agent }) => agent)];
    }),
  );
  // With a pack they are in AGENTS.md.
  const guardrails = hasPack ? "" : `\n${template(`${config.language}/guardrails.md`)}`;
  const members = membersOf(catalog, pattern);
  return renderAgents(project, pattern).flatMap(({ name, data, body }) => {
    const member = members.find(({ agent }) => agent === name);
    if (!member) return [];
    if (inPack.has(name)) return loadAgentFile(repo.root, member);
    return parseAgent(agentPath(name), withFrontmatter({ data, body: body + guardrails }));
  });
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

export function mayChange({ project: { catalog }, pattern }: Team): boolean {
  return rolesUnder(catalog, pattern).some(canAct) || patternsUnder(catalog, pattern).some(hasRunStep);
}
