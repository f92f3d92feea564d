import { join } from "node:path";
import * as z from "zod";
import { readLoosely } from "../../platform/jsonc.ts";
import { copilotHome } from "./executable.ts";

// Copilot reports a broken file itself.
const mcpFile = z.object({ mcpServers: z.record(z.string(), z.unknown()) }).catch({ mcpServers: {} });

/** The MCP servers that Copilot finds by itself. */
export function knownServerNames(root: string): string[] {
  const files = [
    join(copilotHome(), "mcp-config.json"),
    join(root, ".mcp.json"),
    join(root, ".github/mcp.json"),
  ];
  return files.flatMap((file) => Object.keys(mcpFile.parse(readLoosely(file)).mcpServers));
}

/** Flags for a launch whose roles have `tools: []`. That alone still offers `sql`, and starts every MCP server. */
export function bareFlags(root: string): string[] {
  return [
    "--excluded-tools=sql",
    "--disable-builtin-mcps",
    ...knownServerNames(root).map((name) => `--disable-mcp-server=${name}`),
  ];
}
