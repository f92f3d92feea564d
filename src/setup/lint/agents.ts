// The rules for agent files.

import * as z from "zod";
import { groupBy, unique } from "../../platform/collections.ts";
import { readText } from "../../platform/files.ts";
import { findTypo } from "../../platform/spelling.ts";
import { figure, formatList, lineAt } from "../../platform/text.ts";
import type { AgentFile } from "../../teams/agents/agent-file.ts";
import { AGENT_KEYS, agentId, CLAUDE_FOLDER, parseAgent } from "../../teams/agents/agent-file.ts";
import { BUILT_IN_AGENTS, grants, grantsChange, isDropped, rightName } from "../../teams/agents/tools.ts";
import { attempt, type Finding, finding, type Rule, type Show } from "./finding.ts";

const MAX_CHARACTERS = 30_000;
const NO_SUCH_TOOL = "no such tool; an MCP server's is written server/tool";

function checkKeys({ file, data, lineOf }: AgentFile): Finding[] {
  // Claude Code's keys are at home in its folder. One matters even there: ignoring it grants tools.
  const matters = (key: string): boolean => !file.includes(`${CLAUDE_FOLDER}/`) || key === "disallowedTools";
  const ignored = Object.keys(data).filter((key) => !AGENT_KEYS.includes(key) && matters(key));
  const [first] = ignored;
  if (first === undefined) return [];

  const named = ignored.map((key) => {
    const meant = /^(dis)?allowed-?tools$/i.test(key) ? "tools" : findTypo(key, AGENT_KEYS);
    return meant && !(meant in data) ? `${key} (did you mean "${meant}"?)` : key;
  });
  return [finding("ignored-key", file, lineOf(first), `Copilot CLI ignores ${formatList(named, 6)}.`)];
}

function checkTools({ file, tools = [], lineOf }: AgentFile, servers: readonly string[]): Finding[] {
  const dropped = unique(tools).filter((tool) => isDropped(tool, servers));
  const byRightName = groupBy(dropped, (tool) => rightName(tool, servers));
  if (byRightName.size === 0) return [];

  const parts = [...byRightName]
    .sort(([a], [b]) => Number(a === undefined) - Number(b === undefined))
    .map(([right, names]) => {
      const fix = right ? `${tools.includes(right) ? "covered by" : "write"} "${right}"` : NO_SUCH_TOOL;
      return `${formatList(names, 6)} (${fix})`;
    });
  return [finding("dropped-tool", file, lineOf("tools"), `Copilot CLI drops ${parts.join("; ")}.`)];
}

function checkLength({ file, body, bodyLine }: AgentFile): Finding[] {
  if (body.length <= MAX_CHARACTERS) return [];
  const characters = [...body.trim()].length;
  const message = `The body has ${figure(characters)} characters. Copilot CLI loads it, but github.com takes 30,000 at most.`;
  return characters > MAX_CHARACTERS ? [finding("long-body", file, bodyLine, message)] : [];
}

const delegates = z.array(z.string()).catch([]);
const handoffs = z.array(z.object({ agent: z.string() })).catch([]);
/** In a hand-off, these are VS Code's own modes. */
const EDITOR_AGENTS = ["*", "agent", "ask", "edit", "plan"];
const LEAD_NAME = /(?:^|[^a-z])(?:orchestrator|coordinator|conductor|supervisor|lead)$/i;

type Reference = { name: string; line: number };

/** Prose names agents in too many ways to judge, so only three exact forms count. */
function teamAgents({ data, body, bodyLine, lineOf, name }: AgentFile): Reference[] {
  const lineFor = (offset: number): number => bodyLine + lineAt(body, offset) - 1;
  const inBody = (form: RegExp): Reference[] =>
    [...body.matchAll(form)].map((it) => ({ name: it[1] ?? "", line: lineFor(it.index) }));
  const isGeneratedLead = body.includes(`Role: ${name}\n`) && data["user-invocable"] !== false;
  return [
    ...delegates.parse(data.agents).map((name) => ({ name, line: lineOf("agents") })),
    ...inBody(/\bagent_type["`]?\s*[:=]\s*["'`]([\p{L}\p{N} _-]+)["'`]/gu),
    ...(isGeneratedLead ? inBody(/^\| `([^`\n]+)` \|/gm) : []),
  ];
}

/** `known` holds the name and the id of every agent that Copilot would have, in lower case. */
function checkReferences(agent: AgentFile, team: Reference[], known: Set<string>): Finding[] {
  const line = agent.lineOf("handoffs");
  const next = handoffs.parse(agent.data.handoffs).map(({ agent: name }) => ({ name, line }));
  const isKnown = (name: string): boolean => known.has(name) || EDITOR_AGENTS.includes(name);
  const dangling = [...team, ...next].filter(({ name }) => !isKnown(name.toLowerCase()));
  const [first] = dangling;
  if (!first) return [];
  const names = [...new Set(dangling.map(({ name }) => `"${name}"`))];
  const meant = names.length === 1 ? findTypo(first.name, [...known]) : undefined;
  const fix = meant ? `Did you mean "${meant}"?` : "Add the agent, or fix the name.";
  const message = `No agent that loads is named ${names.join(", ")}. ${fix}`;
  return [finding("dangling-agent", agent.file, first.line, message)];
}

function checkLead({ file, name, tools, lineOf }: AgentFile, team: Reference[]): Finding[] {
  const hasTeam = team.some((member) => member.name !== "*");
  const leads = hasTeam || LEAD_NAME.test(name) || LEAD_NAME.test(agentId(file));
  if (!leads || !grants(tools, "agent") || !grantsChange(tools)) return [];
  const message = `This lead can ${grants(tools, "edit") ? "edit" : "run commands"}, so it can do its team's work itself. Give it tools: [read, search, agent].`;
  return [finding("lead-can-edit", file, lineOf("tools"), message)];
}

/** Agents that lose their file name or their `name` to another. Both lists are in Copilot's order. */
function lintNames(agents: readonly AgentFile[], personal: readonly AgentFile[]): Finding[] {
  const byId = new Map<string, AgentFile>();
  const byName = new Map<string, AgentFile>();

  return [...personal, ...agents].flatMap((agent) => {
    const { file, name, lineOf } = agent;
    const twin = byId.get(agentId(file));
    const rival = twin ?? byName.get(name);
    if (!twin) byId.set(agentId(file), agent);
    if (!rival) byName.set(name, agent);

    const warn = (message: string, rule: Rule = "shadowed-name"): Finding =>
      finding(rule, file, lineOf("name"), message);
    const rename = "Rename one of them.";
    const builtIn = `"${name}" is also the name of a built-in agent. Rename yours.`;
    if (!rival) return BUILT_IN_AGENTS.includes(name) ? warn(builtIn) : [];
    if (personal.includes(rival)) return warn(`Your personal ${rival.file} is used in its place. ${rename}`);
    if (!twin) return warn(`${rival.file} is also named "${name}", and wins. ${rename}`, "duplicate-name");
    if (isCopyForClaude(file, twin.file)) return [];
    return warn(`${twin.file} has the same file name, and is loaded instead. ${rename}`);
  });
}

/** One agent kept for both programs under one file name, so that Copilot sees it once. */
function isCopyForClaude(file: string, original: string): boolean {
  return file.includes(`${CLAUDE_FOLDER}/`) && !original.includes(`${CLAUDE_FOLDER}/`);
}

type Surroundings = { personal: AgentFile[]; servers: string[] };

export function checkAgents(files: string[], { personal, servers }: Surroundings, show: Show): Finding[] {
  const read = (path: string): AgentFile => parseAgent(show(path), readText(path, show(path)) ?? "");
  const results = files.map((path) => attempt("invalid-agent", () => read(path)));
  const agents = results.flatMap(({ value }) => value ?? []);
  const names = [...personal, ...agents].flatMap(({ name, file }) => [name, agentId(file)]);
  const known = new Set([...BUILT_IN_AGENTS, ...names].map((name) => name.toLowerCase()));
  const firstById = new Map(agents.toReversed().map(({ file }) => [agentId(file), file]));

  const own = agents.flatMap((it) => {
    const team = teamAgents(it);
    const ofFile = [checkKeys(it), checkTools(it, [...servers, ...it.servers]), checkLength(it)];
    return [...ofFile, checkReferences(it, team, known), checkLead(it, team)];
  });
  const all = [...results.map(({ findings }) => findings), ...own, lintNames(agents, personal)].flat();
  return all.filter(({ file }) => !isCopyForClaude(file, firstById.get(agentId(file)) ?? file));
}
