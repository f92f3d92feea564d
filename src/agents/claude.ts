import { listOf } from "../platform/shape.ts";
import { type Language, template } from "../platform/templates.ts";
import type { AgentFile } from "./agent-file.ts";
import type { AgentDocument } from "./frontmatter.ts";
import { groupOf, mcpToolOf } from "./tools.ts";

export interface Subagent extends AgentDocument {
  name: string;
  /** What the Copilot agent has and this one lacks. */
  lost: string[];
}

/** Keys that are carried over, or that say what Claude Code does anyway. */
const SETTLED_KEYS = ["name", "description", "tools", "model", "include-custom-instructions"];
/** Told once for the whole export, since every generated agent has one of them. */
const VISIBILITY_KEYS = ["user-invocable", "disable-model-invocation"];

/** Claude Code's names are lower case with hyphens. */
function claudeName(agent: string): string {
  return agent.toLowerCase().replaceAll("_", "-");
}

/** The agent as a Claude Code subagent. `roles` are the agents that a lead may call by name. */
export function toSubagent(agent: AgentFile, roles: readonly string[], language: Language): Subagent {
  const name = claudeName(agent.name);
  const models = listOf(agent.data.model).map(String);
  const model = models.map((id) => /\b(?:opus|sonnet|haiku)\b/.exec(id.toLowerCase())?.[0]).find(Boolean);
  const listed = agent.tools?.includes("*") ? undefined : agent.tools;
  const tools = listed && [...new Set(listed.flatMap(claudeTools))];

  const body = agent.body.replace(/`([^`\s]+)`/g, (span, word: string) =>
    roles.includes(word) ? `\`${claudeName(word)}\`` : span,
  );
  const glossary = roles.includes(agent.name) ? "" : template(`claude/lead.${language}.md`);
  return {
    name,
    // With no `tools` at all it would inherit every tool, so an empty list stays a list.
    data: {
      name,
      description: agent.data.description,
      tools: tools?.length ? tools.join(", ") : tools,
      model,
    },
    body: `${body.trim()}\n\n${glossary}`,
    lost: [
      ...(model ? [] : models.map((id) => `the model ${id}`)),
      ...(listed ?? []).filter((tool) => claudeTools(tool).length === 0).map((tool) => `the tool ${tool}`),
      ...Object.keys(agent.data)
        .filter((key) => ![...SETTLED_KEYS, ...VISIBILITY_KEYS].includes(key))
        .map((key) => `the key ${key}`),
    ],
  };
}

function claudeTools(tool: string): string[] {
  const mcp = mcpToolOf(tool);
  if (!mcp) return groupOf(tool)?.claude ?? [];
  return [mcp.name === "*" ? `mcp__${mcp.server}` : `mcp__${mcp.server}__${mcp.name}`];
}
