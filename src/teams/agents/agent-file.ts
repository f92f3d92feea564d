import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import matter from "gray-matter";
import { Document, Scalar, visit } from "yaml";
import * as z from "zod";
import { compact } from "../../platform/collections.ts";
import { errorMessage, FileError, orUserError, type Problem, UserError } from "../../platform/errors.ts";
import { namesIn, readText } from "../../platform/files.ts";
import { AGENTS_FOLDER } from "../../platform/paths.ts";
import { check, type KeyPath, type SchemaError } from "../../platform/schema.ts";
import { lineAt, normalize } from "../../platform/text.ts";

/** Copilot loads these too, except where AGENTS_FOLDER has an agent of the same id. */
export const CLAUDE_FOLDER = ".claude/agents";

export interface AgentFile extends AgentDocument {
  file: string;
  /** What `task` knows it by: its `name`, or else its id. */
  name: string;
  /** Undefined grants every tool. */
  tools?: string[];
  /** The MCP servers that it brings along. */
  servers: string[];
  /** The line of a top-level key, or 1 when it is absent. */
  lineOf(key: PropertyKey): number;
  bodyLine: number;
}

export function agentPath(agent: string): string {
  return `${AGENTS_FOLDER}/${agent}.agent.md`;
}

/** Copilot keeps one agent for each id: the path below `agents/`, with `--` between its parts. */
export function agentId(file: string): string {
  const below = /(?:^|.*[\\/])agents[\\/](.+)/.exec(file)?.[1] ?? file.replace(/^.*[\\/]/, "");
  return below.replace(/(\.agent)?\.md$/, "").replace(/[\\/]/g, "--");
}

/** Reads an agent as Copilot does, and refuses one that Copilot would not load. */
export function parseAgent(file: string, text: string): AgentFile {
  const tooLarge = { file, line: 1, message: "It is over Copilot's limit of 1 MiB.", fix: "Shorten it." };
  if (Buffer.byteLength(text) > 2 ** 20) throw new FileError("invalid-agent", [tooLarge]);
  const document = parseFrontmatter(file, text);
  const result = check(agentKeys, document.data);
  const lineOf = ([key = ""]: KeyPath): number => document.lineOf(key);
  const locate = ({ path, ...rest }: SchemaError): Problem => ({ file, line: lineOf(path), ...rest });
  if (result.errors) throw new FileError("invalid-agent", result.errors.map(locate));
  const { name, tools: given, "mcp-servers": servers } = result.value;
  const tools = typeof given === "string" ? compact(given.split(",").map((tool) => tool.trim())) : given;
  return { ...document, file, name: name || agentId(file), tools, servers: Object.keys(servers ?? {}) };
}

/** The files that Copilot takes for agents, as paths from the folder. It follows links and skips dot files. */
export function agentFilesIn(folder: string, above: readonly string[] = []): string[] {
  const names = namesIn(folder).filter((name) => !name.startsWith("."));
  if (names.length === 0) return [];
  const trail = [...above, realpathSync(folder)];
  return names.flatMap((name) => {
    const path = join(folder, name);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return stats && name.endsWith(".md") ? [name] : [];
    const isLoop = trail.includes(realpathSync(path));
    return isLoop ? [] : agentFilesIn(path, trail).map((file) => `${name}/${file}`);
  });
}

/** The agents that Copilot would load from the folder, less the files that `skip` picks. */
export function agentsIn(folder: string, shownAs: string, skip?: (file: string) => boolean): AgentFile[] {
  return agentFilesIn(folder).flatMap((name) => {
    const file = `${shownAs}/${name}`;
    if (skip?.(file)) return [];
    const agent = orUserError(() => parseAgent(file, readText(join(folder, name)) ?? ""));
    return agent instanceof UserError ? [] : agent;
  });
}

// The frontmatter keys that Copilot CLI reads. One wrong value, even an empty one, and it drops the agent.

const texts = z.array(z.string());
const textMap = z.record(z.string(), z.string());
const flag = z.boolean().optional();

// Stricter than an MCP config file, where `tools`, `args` and a remote server's `type` may be left out.
const shared = { tools: texts, timeout: z.number().optional() };
const local = z.object({
  ...shared,
  type: z.enum(["local", "stdio"]).optional(),
  command: z.string(),
  args: texts,
  env: textMap.optional(),
  cwd: z.string().optional(),
});
const remote = z.object({
  ...shared,
  type: z.enum(["http", "sse"]),
  url: z.string(),
  headers: textMap.optional(),
});
const server = z.discriminatedUnion("type", [local, remote], "Write local, stdio, http or sse");

const agentKeys = z.object({
  name: z.string().optional(),
  description: z.string(),
  tools: z.union([texts, z.string()]).optional(),
  model: z.union([z.string(), z.array(z.union([z.string().min(1), z.object({})])).min(1)]).optional(),
  "model-policy": z.enum(["preferred", "required"]).optional(),
  "reasoning-effort": z.string().optional(),
  "mcp-servers": z.record(z.string(), server).nullish(),
  skills: texts.optional(),
  hooks: z.record(z.string(), z.array(z.object({}))).optional(),
  github: z.object({}).optional(),
  "user-invocable": flag,
  "disable-model-invocation": flag,
  infer: flag,
  "include-custom-instructions": flag,
  "deferred-tool-loading": flag,
});

export const AGENT_KEYS = Object.keys(agentKeys.shape);

export type AgentDocument = { data: Record<string, unknown>; body: string };

/** Splits an agent file. Only a bare `---` opens it, since gray-matter would run a `---js` block. */
export function parseFrontmatter(file: string, saved: string): Omit<AgentFile, "file" | "name" | "servers"> {
  const text = normalize(saved);
  const refuse = (line: number, message: string, fix: string): FileError =>
    new FileError("invalid-agent", [{ file, line, message, fix }]);
  if (text.startsWith("---\r")) throw refuse(1, "The lines end in a bare CR.", "Save it with LF or CRLF.");
  if (!/^---[ \t]*\n/.test(text)) {
    const fix = "Make --- its very first line. If it is not an agent, move it out of the folder.";
    throw refuse(1, "The file does not start with YAML frontmatter.", fix);
  }
  const end = text.indexOf("\n---") + 1;
  if (end === 0 || !/^---[ \t]*(\n|$)/.test(text.slice(end)))
    throw refuse(lineAt(text, end), "The frontmatter is never closed.", "End it with a line of just ---.");

  const lines = text.slice(0, end).split("\n");
  // The engine below would let this pass, and Copilot does not.
  const tabbed = lines.findIndex(
    (line, index) => line.startsWith("\t") && /:\s*$/.test(lines[index - 1] ?? ""),
  );
  if (tabbed >= 0) throw refuse(tabbed + 1, "The frontmatter is indented with a tab.", "Use spaces.");

  const keys = lines.map((line) => /^["']?([^\s"':]+)["']?\s*:/.exec(line)?.[1]);
  const lineOf = (key: PropertyKey): number => keys.indexOf(String(key)) + 1 || 1;
  try {
    // gray-matter's own YAML engine forgives what Copilot's does, such as a [list] that goes on
    // unindented; `yaml` does not. Passing options turns off a cache that hides a second parse error.
    const { data, content } = matter(text, {});
    // Copilot's YAML has no dates.
    const entries = Object.entries(data ?? {}).map(([key, value]) => [key, value?.toJSON?.() ?? value]);
    return { data: Object.fromEntries(entries), body: content, lineOf, bodyLine: lines.length + 1 };
  } catch (error) {
    const { reason = errorMessage(error), mark } = error as { reason?: string; mark?: { line: number } };
    const fix = "Indent with spaces, and quote text that holds a colon or starts with a symbol.";
    throw refuse((mark?.line ?? 0) + 1, `The frontmatter is not valid YAML: ${reason}.`, fix);
  }
}

export function withFrontmatter({ data, body }: AgentDocument): string {
  const document = new Document(data);
  // A hook has both kinds of quote. As a block it needs no escapes, which Prettier would rewrite.
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === "string" && node.value.includes('"') && node.value.includes("'"))
        node.type = Scalar.BLOCK_LITERAL;
    },
  });
  return `---\n${document.toString({ lineWidth: 0 })}---\n\n${body.trim()}\n`;
}
