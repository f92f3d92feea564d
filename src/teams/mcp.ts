import { join } from "node:path";
import * as z from "zod";
import { mapValues } from "../platform/collections.ts";
import { parseJsonc } from "../platform/data-files.ts";
import { readText } from "../platform/files.ts";
import { MCP_FILE } from "../platform/paths.ts";
import { template } from "../platform/templates.ts";

// Loose, because Copilot knows more keys than we need to, and they are passed on as they are.
const server = z
  .looseObject({
    command: z.string().min(1).optional(),
    args: z.array(z.string()).optional(),
    url: z.string().min(1).optional(),
  })
  .refine(({ command, url }) => command ?? url, 'Give the server a "command" or a "url"');
const servers = z.record(z.string(), server);

const isEmpty = (keys: object): boolean =>
  Object.keys(keys).every((key) => ["$schema", "inputs"].includes(key));
const file = z
  .looseObject({ mcpServers: servers.optional(), servers: servers.optional() })
  .refine((keys) => keys.mcpServers ?? keys.servers ?? isEmpty(keys), 'Put the servers under "mcpServers"');

export type McpServer = z.infer<typeof server>;
export type McpServers = Record<string, McpServer>;

/** Also takes what VS Code writes and Copilot refuses: comments, and a `servers` key. */
export function parseMcpServers(text: string, shownAs: string = MCP_FILE): McpServers {
  const { servers, mcpServers } = parseJsonc(shownAs, text, file);
  return { ...servers, ...mcpServers };
}

export function readMcpServers(root: string): McpServers {
  return parseMcpServers(readText(join(root, MCP_FILE), MCP_FILE) ?? "{}");
}

/** VS Code asks the person for `${input:…}` values. Copilot CLI would pass them on as they stand. */
export function needsVsCodeInput(entry: McpServer): boolean {
  return /\$\{input:/.test(JSON.stringify(entry));
}

/** The servers in the one form that Copilot takes. */
export function forCopilot(entries: McpServers): string {
  const mcpServers = mapValues(entries, (entry) => ({ type: entry.url && "http", ...entry }));
  return JSON.stringify({ mcpServers });
}

/** `roles` get it at first. The config has the last word. */
export type KnownServer = { roles: string[]; server: McpServer };

/** The servers that `init --mcp` can add, each from its maker. */
export function knownServers(): Map<string, KnownServer> {
  return new Map(Object.entries(JSON.parse(template("mcp-servers.json"))));
}
