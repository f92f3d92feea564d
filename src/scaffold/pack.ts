import { agentPath } from "../agents/agent-file.ts";
import { withFrontmatter } from "../agents/frontmatter.ts";
import { renderAgents } from "../agents/render.ts";
import { jsonSchemas } from "../config/json-schemas.ts";
import type { Teams } from "../config/project.ts";
import { guardFiles } from "../guard/repo-hook.ts";
import { knownServers } from "../mcp/known.ts";
import { HOME, INSTRUCTIONS_FILE, MCP_FILE } from "../platform/places.ts";
import { quote } from "../platform/shell.ts";
import { template } from "../platform/templates.ts";
import { devcontainerFiles, HOOK } from "./devcontainer.ts";
import { formatServer } from "./mcp-entry.ts";
import { workflowFiles } from "./workflow.ts";

export const SETUP_SCRIPT = `${HOME}/setup.sh`;
// A hook starts in the container's workspaceFolder, which in a monorepo lies below the root.
const SETUP_COMMAND = `cd ./$(git rev-parse --show-cdup) && bash ${SETUP_SCRIPT}`;

/** Everything that the config asks for, as text by slot. */
export function piecesOf(root: string, teams: Teams): Map<string, string> {
  const { config } = teams;
  const pieces = new Map(renderAgents(teams).map((agent) => [agentPath(agent.name), withFrontmatter(agent)]));
  // Prettier wants a blank line beside each of our markers.
  pieces.set(`${INSTRUCTIONS_FILE}#guardrails`, `\n${template(`${config.language}/guardrails.md`)}\n`);
  const isGuarded = config.guard === "always";
  pieces.set(`${HOME}/.gitattributes`, template("gitattributes") + (isGuarded ? "guard.sh eol=lf\n" : ""));
  if (isGuarded) for (const [path, text] of guardFiles(config.gh.allow)) pieces.set(path, text);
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
