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
