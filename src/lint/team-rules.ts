import * as z from "zod";
import { type AgentFile, idOf } from "../agents/agent-file.ts";
import { grants, grantsChange } from "../agents/tools.ts";
import { lineAt } from "../platform/text.ts";
import { typoOf } from "../platform/typo.ts";
import { type Finding, finding } from "./finding.ts";

// Leads, and the agents that they name.

const delegates = z.array(z.string()).catch([]);
const handoffs = z.array(z.object({ agent: z.string() })).catch([]);
/** In a hand-off, these are VS Code's own modes. */
const EDITOR_AGENTS = ["*", "agent", "ask", "edit", "plan"];
const LEAD_NAME = /(?:^|[^a-z])(?:orchestrator|coordinator|conductor|supervisor|lead)$/i;

interface Reference {
  name: string;
  line: number;
}

/** `known` holds the name and the id of every agent that Copilot would have, in lower case. */
export function checkTeam(agent: AgentFile, known: ReadonlySet<string>): Finding[] {
  const team = teamOf(agent);
  const next = handoffs
    .parse(agent.data.handoffs ?? [])
    .map(({ agent: name }) => ({ name, line: agent.lineOf("handoffs") }));
  return [...checkReferences(agent, [...team, ...next], known), ...checkLead(agent, team)];
}

/** Prose names agents in too many ways to judge, so only three exact forms count. */
function teamOf({ data, body, bodyLine, lineOf, name }: AgentFile): Reference[] {
  const inBody = (form: RegExp): Reference[] =>
    [...body.matchAll(form)].map(({ 1: name = "", index }) => ({
      name,
      line: bodyLine + lineAt(body, index) - 1,
    }));
  const isGeneratedLead = body.includes(`Role: ${name}\n`) && data["user-invocable"] !== false;
  return [
    ...delegates.parse(data.agents ?? []).map((name) => ({ name, line: lineOf("agents") })),
    ...inBody(/\bagent_type["`]?\s*[:=]\s*["'`]([\p{L}\p{N} _-]+)["'`]/gu),
    ...(isGeneratedLead ? inBody(/^\| `([^`\n]+)` \|/gm) : []),
  ];
}

function checkReferences(
  { file }: AgentFile,
  references: Reference[],
  known: ReadonlySet<string>,
): Finding[] {
  const dangling = references.filter(
    ({ name }) => !known.has(name.toLowerCase()) && !EDITOR_AGENTS.includes(name.toLowerCase()),
  );
  const [first] = dangling;
  if (!first) return [];
  const names = [...new Set(dangling.map(({ name }) => `"${name}"`))];
  const meant = names.length === 1 ? typoOf(first.name, [...known]) : undefined;
  const fix = meant ? `Did you mean "${meant}"?` : "Add the agent, or fix the name.";
  return [
    finding("dangling-agent", file, first.line, `No agent that loads is named ${names.join(", ")}. ${fix}`),
  ];
}

function checkLead({ file, name, tools, lineOf }: AgentFile, team: Reference[]): Finding[] {
  const leads =
    team.some((member) => member.name !== "*") || LEAD_NAME.test(name) || LEAD_NAME.test(idOf(file));
  if (!leads || !grants(tools, "agent") || !grantsChange(tools)) return [];
  const message = `This lead can ${grants(tools, "edit") ? "edit" : "run commands"}, so it can do its team's work itself. Give it tools: [read, search, agent].`;
  return [finding("lead-can-edit", file, lineOf("tools"), message)];
}
