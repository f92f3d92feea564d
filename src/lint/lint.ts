import { isAbsolute, join } from "node:path";
import { type AgentFile, agentsIn, idOf, parseAgent } from "../agents/agent-file.ts";
import { BUILT_IN_AGENTS } from "../agents/catalogue.ts";
import { readText } from "../platform/files.ts";
import { pathWithin, withSlashes } from "../platform/paths.ts";
import { checkAgent } from "./agent-rules.ts";
import { attempt, type Finding, finding } from "./finding.ts";
import { lintMcp } from "./mcp-rules.ts";
import { isCopyForClaude, lintNames } from "./name-rules.ts";
import { checkConfig, checkPattern } from "./pattern-rules.ts";
import { MCP_FILES, projectTargets, type Target, targetsAt } from "./targets.ts";
import { checkTeam } from "./team-rules.ts";

export interface LintRequest {
  root: string;
  /** Absolute. With none, the whole project is checked. */
  paths: readonly string[];
  /** The person's own agents, which Copilot prefers to a repo's. */
  personalFolder: string;
}

export interface LintReport {
  /** How many files were checked. A pattern's folder counts as one. */
  checked: number;
  findings: Finding[];
}

export function lint({ root, paths, personalFolder }: LintRequest): LintReport {
  const show = (path: string): string => (pathWithin(root, path) ?? withSlashes(path)) || ".";
  const project = projectTargets(root);
  const chosen = paths.length > 0 ? paths.flatMap((path) => targetsAt(path, project)) : project;
  // The rest of the project is read too: it has the agents and servers that the chosen files refer to.
  const around = chosen.every(({ path }) => isAbsolute(show(path))) ? [] : project;
  const pathsOf = (kind: Target["kind"], targets: Target[]): string[] => [
    ...new Set(targets.filter((target) => target.kind === kind).map(({ path }) => path)),
  ];

  const mcp = pathsOf("mcp", [...around, ...chosen]).map((path) => lintMcp(path, show(path)));
  const agents = pathsOf("agent", [...around, ...chosen]).map((path) => ({ path, file: show(path) }));
  const personal = agentsIn(personalFolder, show(personalFolder), (file) =>
    agents.some((it) => it.file === file),
  );
  const files = new Set(chosen.map(({ path }) => show(path)));
  const servers = mcp.flatMap((report) => report.servers);
  const ofCopilotFiles = [
    ...checkAgents(agents, personal, servers),
    ...mcp.flatMap(({ findings }) => findings),
    ...checkMcpOrder(root, pathsOf("mcp", project)),
  ];
  const all = [
    ...ofCopilotFiles.filter(({ file }) => files.has(file)),
    ...pathsOf("pattern", chosen).flatMap((folder) => checkPattern(folder, root, show)),
    ...pathsOf("config", chosen).flatMap((path) => checkConfig(path, show(path))),
  ];
  // A broken pattern is found again by each pattern that uses it.
  const findings = [...new Map(all.map((found) => [JSON.stringify(found), found])).values()];
  findings.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line);
  return { checked: files.size, findings };
}

function checkAgents(
  files: { path: string; file: string }[],
  personal: AgentFile[],
  servers: string[],
): Finding[] {
  const results = files.map(({ path, file }) =>
    attempt("invalid-agent", () => parseAgent(file, readText(path, file) ?? "")),
  );
  const agents = results.flatMap(({ value }) => value ?? []);
  const names = [...personal, ...agents].flatMap(({ name, file }) => [name, idOf(file)]);
  const known = new Set([...BUILT_IN_AGENTS, ...names].map((name) => name.toLowerCase()));
  const firstById = new Map(agents.toReversed().map(({ file }) => [idOf(file), file]));

  return [
    ...results.flatMap(({ findings }) => findings),
    ...agents.flatMap((agent) => [...checkAgent(agent, servers), ...checkTeam(agent, known)]),
    ...lintNames(agents, personal),
  ].filter(({ file }) => !isCopyForClaude(file, firstById.get(idOf(file)) ?? file));
}

function checkMcpOrder(root: string, present: string[]): Finding[] {
  const [first, second] = MCP_FILES;
  if (![first, second].every((file) => present.includes(join(root, file)))) return [];
  return [finding("shadowed-mcp", second, 1, `Copilot CLI reads only ${first} when both exist. Merge them.`)];
}
