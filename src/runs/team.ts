import { join } from "node:path";
import { loadAgentFile, loadTeamFiles, teamMembers } from "../copilot/agent-files.ts";
import type { Repo } from "../git/git.ts";
import { orUserError, UserError, type Warn } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { LOCK_FILE } from "../platform/paths.ts";
import { type Language, template } from "../platform/templates.ts";
import { formatList, normalize } from "../platform/text.ts";
import { type AgentFile, agentPath, parseAgent, withFrontmatter } from "../teams/agents/agent-file.ts";
import { agentText, renderAgents } from "../teams/agents/render.ts";
import { fingerprint, parseLock } from "../teams/lock.ts";
import { type McpServers, needsVsCodeInput, readMcpServers } from "../teams/mcp.ts";
import { leftOutWarning } from "../teams/patterns/load.ts";
import { type Pattern, patternNamed } from "../teams/patterns/pattern.ts";
import { type Project, projectFor } from "../teams/project.ts";

/** A pattern, with the agent files and the MCP servers that the repo gives it. */
export type Team = { project: Project; pattern: Pattern; agents: AgentFile[]; servers: McpServers };

/** The team for an engine run. The pattern need not be installed, and the repo need not have seen `init`. */
export function teamFor(repo: Repo, name: string, warn: Warn, language?: Language): Team {
  const project = projectFor(repo, name, language);
  const pattern = patternNamed(project.catalog, name);
  if (project.installed.has(name)) return openTeam(project, pattern, warn);
  return { project, pattern, agents: mixedAgents(project, pattern), servers: usableServers(repo.root, warn) };
}

/** The team of an installed pattern, from its files. */
export function openTeam(project: Project, pattern: Pattern, warn: Warn): Team {
  if (pattern.patterns.some((each) => each.routes))
    for (const name of project.broken.keys()) warn(leftOutWarning(name));
  // What `sync` would refuse is for `sync` and `doctor` to report. The agent files still run.
  const stale = orUserError(() => staleAgents(project, pattern));
  if (!(stale instanceof UserError) && stale.length > 0)
    warn(`These agents are out of date: ${stale.join(", ")}. Run \`agent-patterns sync\`.`);
  const agents = loadTeamFiles(project, pattern);
  return { project, pattern, agents, servers: usableServers(project.repo.root, warn) };
}

/** The team's agents that were generated from another pattern, prompt or config than today's. */
function staleAgents(project: Project, pattern: Pattern): string[] {
  const { pieces } = parseLock(readText(join(project.repo.root, LOCK_FILE)) ?? "");
  return renderAgents(project, pattern)
    .filter(({ role }) => !role || pattern.allRoles.includes(role))
    .filter((agent) => pieces[agentPath(agent.name)] !== fingerprint(agentText(agent, project.repo.root)))
    .map(({ name }) => name);
}

/** An agent of the pack comes from its file, which the person may have edited. The others are made for this run. */
function mixedAgents(project: Project, pattern: Pattern): AgentFile[] {
  const { repo, catalog, config, installed, hasPack } = project;
  const packed = [...catalog.values()].filter(({ name }) => installed.has(name));
  const roles = packed.flatMap((each) => [...each.roles, each.finally]);
  const inPack = new Set([...installed, ...roles.map((role) => role?.agent)]);
  // With a pack they are in AGENTS.md.
  const guardrails = hasPack ? "" : `\n${template(`${config.language}/guardrails.md`)}`;
  const members = teamMembers(pattern);
  return renderAgents(project, pattern).flatMap(({ name, data, body }) => {
    const member = members.find(({ agent }) => agent === name);
    if (!member) return [];
    if (inPack.has(name)) return loadAgentFile(repo.root, member);
    return parseAgent(agentPath(name), withFrontmatter({ data, body: body + guardrails }));
  });
}

function usableServers(root: string, warn: Warn): McpServers {
  const servers = Object.entries(readMcpServers(root));
  for (const [name] of servers.filter(([, server]) => needsVsCodeInput(server)))
    warn(`The MCP server "${name}" is left out: only VS Code fills in \${input:…}. Use \${VARIABLE}.`);
  return Object.fromEntries(servers.filter(([, server]) => !needsVsCodeInput(server)));
}

/** The team of a pack, for one run in another language. An agent that the person has edited keeps their words. */
export function translated(team: Team, language: Language, warn: Warn): Team {
  const { pattern } = team;
  if (language === team.project.config.language) return team;
  const project = { ...team.project, config: { ...team.project.config, language } };
  const bodiesIn = (teams: Team["project"]): Map<string, string> =>
    new Map(renderAgents(teams, pattern).map(({ name, body }) => [name, body]));
  const [before, after] = [bodiesIn(team.project), bodiesIn(project)];

  const edited = team.agents.filter(({ name, body }) => normalize(body).trim() !== before.get(name)?.trim());
  const names = edited.map(({ name }) => name);
  const kept = `These agents are edited or out of date, so --lang leaves them as they are: ${formatList(names)}`;
  if (edited.length > 0) warn(kept);
  const agents = team.agents.map((agent) =>
    edited.includes(agent) ? agent : { ...agent, body: after.get(agent.name) ?? agent.body },
  );
  return { ...team, project, agents };
}
