import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { REMOTE_WRITER_MATCHER } from "../../guard/mcp-tools.ts";
import { programPath } from "../../package.ts";
import { commandLine, quote } from "../../platform/shell.ts";
import { agentShell } from "../../platform/system.ts";

export const PLUGIN_NAME = "agent-patterns";

/** Entries of hooks.json, by event. */
export type Hooks = Record<string, object[]>;

export interface PluginContents {
  hooks?: Hooks;
  /** Agent files' text by name. Copilot knows them as `agent-patterns:<name>`, which nothing can shadow. */
  agents?: Record<string, string>;
}

/** A hook that runs one of `src/cli/programs`. */
export function programHook(program: string, args: string[], matcher?: string): object {
  return { type: "command", matcher, exec: process.execPath, args: [programPath(program), ...args] };
}

/** A hook with nothing to do until `path` exists. A shell sees that in a tenth of the time that Node takes to start. */
export function programHookIf(path: string, program: string, args: string[]): object {
  if (agentShell() !== "bash") return programHook(program, args);
  const command = commandLine([process.execPath, programPath(program), ...args]);
  return { type: "command", bash: `if [ -e ${quote(path)} ]; then exec ${command}; fi; cat > /dev/null` };
}

/** Writes the plugin for one launch. Unlike the repo's own hooks, a plugin's need no folder trust. */
export function writePlugin(folder: string, { hooks = {}, agents = {} }: PluginContents): void {
  const preToolUse = [
    programHook("deny-remote-write", [], REMOTE_WRITER_MATCHER),
    programHook("guard-powershell", [], "powershell"),
    ...(hooks.preToolUse ?? []),
  ];
  mkdirSync(join(folder, "agents"), { recursive: true });
  writeFileSync(join(folder, "plugin.json"), JSON.stringify({ name: PLUGIN_NAME }));
  writeFileSync(join(folder, "hooks.json"), JSON.stringify({ version: 1, hooks: { ...hooks, preToolUse } }));
  for (const [name, text] of Object.entries(agents))
    writeFileSync(join(folder, "agents", `${name}.agent.md`), text);
}
