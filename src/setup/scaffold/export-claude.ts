import { join, posix } from "node:path";
import { loadAgentFile } from "../../copilot/agent-files.ts";
import { withoutOwnHooks } from "../../guard/hooks.ts";
import { toArray, without } from "../../platform/collections.ts";
import { UserError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { type Language, template } from "../../platform/templates.ts";
import { hash, normalize, savedLike } from "../../platform/text.ts";
import type { AgentDocument, AgentFile } from "../../teams/agents/agent-file.ts";
import * as agentFiles from "../../teams/agents/agent-file.ts";
import { renderAgents } from "../../teams/agents/render.ts";
import { parseMcpTool, toolGroup } from "../../teams/agents/tools.ts";
import type { Project } from "../../teams/project.ts";
import { Changeset, type Notice, type Plan } from "./changeset.ts";

export interface ExportPlan extends Plan {
  /** The leads, by Claude Code's names. */
  leads: string[];
  lost: { path: string; what: string[] }[];
}

// Each file carries its own checksum, so an export needs no lock and outlives `remove`.
const STAMP = /^# Exported by agent-patterns: ([0-9a-f]{12})\n/m;
const isStamped = (saved = ""): boolean => STAMP.test(normalize(saved));

/** What it takes to bring .claude/agents up to date. A file that the user wrote or edited is never changed. */
export function planExport(project: Project): ExportPlan {
  const { root } = project.repo;
  const changeset = new Changeset(root);
  const generated = renderAgents(project);
  const roles = generated.flatMap(({ name, role }) => (role ? [name] : []));
  const { language } = project.config;
  // From the files and not the pattern, so that the user's edits carry over.
  const subagents = generated.map(({ name }) =>
    toSubagent(loadAgentFile(root, { agent: name, mayChange: true }), roles, language),
  );
  const wanted = new Map(subagents.map((agent) => [agent.path, stamped(agentFiles.withFrontmatter(agent))]));
  refuseClashes(root, changeset, subagents);

  const notices: Notice[] = [];
  for (const path of new Set([...wanted.keys(), ...exportedFiles(root)])) {
    const [saved, text] = [changeset.read(path), wanted.get(path)];
    const isEdited = saved !== undefined && stamped(normalize(saved).replace(STAMP, "")) !== normalize(saved);
    if (isEdited) notices.push({ kind: "kept", path });
    else changeset.write(path, text && savedLike(saved ?? "", text));
  }
  const leads = generated.flatMap(({ name, role }) => (role ? [] : claudeName(name)));
  const lost = subagents.flatMap(({ path, lost: what }) => (what.length > 0 ? [{ path, what }] : []));
  return { changes: changeset.changes(), notices, leads, lost };
}

function claudeAgents(root: string, skip: (file: string) => boolean): AgentFile[] {
  return agentFiles.agentsIn(join(root, agentFiles.CLAUDE_FOLDER), agentFiles.CLAUDE_FOLDER, skip);
}

/** The files that an earlier export wrote. */
export function exportedFiles(root: string): string[] {
  const agents = claudeAgents(root, (file) => posix.dirname(file) !== agentFiles.CLAUDE_FOLDER);
  return agents.map(({ file }) => file).filter((file) => isStamped(readText(join(root, file))));
}

function refuseClashes(root: string, changeset: Changeset, subagents: Subagent[]): void {
  const ours = new Set([...subagents.map(({ path }) => path), ...exportedFiles(root)]);
  const theirs = claudeAgents(root, (file) => ours.has(file));
  const owners = new Map(theirs.map(({ name, file }) => [name, file]));
  const clashes = subagents.flatMap(({ name, path }) => {
    const [saved, owner] = [changeset.read(path), owners.get(name)];
    owners.set(name, path);
    if (saved !== undefined && !isStamped(saved))
      return [`${path} is yours, and a generated file has the same name.`];
    return owner ? [`${owner} and ${path} would both be named "${name}".`] : [];
  });
  const hint = "Rename yours (the file, and the `name` in it).";
  if (clashes.length > 0)
    throw new UserError("name-clash", `${clashes.join("\n")}\nNothing was written.`, hint);
}

function stamped(text: string): string {
  const sum = hash(text).slice(0, 12);
  return text.replace("---\n", `---\n# Exported by agent-patterns: ${sum}\n`);
}

interface Subagent extends AgentDocument {
  name: string;
  path: string;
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
function toSubagent(agent: AgentFile, roles: readonly string[], language: Language): Subagent {
  const name = claudeName(agent.name);
  const models = toArray(agent.data.model).map(String);
  const model = models.map((id) => /\b(?:opus|sonnet|haiku)\b/.exec(id.toLowerCase())?.[0]).find(Boolean);
  const listed = agent.tools?.includes("*") ? undefined : agent.tools;
  const tools = listed && [...new Set(listed.flatMap(claudeTools))];

  const body = agent.body.replace(/`([^`\s]+)`/g, (span, word: string) =>
    roles.includes(word) ? `\`${claudeName(word)}\`` : span,
  );
  const keys = Object.keys(withoutOwnHooks(agent.data));
  const glossary = roles.includes(agent.name) ? "" : template(`claude/lead.${language}.md`);
  return {
    name,
    // Copilot reads this folder too, and skips a file that is named like one of its own.
    path: `${agentFiles.CLAUDE_FOLDER}/${agent.name}.md`,
    // With no `tools` at all it would inherit every tool, so an empty list stays a list.
    data: { name, description: agent.data.description, tools: tools?.join(", ") || tools, model },
    body: `${body.trim()}\n\n${glossary}`,
    lost: [
      ...(model ? [] : models.map((id) => `the model ${id}`)),
      ...(listed ?? []).filter((tool) => claudeTools(tool).length === 0).map((tool) => `the tool ${tool}`),
      ...without(keys, [...SETTLED_KEYS, ...VISIBILITY_KEYS]).map((key) => `the key ${key}`),
    ],
  };
}

function claudeTools(tool: string): string[] {
  const mcp = parseMcpTool(tool);
  if (!mcp) return toolGroup(tool)?.claude ?? [];
  return [mcp.name === "*" ? `mcp__${mcp.server}` : `mcp__${mcp.server}__${mcp.name}`];
}
