import { type ParseError, parse } from "jsonc-parser";
import * as z from "zod";
import { parseMcpServers } from "../mcp/config.ts";
import { readText } from "../platform/files.ts";
import { parseJsonc } from "../platform/jsonc.ts";
import { MCP_FILE } from "../platform/places.ts";
import { lineAt } from "../platform/text.ts";
import { attempt, type Finding, finding } from "./finding.ts";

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

export interface McpReport {
  servers: string[];
  findings: Finding[];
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

  const findings = departures(text, key).map(({ offset, fault, fix }) => {
    const [rule, reader] = isPassedByRun
      ? (["mcp-dialect", "Only `agent-patterns run` can load this file: Copilot CLI"] as const)
      : (["invalid-mcp", "Copilot CLI"] as const);
    return finding(rule, file, lineAt(text, offset), `${reader} refuses ${fault}. ${fix}`);
  });
  const input = text.search(/\$\{input:/);
  if (input >= 0) {
    const message = "Only VS Code asks for an input's value. Use an environment variable.";
    findings.push(finding("mcp-dialect", file, lineAt(text, input), message));
  }
  return { servers: Object.keys((key ? keys[key] : keys) ?? {}), findings };
}

/** What VS Code allows and Copilot CLI does not. */
function departures(text: string, key?: string): { offset: number; fault: string; fix: string }[] {
  const errors: ParseError[] = [];
  parse(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  return [
    text.startsWith("\uFEFF") && {
      offset: 0,
      fault: "a byte order mark",
      fix: "Save it as UTF-8 without one.",
    },
    errors[0] && { offset: errors[0].offset, fault: "comments and trailing commas", fix: "Remove them." },
    key === "servers" && {
      offset: text.indexOf('"servers"'),
      fault: 'VS Code\'s "servers" key',
      fix: 'Rename it to "mcpServers".',
    },
  ].flatMap((departure) => departure || []);
}
