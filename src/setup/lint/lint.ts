import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod";
import { copilotHome, MCP_FILES } from "../../copilot/settings.ts";
import { unique, uniqueBy } from "../../platform/collections.ts";
import { parseJsonc } from "../../platform/data-files.ts";
import { misuse } from "../../platform/errors.ts";
import { isFolder, namesIn, readText } from "../../platform/files.ts";
import { AGENTS_FOLDER, CONFIG_FILE, MCP_FILE, pathWithin, withSlashes } from "../../platform/paths.ts";
import { LANGUAGES } from "../../platform/templates.ts";
import { lineAt } from "../../platform/text.ts";
import { agentFilesIn, agentsIn, CLAUDE_FOLDER } from "../../teams/agents/agent-file.ts";
import { DEFAULT_PATTERNS } from "../../teams/config.ts";
import { parseMcpServers } from "../../teams/mcp.ts";
import { buildCatalog, patternFolders, readPatterns, readPrompt } from "../../teams/patterns/load.ts";
import { loadTeams } from "../../teams/project.ts";
import { checkAgents } from "./agents.ts";
import { attempt, type Finding, finding, type Rule, type Show } from "./finding.ts";

/** `paths` are absolute. With none, the whole project is checked. A pattern's folder counts as one file. */
export function lint(root: string, paths: readonly string[]): { checked: number; findings: Finding[] } {
  const show = (path: string): string => (pathWithin(root, path) ?? withSlashes(path)) || ".";
  const project = projectTargets(root);
  const chosen = paths.length > 0 ? paths.flatMap((path) => targetsAt(path, project)) : project;
  // The rest of the project is read too: it has the agents and servers that the chosen files refer to.
  const around = chosen.every((path) => isAbsolute(show(path))) ? [] : project;
  const ofKind = (kind: Kind, targets: string[]): string[] =>
    unique(targets).filter((path) => (kindOf(path) ?? "pattern") === kind);
  const mcp = ofKind("mcp", [...around, ...chosen]).map((path): McpReport => {
    const { value, findings } = attempt("invalid-mcp", () => checkMcp(path, show(path)));
    return value ?? { servers: [], findings };
  });
  const agents = ofKind("agent", [...around, ...chosen]);
  // The person's own agents, which Copilot prefers to a repo's.
  const personalFolder = join(copilotHome(), "agents");
  const personal = agentsIn(personalFolder, show(personalFolder), (file) => agents.map(show).includes(file));
  const files = new Set(chosen.map(show));
  const servers = mcp.flatMap((report) => report.servers);
  const ofCopilotFiles = [
    ...checkAgents(agents, { personal, servers }, show),
    ...mcp.flatMap(({ findings }) => findings),
    ...checkMcpOrder(root),
  ];
  const all = [
    ...ofCopilotFiles.filter(({ file }) => files.has(file)),
    ...ofKind("pattern", chosen).flatMap((folder) => checkPattern(folder, root, show)),
    ...ofKind("config", chosen).flatMap((path) => checkConfig(path, show(path))),
  ];
  // A broken pattern is found again by each pattern that uses it.
  const findings = uniqueBy(all, (each) => JSON.stringify(each));
  findings.sort((a, b) => Number(a.file > b.file) - Number(a.file < b.file) || a.line - b.line);
  return { checked: files.size, findings };
}

/** Uses the loader itself, so lint and `sync` cannot disagree. */
function checkPattern(folder: string, root: string, show: Show): Finding[] {
  const siblings = namesIn(dirname(folder))
    .map((name) => join(dirname(folder), name))
    .filter((path) => path === folder || namesIn(path).includes("pattern.yaml"));
  const nameOf = (path: string): string => basename(path).normalize("NFC");
  const folders = patternFolders(root);
  for (const path of siblings) folders.set(nameOf(path), { path, shownAs: show(path), own: true });
  const name = nameOf(folder);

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

const texts = z.array(z.string()).optional();
const textMap = z.record(z.string(), z.string()).optional();
const REMOTE = ["http", "sse", "streamable-http"];

const server = z
  .object({
    type: z.enum(["local", "stdio", ...REMOTE]).optional(),
    command: z.string().optional(),
    args: texts,
    env: textMap,
    cwd: z.string().optional(),
    url: z.string().min(1).optional(),
    headers: textMap,
    tools: texts,
    timeout: z.int().optional(),
  })
  .refine(
    ({ type = "", command, url }) => (REMOTE.includes(type) ? url : (command ?? url)) !== undefined,
    'Give a local server a "command", and a remote one a "url"',
  );
const servers = z.record(z.string(), server);

type McpReport = { servers: string[]; findings: Finding[] };

function checkMcpOrder(root: string): Finding[] {
  const [first, second] = MCP_FILES;
  if (!MCP_FILES.every((file) => existsSync(join(root, file)))) return [];
  return [finding("shadowed-mcp", second, 1, `Copilot CLI reads only ${first} when both exist. Merge them.`)];
}

/** Checks an MCP config as Copilot reads it. No server is started. */
function checkMcp(path: string, file: string): McpReport {
  const text = readText(path, file) ?? "";
  const isPassedByRun = file.endsWith(MCP_FILE);
  const keys = parseJsonc(file, text, z.record(z.string(), z.unknown()));
  const key = ["mcpServers", "servers"].find((name) => name in keys);
  if (isPassedByRun) parseMcpServers(text, file);
  // Copilot also takes the servers with no key around them.
  if (key) parseJsonc(file, text, z.object({ [key]: servers }));
  else if (!isPassedByRun) parseJsonc(file, text, servers);

  const findings: Finding[] = [];
  const report = (rule: Rule, offset: number, message: string): unknown =>
    findings.push(finding(rule, file, lineAt(text, offset), message));
  // VS Code allows these, and Copilot CLI does not.
  const start = isPassedByRun ? "Only `agent-patterns run` can load this file: " : "";
  const refuses = (offset: number, fault: string): unknown =>
    report(isPassedByRun ? "mcp-dialect" : "invalid-mcp", offset, `${start}Copilot CLI refuses ${fault}`);
  const errors: ParseError[] = [];
  parse(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  if (text.startsWith("\uFEFF")) refuses(0, "a byte order mark. Save it as UTF-8 without one.");
  if (errors[0]) refuses(errors[0].offset, "comments and trailing commas. Remove them.");
  if (key === "servers")
    refuses(text.indexOf('"servers"'), `VS Code's "servers" key. Rename it to "mcpServers".`);
  const input = text.search(/\$\{input:/);
  if (input >= 0)
    report("mcp-dialect", input, "Only VS Code asks for an input's value. Use an environment variable.");
  return { servers: Object.keys((key ? keys[key] : keys) ?? {}), findings };
}

/** What is checked is named by its absolute path: that of a file, or of a pattern's folder. */
type Kind = "agent" | "pattern" | "config" | "mcp";

function kindOf(path: string): Kind | undefined {
  if (isPattern(path)) return "pattern";
  if (basename(path) === "config.yaml") return "config";
  return path.endsWith(".json") ? "mcp" : path.endsWith(".md") ? "agent" : undefined;
}

/** Everything in the places where Copilot and agent-patterns look. */
function projectTargets(root: string): string[] {
  const agents = [AGENTS_FOLDER, CLAUDE_FOLDER].flatMap((folder) => agentTargets(join(root, folder)));
  const configs = [CONFIG_FILE, ...MCP_FILES, MCP_FILE].map((file) => join(root, file)).filter(existsSync);
  const patterns = [...patternFolders(root).values()].flatMap(({ own, path }) => (own ? path : []));
  return [...agents, ...patterns, ...configs];
}

/** What a path on the command line stands for. `known` are the targets of the project around it. */
function targetsAt(path: string, known: readonly string[]): string[] {
  const hint = "Give a folder, an agent's .md, a pattern.yaml, a config.yaml or an MCP config's .json.";
  if (!existsSync(path)) throw misuse(`${path} does not exist.`, hint);
  if (isFolder(path)) {
    const inside = known.filter((target) => target.startsWith(join(path, "/")));
    return inside.length > 0 ? inside : folderTargets(path);
  }
  if (isPattern(dirname(path))) return [dirname(path)];
  if (kindOf(path)) return [path];
  throw misuse(`${path} is not a kind of file that lint knows.`, hint);
}

function folderTargets(folder: string): string[] {
  if (isPattern(folder)) return [folder];
  const project = projectTargets(folder);
  if (project.length > 0 || existsSync(join(folder, ".git"))) return project;
  const names = namesIn(folder).filter((name) => !name.startsWith("."));
  const patterns = names.map((name) => join(folder, name)).filter(isPattern);
  return patterns.length > 0 ? patterns : agentTargets(folder);
}

function agentTargets(folder: string): string[] {
  return agentFilesIn(folder).map((file) => join(folder, file));
}

function isPattern(folder: string): boolean {
  return existsSync(join(folder, "pattern.yaml"));
}
