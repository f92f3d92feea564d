import { agentPath } from "../agents/agent-file.ts";
import { READING_AGENTS } from "../agents/built-in.ts";
import { renderAgents } from "../agents/render.ts";
import { jsonSchemas } from "../config/json-schemas.ts";
import type { Teams } from "../config/project.ts";
import { LEAD_SCRIPT, leadScript } from "../guard/agent-hooks.ts";
import { guardFiles } from "../guard/repo-hook.ts";
import { HOOK_SCRIPT } from "../guard/script.ts";
import { knownServers } from "../mcp/known.ts";
import { rolesShownChange } from "../patterns/pattern.ts";
import { HOME, INSTRUCTIONS_FILE, MCP_FILE } from "../platform/places.ts";
import { quote } from "../platform/shell.ts";
import { template } from "../platform/templates.ts";
import { agentText } from "./agent-text.ts";
import { devcontainerFiles, HOOK } from "./devcontainer.ts";
import { formatServer } from "./mcp-entry.ts";
import { workflowFiles } from "./workflow.ts";

export const SETUP_SCRIPT = `${HOME}/setup.sh`;
// A hook starts in the container's workspaceFolder, which in a monorepo lies below the root.
const SETUP_COMMAND = `cd ./$(git rev-parse --show-cdup) && bash ${SETUP_SCRIPT}`;

/** Everything that the config asks for, as text by slot. */
export function piecesOf(root: string, teams: Teams): Map<string, string> {
  const { config } = teams;
  const agents = renderAgents(teams);
  const pieces = new Map(agents.map((agent) => [agentPath(agent.name), agentText(agent)]));
  // Prettier wants a blank line beside each of our markers.
  pieces.set(`${INSTRUCTIONS_FILE}#guardrails`, `\n${template(`${config.language}/guardrails.md`)}\n`);
  pieces.set(`${HOME}/.gitattributes`, template("gitattributes"));
  const judges = [...teams.catalog.values()].flatMap(({ steps }) =>
    rolesShownChange(steps).map(([{ agent }]) => agent),
  );
  const scripts = guardFiles(config.gh.allow).filter(
    ([path]) => path === HOOK_SCRIPT || config.guard === "always",
  );
  for (const [path, text] of scripts) pieces.set(path, text);
  const safe = [...agents.flatMap(({ name, role }) => (role ? name : [])), ...READING_AGENTS];
  pieces.set(LEAD_SCRIPT, leadScript(config.language, safe, [...new Set(judges)]));
  // An editor cannot find a global install, and there is no URL to fetch them from.
  for (const [file, text] of jsonSchemas()) pieces.set(`${HOME}/schemas/${file}`, text);

  for (const [name, { server }] of knownServers()) {
    if (name in config.mcp) pieces.set(`${MCP_FILE}#${name}`, formatServer(server));
  }
  if (config.devcontainer) {
    const install = `\ninstall_agent_patterns ${quote(config.package ?? "")}\n`;
    pieces.set(SETUP_SCRIPT, template("devcontainer/setup.sh") + install);
    for (const file of devcontainerFiles(root)) pieces.set(`${file}#${HOOK}`, SETUP_COMMAND);
  }
  if (config.actions) for (const [path, text] of workflowFiles(config)) pieces.set(path, text);
  return pieces;
}
