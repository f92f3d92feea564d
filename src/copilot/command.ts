// How Copilot is started: its program, its command line, and the plugin and the home of one launch.

import { mkdirSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import type { Guard } from "../guard/guard.ts";
import { REMOTE_WRITER_MATCHER } from "../guard/hooks.ts";
import { GUARD_VARIABLE } from "../guard/variables.ts";
import { HOOK_PROGRAM } from "../package.ts";
import { onSignals } from "../platform/async.ts";
import { systemCode, UserError } from "../platform/errors.ts";
import { SIGNALLED } from "../platform/execute.ts";
import { makeLink, makePrivateFolder, namesIn } from "../platform/files.ts";
import { killMarked, signalMarked, trackChild } from "../platform/processes.ts";
import { commandLine, findProgram, quote } from "../platform/shell.ts";
import { agentShell } from "../platform/system.ts";
import { isOlder } from "../platform/text.ts";
import { forCopilot, type McpServers } from "../teams/mcp.ts";
import type { HostOptions } from "./host.ts";
import { requireHooks } from "./settings.ts";

export function findCopilot(env: NodeJS.ProcessEnv = process.env): string {
  const path = findProgram("copilot", env);
  if (path) return path;
  const hint = "Install it with `npm install -g @github/copilot`.";
  throw new UserError("no-copilot", "GitHub Copilot CLI is not on PATH.", hint);
}

/** test/contract/acp.test.ts passes on it. */
const OLDEST_COPILOT = "1.0.97";

export const UPDATE_COPILOT = "Run `npm install -g @github/copilot`, or `copilot update`.";

/** An older one starts and answers, but a budget or a guard would fail without a word. */
export function requireCopilot(version: string | undefined): void {
  if (version !== undefined && !isOlder(version, OLDEST_COPILOT)) return;
  const message = `Copilot CLI ${version ?? "does not report its version, so it"} is too old: a run needs ${OLDEST_COPILOT} or later. Earlier ones ignore the hooks in an agent's file, so an agent could push.`;
  throw new UserError("old-copilot", message, UPDATE_COPILOT);
}

export function checkCopilotLaunch(cwd: string, env: NodeJS.ProcessEnv): void {
  findCopilot(env);
  requireHooks(cwd, env);
}

type CopilotCommand = [file: string, args: string[]];

/** The command line of a guarded Copilot. Writes the files that it names into the guard's folder. */
export function copilotCommand(guard: Guard, flags: string[], setup: Launch): CopilotCommand {
  const plugin = join(guard.folder, "plugin");
  // A copy, so that what runs is what the person was shown.
  const mcpFile = join(guard.folder, "mcp-config.json");
  writePlugin(plugin, setup);
  writeFileSync(mcpFile, forCopilot(setup.servers));
  const ours = ["--plugin-dir", plugin, "--additional-mcp-config", `@${mcpFile}`];
  return [findCopilot(guard.env), [...flags, ...ours, ...chosenFlags(setup)]];
}

/** With `allowTools` alone, paths outside the roles' folder, and URLs, are still asked about. */
export function chosenFlags({ yolo, allowTools, model, passed }: HostOptions): string[] {
  const grants = yolo ? ["--yolo"] : allowTools ? ["--allow-all-tools"] : [];
  return [...grants, ...(model ? ["--model", model] : []), ...passed];
}

export const PLUGIN_NAME = "agent-patterns";

/** Entries of hooks.json, by event. */
export type Hooks = Record<string, object[]>;

interface Launch extends HostOptions {
  servers: McpServers;
  hooks: Hooks;
  /** Agent files' text by name. Copilot knows them as `agent-patterns:<name>`, which nothing can shadow. */
  agents?: Record<string, string>;
}

/** A hook that runs src/cli/hook.ts. */
export function programHook(args: string[], matcher?: string): object {
  return { type: "command", matcher, exec: process.execPath, args: [HOOK_PROGRAM, ...args] };
}

/**
 * A hook that may show progress. Copilot reads that only from a shell's hook, and would take it for the reply of any
 * other. With a `path`, it has nothing to do until that exists, which a shell sees in a tenth of Node's start.
 */
export function shellHook(args: string[], matcher?: string, path?: string): object {
  if (agentShell() !== "bash") return programHook(args, matcher);
  const command = `exec ${commandLine([process.execPath, HOOK_PROGRAM, ...args, "progress"])}`;
  const bash = path ? `if [ -e ${quote(path)} ]; then ${command}; fi; cat > /dev/null` : command;
  return { type: "command", matcher, bash };
}

/** Writes the plugin for one launch. Unlike the repo's own hooks, a plugin's need no folder trust. */
function writePlugin(folder: string, { hooks, agents = {} }: Launch): void {
  const ours = [programHook(["deny"], REMOTE_WRITER_MATCHER), programHook(["powershell"], "powershell")];
  const preToolUse = [...ours, ...(hooks.preToolUse ?? [])];
  mkdirSync(join(folder, "agents"), { recursive: true });
  writeFileSync(join(folder, "plugin.json"), JSON.stringify({ name: PLUGIN_NAME }));
  writeFileSync(join(folder, "hooks.json"), JSON.stringify({ version: 1, hooks: { ...hooks, preToolUse } }));
  for (const [name, text] of Object.entries(agents))
    writeFileSync(join(folder, "agents", `${name}.agent.md`), text);
}

/** The conversations, and the index that searches them. */
const HISTORY = /^session-(state$|store\.db)/;
/** Linked even while missing. Copilot moves settings from one to the other, and must not move them into ours. */
const SETTINGS = ["config.json", "settings.json", "permissions-config.json"];

/**
 * A home for one launch: links to all of the person's own, except its history. Copilot has no other way to
 * keep a conversation from being the one that `--continue` opens, and this one needs no undoing after a kill.
 */
export function launchHome(personal: string, folder: string, stateFolder: string): string {
  const home = makePrivateFolder(join(folder, "home"));
  const conversations = makePrivateFolder(join(stateFolder, "conversations"));
  try {
    makePrivateFolder(personal);
    const shared = new Set([...SETTINGS, ...namesIn(personal).filter((name) => !HISTORY.test(name))]);
    for (const name of shared) makeLink(resolve(personal, name), join(home, name));
    makeLink(resolve(conversations), join(home, "session-state"));
  } catch (error) {
    // Windows allows links to files only in Developer Mode. A crowded history is better than no run.
    if (systemCode(error) === "EPERM") return personal;
    throw error;
  }
  return home;
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"] as const;
const GRACE_MS = 5000;

/** Hands the terminal to a guarded program and returns its exit code, as a shell would. */
export async function runInForeground(command: CopilotCommand, cwd: string, guard: Guard): Promise<number> {
  const { env, folder } = guard;
  // npm's `copilot` is a loader that passes no signal on, so the real program is found by its environment.
  const marker = `${GUARD_VARIABLE}=${folder}`;
  const child = execa(...command, { cwd, env, extendEnv: false, stdio: "inherit", reject: false });
  trackChild(child, env);
  const forward = (signal: NodeJS.Signals): void => {
    // The terminal has already sent its own signals to the whole foreground group.
    if (process.stdin.isTTY && (signal === "SIGINT" || signal === "SIGQUIT")) return;
    if (signalMarked(marker, signal) === 0) child.kill(signal);
  };
  const result = await child.finally(onSignals(SIGNALS, forward));
  if (result.exitCode !== undefined) return result.exitCode;
  if (!result.signal) throw result.cause;
  await killMarked(marker, GRACE_MS);
  return SIGNALLED + constants.signals[result.signal];
}
