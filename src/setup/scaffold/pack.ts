// What `init` generates.

import * as z from "zod";
import { guardFiles, HOOK_FILE, LEAD_SCRIPT, leadScript } from "../../guard/hooks.ts";
import { formatJson } from "../../platform/data-files.ts";
import { HOME, INSTRUCTIONS_FILE, MCP_FILE, OUTCOME_MARK } from "../../platform/paths.ts";
import { quote } from "../../platform/shell.ts";
import { fill, template } from "../../platform/templates.ts";
import { agentPath } from "../../teams/agents/agent-file.ts";
import { agentText, renderAgents } from "../../teams/agents/render.ts";
import { READING_AGENTS } from "../../teams/agents/tools.ts";
import { configSchema } from "../../teams/config.ts";
import { knownServers } from "../../teams/mcp.ts";
import { rolesShownChange } from "../../teams/patterns/pattern.ts";
import { patternSchema } from "../../teams/patterns/schema.ts";
import type { Teams } from "../../teams/project.ts";
import { devcontainerFiles, formatServer, HOOK } from "./slots.ts";

export const SETUP_SCRIPT = `${HOME}/setup.sh`;
// A hook starts in the container's workspaceFolder, which in a monorepo lies below the root.
const SETUP_COMMAND = `cd ./$(git rev-parse --show-cdup) && bash ${SETUP_SCRIPT}`;

/** Everything that the config asks for, as text by slot. */
export function packPieces(root: string, teams: Teams, configText: string): Map<string, string> {
  const { config } = teams;
  const agents = renderAgents(teams);
  const pieces = new Map(agents.map((agent) => [agentPath(agent.name), agentText(agent, root)]));
  // Prettier wants a blank line beside each of our markers.
  pieces.set(`${INSTRUCTIONS_FILE}#guardrails`, `\n${template(`${config.language}/guardrails.md`)}\n`);
  pieces.set(`${HOME}/.gitattributes`, template("gitattributes"));
  // ripgrep reads it, and so our files stay out of an agent's searches.
  const ignored = ["agent-patterns/*.*", ...agents.map(({ name }) => `agents/${name}.agent.md`)];
  pieces.set(".github/.ignore", `${ignored.join("\n")}\nagent-patterns/schemas/\n`);
  const shown = [...teams.catalog.values()].flatMap(({ steps }) => rolesShownChange(steps));
  const judges = shown.map(([{ agent }]) => agent);
  for (const [path, text] of guardFiles(config.gh.allow))
    if (path !== HOOK_FILE || config.guard === "always") pieces.set(path, text);
  const safe = [...agents.flatMap(({ name, role }) => (role ? name : [])), ...READING_AGENTS];
  pieces.set(LEAD_SCRIPT, leadScript(config.language, safe, [...new Set(judges)]));
  // An editor cannot find a global install, and there is no URL to fetch them from.
  const isUsed = (file: string): boolean =>
    file === PATTERN_SCHEMA_FILE
      ? [...teams.sources.values()].some(({ own }) => own)
      : /^\W*yaml-language-server:.*config\.schema/m.test(configText);
  for (const [file, text] of jsonSchemas()) if (isUsed(file)) pieces.set(`${HOME}/schemas/${file}`, text);

  for (const [name, { server }] of knownServers())
    if (name in config.mcp) pieces.set(`${MCP_FILE}#${name}`, formatServer(server));

  if (config.devcontainer) {
    const install = `\ninstall_agent_patterns ${quote(config.package ?? "")}\n`;
    pieces.set(SETUP_SCRIPT, template("devcontainer/setup.sh") + install);
    for (const file of devcontainerFiles(root)) pieces.set(`${file}#${HOOK}`, SETUP_COMMAND);
  }
  if (config.actions) {
    const view = { package: config.package && JSON.stringify(config.package), mark: OUTCOME_MARK };
    const workflow = fill("actions/workflow.yml", { ...view, shared: true });
    pieces.set(".github/workflows/agent-patterns.yml", workflow);
    pieces.set(".github/workflows/agent-patterns-check.yml", fill("actions/check.yml", view));
  }
  return pieces;
}

export const PATTERN_SCHEMA_FILE = "pattern.schema.json";

/** The JSON Schemas from which editors complete pattern.yaml and config.yaml, as text by file name. */
export function jsonSchemas(): Map<string, string> {
  return new Map([
    [PATTERN_SCHEMA_FILE, jsonSchema("An agent-patterns pattern", patternSchema)],
    ["config.schema.json", jsonSchema("The agent-patterns config", configSchema)],
  ]);
}

function jsonSchema(title: string, schema: z.ZodType): string {
  // Draft 7 is what YAML editors know best. As input, a key with a default is optional.
  const json = z.toJSONSchema(schema, {
    target: "draft-7",
    io: "input",
    override({ jsonSchema: node }) {
      // A key is always text. The object is copied because values share it.
      if (typeof node.propertyNames === "object")
        node.propertyNames = { ...node.propertyNames, type: undefined };
    },
  });
  return `${formatJson({ title, ...json })}\n`;
}
