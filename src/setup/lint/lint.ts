import { existsSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { unique, uniqueBy } from "../../platform/collections.ts";
import { misuse } from "../../platform/errors.ts";
import { namesIn, readText } from "../../platform/files.ts";
import { AGENTS_FOLDER, CONFIG_FILE, OWN_PATTERNS, pathWithin, withSlashes } from "../../platform/paths.ts";
import { LANGUAGES } from "../../platform/templates.ts";
import { agentFilesIn, agentsIn, CLAUDE_FOLDER } from "../../teams/agents/agent-file.ts";
import { DEFAULT_PATTERNS } from "../../teams/config.ts";
import type { PatternFolder } from "../../teams/patterns/load.ts";
import { buildCatalog, patternFolders, readPatterns, readPrompt } from "../../teams/patterns/load.ts";
import { loadTeams } from "../../teams/project.ts";
import { checkAgents } from "./agents.ts";
import { attempt, type Finding, type Show } from "./finding.ts";
import { checkMcpOrder, lintMcp, MCP_FILES } from "./mcp.ts";

export interface LintRequest {
  root: string;
  /** Absolute. With none, the whole project is checked. */
  paths: readonly string[];
  /** The person's own agents, which Copilot prefers to a repo's. */
  personalFolder: string;
}

/** `checked` counts the files, and a pattern's folder as one. */
export type LintReport = { checked: number; findings: Finding[] };

export function lint({ root, paths, personalFolder }: LintRequest): LintReport {
  const show = (path: string): string => (pathWithin(root, path) ?? withSlashes(path)) || ".";
  const project = projectTargets(root);
  const chosen = paths.length > 0 ? paths.flatMap((path) => targetsAt(path, project)) : project;
  // The rest of the project is read too: it has the agents and servers that the chosen files refer to.
  const around = chosen.every(({ path }) => isAbsolute(show(path))) ? [] : project;
  const pathsOf = (kind: Target["kind"], targets: Target[]): string[] =>
    unique(targets.filter((target) => target.kind === kind).map(({ path }) => path));
  const mcp = pathsOf("mcp", [...around, ...chosen]).map((path) => lintMcp(path, show(path)));
  const agents = pathsOf("agent", [...around, ...chosen]);
  const personal = agentsIn(personalFolder, show(personalFolder), (file) => agents.map(show).includes(file));
  const files = new Set(chosen.map(({ path }) => show(path)));
  const servers = mcp.flatMap((report) => report.servers);
  const ofCopilotFiles = [
    ...checkAgents(agents, { personal, servers }, show),
    ...mcp.flatMap(({ findings }) => findings),
    ...checkMcpOrder(root),
  ];
  const all = [
    ...ofCopilotFiles.filter(({ file }) => files.has(file)),
    ...pathsOf("pattern", chosen).flatMap((folder) => checkPattern(folder, root, show)),
    ...pathsOf("config", chosen).flatMap((path) => checkConfig(path, show(path))),
  ];
  // A broken pattern is found again by each pattern that uses it.
  const findings = uniqueBy(all, JSON.stringify);
  findings.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line);
  return { checked: files.size, findings };
}

/** Uses the loader itself, so lint and `sync` cannot disagree. */
function checkPattern(folder: string, root: string, show: Show): Finding[] {
  const entry = (path: string): [string, PatternFolder] => [
    basename(path).normalize("NFC"),
    { path, shownAs: show(path), own: true },
  ];
  const siblings = namesIn(dirname(folder))
    .map((name) => join(dirname(folder), name))
    .filter((path) => path === folder || namesIn(path).includes("pattern.yaml"));
  const folders = new Map([...patternFolders(root), ...siblings.map(entry)]);
  const [name] = entry(folder);

  const { value: source, findings } = attempt("invalid-pattern", () => {
    // A router needs teams to choose from.
    const sources = readPatterns(folders, [name, ...DEFAULT_PATTERNS]);
    buildCatalog(sources);
    return sources.get(name);
  });
  if (!source) return findings;
  return Object.keys(source.spec.roles ?? {}).flatMap((role) => {
    const tries = LANGUAGES.map((each) => attempt("invalid-pattern", () => readPrompt(source, role, each)));
    // A prompt in one language is enough for a repo in that language.
    return tries.some(({ value }) => value) ? [] : tries.flatMap(({ findings }) => findings);
  });
}

function checkConfig(path: string, file: string): Finding[] {
  const root = join(path, "../../..");
  const { findings } = attempt("invalid-config", () => loadTeams(root, readText(path, CONFIG_FILE) ?? ""));
  // The loader reads the patterns too, and those have their own check.
  return findings.filter((found) => found.file === CONFIG_FILE).map((found) => ({ ...found, file }));
}

interface Target {
  kind: "agent" | "pattern" | "config" | "mcp";
  /** Absolute. For a pattern, its folder. */
  path: string;
}

/** Everything in the places where Copilot and agent-patterns look. */
function projectTargets(root: string): Target[] {
  const files = (kind: Target["kind"], names: readonly string[]): Target[] =>
    names.map((name) => ({ kind, path: join(root, name) })).filter(({ path }) => existsSync(path));
  return [
    ...agentTargets(join(root, AGENTS_FOLDER)),
    ...agentTargets(join(root, CLAUDE_FOLDER)),
    ...patternTargets(join(root, OWN_PATTERNS)),
    ...files("config", [CONFIG_FILE]),
    ...files("mcp", MCP_FILES),
  ];
}

/** What a path on the command line stands for. `known` are the targets of the project around it. */
function targetsAt(path: string, known: readonly Target[]): Target[] {
  const hint = "Give a folder, an agent's .md, a pattern.yaml, a config.yaml or an MCP config's .json.";
  if (!existsSync(path)) throw misuse(`${path} does not exist.`, hint);
  if (statSync(path).isDirectory()) {
    const inside = known.filter((target) => target.path.startsWith(join(path, "/")));
    return inside.length > 0 ? inside : folderTargets(path);
  }
  if (isPattern(dirname(path))) return [{ kind: "pattern", path: dirname(path) }];
  if (basename(path) === "config.yaml") return [{ kind: "config", path }];
  if (path.endsWith(".json")) return [{ kind: "mcp", path }];
  if (path.endsWith(".md")) return [{ kind: "agent", path }];
  throw misuse(`${path} is not a kind of file that lint knows.`, hint);
}

function folderTargets(folder: string): Target[] {
  if (isPattern(folder)) return [{ kind: "pattern", path: folder }];
  const project = projectTargets(folder);
  if (project.length > 0 || existsSync(join(folder, ".git"))) return project;
  const patterns = patternTargets(folder).filter(({ path }) => isPattern(path));
  return patterns.length > 0 ? patterns : agentTargets(folder);
}

function agentTargets(folder: string): Target[] {
  return agentFilesIn(folder).map((file) => ({ kind: "agent", path: join(folder, file) }));
}

function patternTargets(folder: string): Target[] {
  return namesIn(folder)
    .filter((name) => !name.startsWith(".") && namesIn(join(folder, name)).length > 0)
    .map((name) => ({ kind: "pattern", path: join(folder, name) }));
}

function isPattern(folder: string): boolean {
  return existsSync(join(folder, "pattern.yaml"));
}
