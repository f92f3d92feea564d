import { realpathSync } from "node:fs";
import { posix, win32 } from "node:path";
import { isWindows } from "./system.ts";

// Git prints C:/Users/me where Node has C:\Users\me, and Windows ignores case. So paths are never compared as text.

const rules = (): typeof posix => (isWindows() ? win32 : posix);

/** With no link in it, and spelled as on disk, as git prints it. Node's usual realpath keeps a wrong case or a short name. */
export function realPath(path: string): string {
  return realpathSync.native(path);
}

/** A path as git and a POSIX shell read it. */
export function withSlashes(path: string): string {
  return path.replaceAll(rules().sep, "/");
}

/** The way down from `folder` to `path`, with slashes. Empty for the folder itself, and undefined outside it. */
export function pathWithin(folder: string, path: string): string | undefined {
  const way = rules().relative(folder, path);
  return rules().isAbsolute(way) || way.split(rules().sep)[0] === ".." ? undefined : withSlashes(way);
}

/** A folder counts as inside itself. */
export function isInside(folder: string, path: string): boolean {
  return pathWithin(folder, path) !== undefined;
}

export function isSamePath(one: string, other: string): boolean {
  return pathWithin(one, other) === "";
}

// Where our files live in a user's repo, from its root.

export const HOME = ".github/agent-patterns";
export const CONFIG_FILE = `${HOME}/config.yaml`;
export const LOCK_FILE = `${HOME}/lock.json`;
export const OWN_PATTERNS = `${HOME}/patterns`;
export const AGENTS_FOLDER = ".github/agents";
export const INSTRUCTIONS_FILE = "AGENTS.md";
export const MCP_FILE = ".copilot/mcp-config.json";

/** Starts each comment in which our workflow tells how a run went. */
export const OUTCOME_MARK = "<!-- agent-patterns outcome -->";
