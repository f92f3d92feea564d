import { join } from "node:path";
import { type AgentFile, agentPath, parseAgent } from "../agents/agent-file.ts";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { renderAgents } from "../agents/render.ts";
import { type Project, projectFor } from "../config/project.ts";
import type { RunUi } from "../engine/ui.ts";
import { detectChecks } from "../evidence/detect/detect.ts";
import type { Repo } from "../git/repo.ts";
import { loadAgentFile, loadTeamFiles, membersOf } from "../hosts/copilot/preflight.ts";
import { type McpServers, needsVsCodeInput, readMcpServers } from "../mcp/config.ts";
import { leftOutWarning } from "../patterns/broken.ts";
import {
  allSteps,
  canAct,
  onlyReviews,
  type Pattern,
  patternNamed,
  patternsUnder,
  routes,
  type Step,
} from "../patterns/pattern.ts";
import { type Language, template } from "../platform/templates.ts";
import { staleAgents } from "../scaffold/stale.ts";
import { inFolder, projectFolder } from "./project-folder.ts";

/** A pattern, with the agent files and the MCP servers that the repo gives it. */
export interface Team {
  project: Project;
  pattern: Pattern;
  agents: AgentFile[];
  servers: McpServers;
  /** It only reviews, and the config has been given the checks of the base. */
  checksReview?: boolean;
}

/** The team for an engine run. The pattern need not be installed, and the repo need not have seen `init`. */
export function teamFor(
  repo: Repo,
  name: string,
  warn: RunUi["warn"],
  { dir = repo.root, language }: { dir?: string; language?: Language } = {},
): Team {
  const found = withChecksOfFolder(projectFor(repo, name, language), dir);
  const pattern = patternNamed(found.catalog, name);
  // A review takes its checks from the base of the change, and not from the files under review.
  const config = { ...found.config, verify: [], setup: [], copy: [] };
  const project = onlyReviews(found.catalog, pattern) ? { ...found, config } : found;
  if (project.installed.has(name)) return openTeam(project, pattern, warn);
  return { project, pattern, agents: mixedAgents(project, pattern), servers: usableServers(repo.root, warn) };
}

/** With no config, the checks are those of the project that the person is in. */
function withChecksOfFolder(project: Project, dir: string): Project {
  const { root } = project.repo;
  const folder = project.hasPack ? undefined : projectFolder(root, dir);
  const { verify = [], setup = [] } = folder ? detectChecks(join(root, folder)) : {};
  if (!folder || verify.length === 0) return project;
  const there = (commands: string[]): string[] => commands.map((command) => inFolder(folder, command));
  return { ...project, config: { ...project.config, verify: there(verify), setup: there(setup) } };
}

/** With no config, the checks are our reading of the repo, and a person's own `--verify` is the better one. */
export function withoutDetectedChecks(team: Team): Team {
  const { project } = team;
  return project.hasPack
    ? team
    : { ...team, project: { ...project, config: { ...project.config, verify: [] } } };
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
export function usesChecks({ project: { catalog }, pattern, checksReview }: Team): boolean {
  const asksForThem = (step: Step): boolean => step.kind === "run" || (step.kind === "ask" && step.verify);
  return (
    checksReview ||
    patternsUnder(catalog, pattern).some(
      ({ roles, steps }) => roles.some(canAct) || allSteps(steps).some(asksForThem),
    )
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
