import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../platform/errors.ts";
import { findProgram } from "../../platform/programs.ts";
import { agentShell } from "../../platform/system.ts";
import { type RepoHook, repoHooks } from "./repo-hooks.ts";

export interface BrokenHook {
  message: string;
  /** Copilot takes a failed preToolUse or permissionRequest hook for a refusal, and passes over any other. */
  deniesTools: boolean;
}

export const BROKEN_HOOK_FIX = "Install or restore it, or take the hook out of that file.";

// The tools that a team cannot do without, under Copilot's names and Claude Code's.
const TOOLS = [agentShell(), "view", "create", "edit", "grep", "glob", "task"];
const CLAUDE_TOOLS = ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "Agent", "Task"];
const INTERPRETER = /^(sh|bash|zsh|node|python3?|ruby|perl|pwsh)$/;
const BUILT_IN =
  /^(\.|:|\[\[?|!|alias|builtin|cd|command|declare|echo|eval|exec|exit|export|false|hash|kill|let|local|mapfile|printf|pwd|read|readonly|return|set|shift|shopt|source|test|time|trap|true|type|ulimit|umask|unset|wait)$/;

/** The repo's hooks that are sure to fail, because their program or script is not there. */
export function brokenHooks(root: string, env: NodeJS.ProcessEnv): BrokenHook[] {
  return repoHooks(root).flatMap((hook) => {
    const fault = faultOf(hook, root, env);
    const message = `The ${hook.event} hook in ${hook.file} ${fault}.`;
    return fault ? [{ message, deniesTools: guardsNeededTool(hook) }] : [];
  });
}

export function refuseBrokenHooks(root: string, env: NodeJS.ProcessEnv): void {
  const messages = brokenHooks(root, env).flatMap(({ message, deniesTools }) =>
    deniesTools ? [message] : [],
  );
  if (messages.length === 0) return;
  throw new UserError({
    code: "broken-hook",
    message: `${messages.join("\n")}\nCopilot would deny the team's tool calls.`,
    hint: BROKEN_HOOK_FIX,
  });
}

function faultOf(hook: RepoHook, root: string, env: NodeJS.ProcessEnv): string | undefined {
  const { entry } = hook;
  const [program, script] = wordsOf(hook, root);
  if (!program || /[$~]/.test(entry.cwd ?? "") || entry.env?.PATH !== undefined) return undefined;
  const cwd = resolve(root, entry.cwd ?? "");
  const isPath = /[\\/]/.test(program);
  if (!findProgram(isPath ? resolve(cwd, program) : program, env)) {
    const isThere = isPath && existsSync(resolve(cwd, program));
    return `runs ${program}, which ${isThere ? "is not executable" : "was not found"}`;
  }
  // Without an extension it could be a module, or a file that the interpreter finds by itself.
  const namesFile =
    INTERPRETER.test(program) && script && /^[^-].*\.(sh|[cm]?[jt]s|py|rb|pl|ps1)$/.test(script);
  return namesFile && !existsSync(resolve(cwd, script)) ? `runs ${script}, which was not found` : undefined;
}

/** The words of a hook that is one plain command. Any other could be ready for a missing program, so it has none. */
function wordsOf({ file, entry }: RepoHook, root: string): string[] {
  if (entry.exec) {
    const words = [entry.exec, ...(entry.args ?? [])].slice(0, 2);
    return words.filter((_, place) => !/[$~]/.test(words.slice(0, place + 1).join("")));
  }
  if (agentShell() !== "bash") return [];
  if (entry.powershell && !entry.bash && !entry.command) return ["pwsh"];
  const line = (entry.bash ?? entry.command ?? "").trim();
  const folders: Record<string, string> = {
    CLAUDE_PROJECT_DIR: root,
    COPILOT_PROJECT_DIR: root,
    COPILOT_HOOK_DIR: dirname(join(root, file)),
  };
  const variable = /\$\{?(CLAUDE_PROJECT_DIR|COPILOT_PROJECT_DIR|COPILOT_HOOK_DIR)\b\}?/g;
  if (/[\n;&|<>(){}`$\\*?[~#]/.test(line.replace(variable, ""))) return [];
  const words = (line.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2").replace(variable, (_, name: string) => folders[name] ?? ""),
  );
  return BUILT_IN.test(words[0] ?? "") || /^\w+=/.test(line) ? [] : words;
}

function guardsNeededTool({ event, entry: { matcher } }: RepoHook): boolean {
  if (!/^(preToolUse|permissionRequest)$/i.test(event)) return false;
  const isClaudeFormat = event.startsWith("P");
  if (!matcher || (isClaudeFormat && matcher === "*")) return true;
  try {
    const pattern = new RegExp(`^(?:${matcher})$`);
    return [...TOOLS, ...(isClaudeFormat ? CLAUDE_TOOLS : [])].some((tool) => pattern.test(tool));
  } catch {
    return false; // Copilot skips such a hook.
  }
}
