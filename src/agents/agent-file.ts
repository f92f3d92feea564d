import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { FileError } from "../platform/errors.ts";
import { namesIn, readText } from "../platform/files.ts";
import { AGENTS_FOLDER } from "../platform/places.ts";
import { check } from "../platform/shape.ts";
import { type ParsedDocument, parseFrontmatter } from "./frontmatter.ts";
import { agentKeys } from "./keys.ts";

/** Copilot loads these too, except where AGENTS_FOLDER has an agent of the same id. */
export const CLAUDE_FOLDER = ".claude/agents";

const MOST_BYTES = 1024 * 1024;

export interface AgentFile extends ParsedDocument {
  file: string;
  /** What `task` knows it by: its `name`, or else its id. */
  name: string;
  /** Undefined grants every tool. */
  tools?: string[];
  /** The MCP servers that it brings along. */
  servers: string[];
}

export function agentPath(agent: string): string {
  return `${AGENTS_FOLDER}/${agent}.agent.md`;
}

/** Copilot keeps one agent for each id: the path below `agents/`, with `--` between its parts. */
export function idOf(file: string): string {
  const below = /(?:^|.*[\\/])agents[\\/](.+)/.exec(file)?.[1] ?? file.replace(/^.*[\\/]/, "");
  return below.replace(/(\.agent)?\.md$/, "").replace(/[\\/]/g, "--");
}

/** Reads an agent as Copilot does, and refuses one that Copilot would not load. */
export function parseAgent(file: string, text: string): AgentFile {
  if (Buffer.byteLength(text) > MOST_BYTES) {
    const problem = {
      file,
      line: 1,
      message: "The file is over Copilot's limit of 1 MiB.",
      fix: "Shorten it.",
    };
    throw new FileError("invalid-agent", [problem]);
  }
  const document = parseFrontmatter(file, text);
  const result = check(agentKeys, document.data);
  if (result.errors) {
    throw new FileError(
      "invalid-agent",
      result.errors.map(({ path, ...rest }) => ({ file, line: document.lineOf(path[0] ?? ""), ...rest })),
    );
  }
  const { name, tools, "mcp-servers": servers } = result.value;
  return {
    ...document,
    file,
    name: name || idOf(file),
    tools: typeof tools === "string" ? tools.split(",").flatMap((tool) => tool.trim() || []) : tools,
    servers: Object.keys(servers ?? {}),
  };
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
    return trail.includes(realpathSync(path))
      ? []
      : agentFilesIn(path, trail).map((file) => `${name}/${file}`);
  });
}

/** The agents that Copilot would load from the folder, less the files that `skip` picks. */
export function agentsIn(
  folder: string,
  shownAs: string,
  skip: (file: string) => boolean = () => false,
): AgentFile[] {
  return agentFilesIn(folder).flatMap((name) => {
    const file = `${shownAs}/${name}`;
    if (skip(file)) return [];
    try {
      return [parseAgent(file, readText(join(folder, name)) ?? "")];
    } catch (error) {
      if (error instanceof FileError) return [];
      throw error;
    }
  });
}
