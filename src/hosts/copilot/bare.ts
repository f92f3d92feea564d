import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { makePrivateFolder } from "../../platform/files.ts";
import { copyTree } from "../../platform/folders.ts";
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

// What Copilot reads as a repo's instructions.
const INSTRUCTIONS = [
  "AGENTS.md",
  "CLAUDE.md",
  "GEMINI.md",
  ".github/copilot-instructions.md",
  ".github/instructions",
];

/** Stands in for the repo, with its instructions alone. Under ACP, Copilot would run the repo's hooks unasked. */
export function bareFolder(root: string, folder: string): string {
  const bare = makePrivateFolder(join(folder, "bare"));
  for (const path of INSTRUCTIONS.filter((path) => existsSync(join(root, path))))
    copyTree(join(root, path), join(bare, path), { followLinks: true });
  return bare;
}

/** Flags for a launch whose roles have `tools: []`. That alone still offers `sql`, and starts every MCP server. */
export function bareFlags(root: string): string[] {
  return [
    "--excluded-tools=sql",
    "--disable-builtin-mcps",
    ...knownServerNames(root).map((name) => `--disable-mcp-server=${name}`),
  ];
}
