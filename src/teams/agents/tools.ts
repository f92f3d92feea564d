// Copilot CLI's tools. test/contract/tools.test.ts holds each group that is `offline` to the real CLI.

import { findTypo } from "../../platform/spelling.ts";

export interface ToolGroup {
  /** Listed in an agent's `tools`, it grants the whole group. */
  name: string;
  purpose: string;
  tools: string[];
  /** What stands in for those on some models. */
  variants: string[];
  /** The tools on Windows, where they differ. */
  windows: string[];
  /** Other spellings that grant the group or a part of it, in any letter case and after any `prefix/`. */
  aliases: string[];
  /** VS Code's and Claude Code's spellings that mean this group, but grant nothing. */
  dropped: string[];
  /** The counterparts in Claude Code. */
  claude: string[];
  /** Whether a session with no account and no terminal offers it. The rest is from GitHub's documentation. */
  offline: boolean;
}

const words = (text = ""): string[] => text.match(/\S+/g) ?? [];

const LISTS = ["tools", "variants", "windows", "aliases", "dropped", "claude"] as const;
type Lists = Partial<Record<(typeof LISTS)[number], string>>;
const ONLINE_ONLY = ["web", "ask_user", "exit_plan_mode"];

function group(name: string, purpose: string, lists: Lists): ToolGroup {
  const spelled = LISTS.map((list) => [list, words(lists[list])]);
  return { name, purpose, ...Object.fromEntries(spelled), offline: !ONLINE_ONLY.includes(name) };
}

export const TOOL_GROUPS: readonly ToolGroup[] = [
  group("read", "Read files and list folders", {
    tools: "view",
    aliases: "NotebookRead readFile",
    dropped: "read/* LS viewImage listDirectory",
    claude: "Read",
  }),
  group("search", "Find files and text", {
    tools: "grep glob",
    variants: "rg",
    aliases: "codebase textSearch fileSearch",
    dropped: "search/* usages searchResults findTestFiles",
    claude: "Grep Glob",
  }),
  group("edit", "Create and change files", {
    tools: "create edit",
    variants: "apply_patch",
    aliases: "Write MultiEdit NotebookEdit editFiles createFile createDirectory",
    dropped: "edit/* editNotebook createJupyterNotebook rename",
    claude: "Write Edit",
  }),
  group("execute", "Run commands", {
    tools: "bash read_bash stop_bash list_bash",
    windows: "powershell read_powershell write_powershell stop_powershell list_powershell",
    aliases: "shell runCommands runInTerminal",
    dropped: `execute/* terminal terminalCommand getTerminalOutput awaitTerminal killTerminal
      sendToTerminal runTasks runTask createAndRunTask getTaskOutput runTests BashOutput KillShell`,
    claude: "Bash",
  }),
  group("agent", "Delegate to other agents", {
    tools: "task read_agent list_agents write_agent",
    aliases: "custom-agent runSubagent",
    dropped: "agent/*",
    claude: "Agent",
  }),
  group("todo", "Keep a list of tasks", {
    tools: "update_todo",
    aliases: "todos TodoWrite",
    dropped: "TodoRead TaskCreate TaskUpdate",
    claude: "TodoWrite TaskCreate TaskUpdate",
  }),
  group("web", "Fetch and search the web", {
    tools: "web_fetch web_search",
    aliases: "WebFetch WebSearch fetch",
    claude: "WebFetch WebSearch",
  }),
  group("ask_user", "Ask the person", {
    tools: "ask_user",
    dropped: "AskUserQuestion askQuestions",
    claude: "AskUserQuestion",
  }),
  group("exit_plan_mode", "Offer a plan for approval, after /plan", {
    tools: "exit_plan_mode",
    claude: "ExitPlanMode",
  }),
];

/** Tools in no group, which are listed by their own name. */
export const OTHER_TOOLS = words(`sql skill lsp tool_search_tool report_intent fetch_copilot_cli_documentation
  ide-get_selection ide-get_diagnostics`);

export const GITHUB_SERVER = "github-mcp-server";

/** The built-in GitHub server's tools, which only read. */
export const GITHUB_TOOLS = words(`actions_get actions_list get_job_logs get_commit list_commits list_branches
  get_file_contents issue_read list_issues search_issues pull_request_read list_pull_requests
  search_pull_requests search_code search_repositories search_users get_copilot_space`);

export const CLAUDE_ONLY_TOOLS = words("CronCreate EnterPlanMode EnterWorktree ToolSearch");

/** VS Code writes its own tools as `set/tool`, which looks like an MCP server's. */
const VS_CODE_SETS = words("read search edit execute agent web vscode runCommands runTasks runNotebooks");

/** VS Code's tools that work on the editor itself. */
export const VS_CODE_ONLY_TOOLS =
  words(`vscode vscodeAPI extensions new problems openSimpleBrowser browser think
  terminalSelection terminalLastCommand testFailure changes runNotebooks githubRepo`);

export const BUILT_IN_AGENTS = words("explore task general-purpose code-review research security-review");

/** Copilot's own agents that can neither edit nor push under a lead of ours. */
export const READING_AGENTS: readonly string[] = ["explore", "code-review", "task"];

const lower = (text: string): string => text.toLowerCase();
const lastPart = (tool: string): string => lower(tool.slice(tool.lastIndexOf("/") + 1));

function groupsBy(spellings: (group: ToolGroup) => string[]): Map<string, ToolGroup> {
  return new Map(TOOL_GROUPS.flatMap((group) => spellings(group).map((word) => [lower(word), group])));
}

const ACCEPTED = groupsBy(({ name, tools, variants, windows, aliases }) =>
  [name, tools, variants, windows, aliases].flat(),
);
const DROPPED = groupsBy(({ dropped }) => dropped);
const EDITOR_SETS = new Set(VS_CODE_SETS.map(lower));
const NO_COUNTERPART = new Set([...VS_CODE_ONLY_TOOLS, ...CLAUDE_ONLY_TOOLS].map(lower));
const REAL_NAMES = [...TOOL_GROUPS.flatMap(({ name, tools }) => [name, ...tools]), ...OTHER_TOOLS];

/** The group that this spelling grants, or a part of. Copilot ignores a prefix: `any/bash` is the shell. */
export function toolGroup(tool: string): ToolGroup | undefined {
  return ACCEPTED.get(lastPart(tool));
}

/** The two parts of `server/tool`, unless it is one of VS Code's own `set/tool`. */
export function parseMcpTool(tool: string): { server: string; name: string } | undefined {
  const [, server, name] = /^([^/(*]+)\/(.+)/.exec(tool) ?? [];
  return server && name && !EDITOR_SETS.has(lower(server)) ? { server, name } : undefined;
}

/** Whether an agent file's `tools` grants any of the groups. No list at all grants everything. */
export function grants(tools: readonly string[] | undefined, ...groups: string[]): boolean {
  return tools?.some((tool) => tool === "*" || groups.includes(toolGroup(tool)?.name ?? "")) ?? true;
}

/** Whether an agent file's `tools` lets it edit or run commands. */
export function grantsChange(tools: readonly string[] | undefined): boolean {
  return grants(tools, "edit", "execute");
}

/** Whether Copilot CLI makes nothing of this spelling. `server/tool` may be anyone's, so it passes. */
export function isDropped(tool: string, servers: readonly string[]): boolean {
  const word = lower(tool);
  if (word === "*" || toolGroup(word) || OTHER_TOOLS.includes(word) || parseMcpTool(word)) return false;
  // A known server's tools also go by the names that the model sees: server-tool.
  const prefixes = [GITHUB_SERVER, ...servers].flatMap((server) => [`${server}-`, `${server}/`]);
  return !prefixes.some((prefix) => word.startsWith(lower(prefix)));
}

/** What to write in place of a dropped spelling, if Copilot CLI has a counterpart. */
export function rightName(tool: string, servers: readonly string[]): string | undefined {
  const [, server, name = "*"] = /^mcp__(.+?)(?:__(.+))?$/.exec(tool) ?? [];
  if (server) return `${server}/${name}`;
  // Claude Code narrows a tool in brackets: Bash(git:*).
  const word = lower(tool).replace(/\(.*/s, "").trim();
  if (["github", ...servers].some((known) => lower(known) === word)) return `${tool}/*`;

  const last = lastPart(word);
  const group = toolGroup(word) ?? DROPPED.get(word) ?? DROPPED.get(last);
  if (group) return group.name;
  return NO_COUNTERPART.has(last) || word !== last ? undefined : findTypo(word, REAL_NAMES);
}
