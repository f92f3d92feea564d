import { existsSync } from "node:fs";
import { join } from "node:path";
import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod";
import { parseJsonc } from "../../platform/data-files.ts";
import { readText } from "../../platform/files.ts";
import { MCP_FILE } from "../../platform/paths.ts";
import { lineAt } from "../../platform/text.ts";
import { parseMcpServers } from "../../teams/mcp.ts";
import { attempt, type Finding, finding, type Rule } from "./finding.ts";

/** In Copilot's order: of the first two it reads only one. */
export const MCP_FILES = [".mcp.json", ".github/mcp.json", MCP_FILE] as const;

const texts = z.array(z.string()).optional();
const textMap = z.record(z.string(), z.string()).optional();
const REMOTE = ["http", "sse", "streamable-http"];

const server = z
  .object({
    type: z.enum(["local", "stdio", ...REMOTE]).optional(),
    command: z.string().optional(),
    args: texts,
    env: textMap,
    cwd: z.string().optional(),
    url: z.string().min(1).optional(),
    headers: textMap,
    tools: texts,
    timeout: z.int().optional(),
  })
  .refine(
    ({ type = "", command, url }) => (REMOTE.includes(type) ? url : (command ?? url)) !== undefined,
    'Give a local server a "command", and a remote one a "url"',
  );
const servers = z.record(z.string(), server);

export type McpReport = { servers: string[]; findings: Finding[] };

export function checkMcpOrder(root: string): Finding[] {
  const [first, second] = MCP_FILES;
  if (![first, second].every((file) => existsSync(join(root, file)))) return [];
  return [finding("shadowed-mcp", second, 1, `Copilot CLI reads only ${first} when both exist. Merge them.`)];
}

/** Checks an MCP config as Copilot reads it. No server is started. */
export function lintMcp(path: string, file: string): McpReport {
  const { value, findings } = attempt("invalid-mcp", () => check(file, readText(path, file) ?? ""));
  return value ?? { servers: [], findings };
}

function check(file: string, text: string): McpReport {
  const isPassedByRun = file.endsWith(MCP_FILE);
  const keys = parseJsonc(file, text, z.record(z.string(), z.unknown()));
  const key = ["mcpServers", "servers"].find((name) => name in keys);
  if (isPassedByRun) parseMcpServers(text, file);
  // Copilot also takes the servers with no key around them.
  if (key) parseJsonc(file, text, z.object({ [key]: servers }));
  else if (!isPassedByRun) parseJsonc(file, text, servers);

  const findings: Finding[] = [];
  const report = (rule: Rule, offset: number, message: string): unknown =>
    findings.push(finding(rule, file, lineAt(text, offset), message));
  // VS Code allows these, and Copilot CLI does not.
  const start = isPassedByRun ? "Only `agent-patterns run` can load this file: " : "";
  const refuses = (offset: number, fault: string): unknown =>
    report(isPassedByRun ? "mcp-dialect" : "invalid-mcp", offset, `${start}Copilot CLI refuses ${fault}`);
  const errors: ParseError[] = [];
  parse(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  if (text.startsWith("\uFEFF")) refuses(0, "a byte order mark. Save it as UTF-8 without one.");
  if (errors[0]) refuses(errors[0].offset, "comments and trailing commas. Remove them.");
  if (key === "servers")
    refuses(text.indexOf('"servers"'), `VS Code's "servers" key. Rename it to "mcpServers".`);
  const input = text.search(/\$\{input:/);
  if (input >= 0)
    report("mcp-dialect", input, "Only VS Code asks for an input's value. Use an environment variable.");
  return { servers: Object.keys((key ? keys[key] : keys) ?? {}), findings };
}
