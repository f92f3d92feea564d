// Copilot CLI's tools. test/contract/tools.test.ts holds each group that is `offline` to the real CLI.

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

type Lists = Partial<Record<"tools" | "variants" | "windows" | "aliases" | "dropped" | "claude", string>>;

function group(name: string, purpose: string, lists: Lists, offline = true): ToolGroup {
  return {
    name,
    purpose,
    tools: words(lists.tools),
    variants: words(lists.variants),
    windows: words(lists.windows),
    aliases: words(lists.aliases),
    dropped: words(lists.dropped),
    claude: words(lists.claude),
    offline,
  };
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
  group(
    "web",
    "Fetch and search the web",
    {
      tools: "web_fetch web_search",
      aliases: "WebFetch WebSearch fetch",
      claude: "WebFetch WebSearch",
    },
    false,
  ),
  group(
    "ask_user",
    "Ask the person",
    { tools: "ask_user", dropped: "AskUserQuestion askQuestions", claude: "AskUserQuestion" },
    false,
  ),
  group(
    "exit_plan_mode",
    "Offer a plan for approval, after /plan",
    { tools: "exit_plan_mode", claude: "ExitPlanMode" },
    false,
  ),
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
export const VS_CODE_SETS = words(
  "read search edit execute agent web vscode runCommands runTasks runNotebooks",
);

/** VS Code's tools that work on the editor itself. */
export const VS_CODE_ONLY_TOOLS =
  words(`vscode vscodeAPI extensions new problems openSimpleBrowser browser think
  terminalSelection terminalLastCommand testFailure changes runNotebooks githubRepo`);

export const BUILT_IN_AGENTS = words("explore task general-purpose code-review research security-review");
