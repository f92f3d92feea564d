// What Copilot reads by itself: the person's settings, their organization's policy, and the repo's hooks and servers.

import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { readLoosely } from "../platform/data-files.ts";
import { UserError } from "../platform/errors.ts";
import { copyTree, isFolder, makePrivateFolder } from "../platform/files.ts";
import { isInside, withSlashes } from "../platform/paths.ts";
import { hasFlag } from "../platform/shell.ts";
import { managedSettingsFile } from "../platform/system.ts";
import { joinParts } from "../platform/text.ts";
import type { HostOptions } from "./host.ts";

// Copilot also obeys Claude Code's files. In the person's own settings, the key spares a plugin's hooks.
const SETTINGS_FOLDERS = [".github/copilot", ".claude"];
const SETTINGS_FILES = SETTINGS_FOLDERS.flatMap((at) => [`${at}/settings.json`, `${at}/settings.local.json`]);
const hooksOff = z.object({ disableAllHooks: z.literal(true) });

/** Without hooks, MCP tools could write to the remote and a failed model call would look like an answer. */
export function requireHooks(root: string, env: NodeJS.ProcessEnv = process.env): void {
  const managed = managedSettingsFile(env.PROGRAMFILES);
  if (says(managed, z.object({ allowManagedHooksOnly: z.literal(true) }))) {
    const fault = `${managed} sets allowManagedHooksOnly, so Copilot would not run the hooks that guard and end each turn.`;
    const hint = "Ask whoever manages it to allow hooks. `check` works without them.";
    throw new UserError("hooks-disabled", fault, hint);
  }
  const file = SETTINGS_FILES.find((path) => hooksOff.safeParse(readLoosely(join(root, path), path)).success);
  const fault = `${file} sets disableAllHooks, which would turn part of the guard off.`;
  if (file) throw new UserError("hooks-disabled", fault, "Remove that setting.");
}

const trusted = z.object({ trustedFolders: z.array(z.string()) }).catch({ trustedFolders: [] });

/** Whether the person has told Copilot to trust this folder, or one above it. */
export function isTrustedFolder(root: string): boolean {
  const { trustedFolders } = trusted.parse(readLoosely(join(copilotHome(), "config.json")));
  return trustedFolders.some((folder) => isInside(folder, root));
}

export function copilotHome(env: NodeJS.ProcessEnv = process.env): string {
  return env.COPILOT_HOME || join(homedir(), ".copilot");
}

/** Under a home of ours, Copilot no longer looks for the skills that the person shares among their tools. */
export function skillFolders({ COPILOT_HOME, COPILOT_SKILLS_DIRS }: NodeJS.ProcessEnv): string | undefined {
  const shared = join(homedir(), ".agents", "skills");
  return joinParts([COPILOT_SKILLS_DIRS, !COPILOT_HOME && existsSync(shared) && shared], ",") || undefined;
}

export const POLICY = "permissions.disableBypassPermissionsMode";

const sandboxOn = z.object({ sandbox: z.object({ enabled: z.literal(true) }) });
const yoloOff = z.object({ permissions: z.object({ disableBypassPermissionsMode: z.literal("disable") }) });

const ownFile = (env: NodeJS.ProcessEnv): string => join(copilotHome(env), "settings.json");
const says = (file: string, setting: z.ZodType): boolean => setting.safeParse(readLoosely(file)).success;

/** For a run that our sandbox does not confine. Copilot drops its own without a word under --acp. */
export function refuseSandbox(passed: readonly string[], env: NodeJS.ProcessEnv): void {
  const managedFile = managedSettingsFile(env.PROGRAMFILES);
  const refusal = (who: string, more = ""): UserError => {
    const message = `${who} asks for a sandbox. Copilot's own does nothing in a run with a request, and ours is not on.`;
    const hint = `\`agent-patterns doctor\` says what ours needs. Or leave out the request, to work with the team in Copilot itself.${more}`;
    return new UserError("no-sandbox", message, hint);
  };
  if (hasFlag(passed, "--sandbox")) throw refusal("-- --sandbox");
  if (says(managedFile, sandboxOn)) throw refusal(`sandbox.enabled in ${managedFile}`);
  const optOut = " To do without a sandbox, end with: -- --no-sandbox";
  if (says(ownFile(env), sandboxOn) && !passed.includes("--no-sandbox"))
    throw refusal(`sandbox.enabled in ${ownFile(env)}`, optOut);
}

/** Whether Copilot is told to allow everything, and not only every tool. */
export function asksForYolo({ yolo, passed }: HostOptions): boolean {
  return Boolean(yolo) || passed.some((word) => word === "--yolo" || word === "--allow-all");
}

export function grantsTools(options: HostOptions, env: NodeJS.ProcessEnv): boolean {
  const byVariable = /^\s*(true|1|yes|on|y)\s*$/i.test(env.COPILOT_ALLOW_ALL ?? "");
  const grantsAll = asksForYolo(options) || options.passed.includes("--allow-all-tools") || byVariable;
  return hasFlag(options.passed, "--allow-tool") || (grantsAll && !yoloPolicyFile(env));
}

/** The file in which policy has turned --yolo off. A policy that comes from GitHub or an MDM is in none. */
export function yoloPolicyFile(env: NodeJS.ProcessEnv): string | undefined {
  return [managedSettingsFile(env.PROGRAMFILES), ownFile(env)].find((file) => says(file, yoloOff));
}

export function yoloForbidden(where = "your organization's managed settings"): UserError {
  return new UserError(
    "no-permission",
    `The policy ${POLICY} in ${where} has turned --yolo off, and there is no terminal at which to ask for permission.`,
    "Run at a terminal, or grant single tools at the end: -- --allow-tool=write --allow-tool='shell(npm:*)'",
  );
}

const HOOKS_FOLDER = ".github/hooks";
/** In Copilot's order. It reads only one of them. */
export const MCP_FILES = [".mcp.json", ".github/mcp.json"] as const;

// Copilot drops what it cannot read, and reports that itself.
const entry = z.looseObject({ matcher: z.string().optional().catch(undefined) });
const hooksFile = z
  .object({ disableAllHooks: z.unknown().optional(), hooks: z.record(z.string(), z.unknown()) })
  .catch({ hooks: {} });
const list = z.array(z.unknown()).catch([]);

export interface RepoHook {
  /** From the repo's root. */
  file: string;
  event: string;
  entry: z.infer<typeof entry>;
}

/** Every hook that Copilot loads from the repo. Under ACP it runs them without asking about the folder. */
export function repoHooks(root: string): RepoHook[] {
  return hookFiles(root).flatMap((file) => {
    const { disableAllHooks, hooks } = hooksFile.parse(readLoosely(join(root, file), file));
    if (disableAllHooks === true) return [];
    return Object.entries(hooks).flatMap(([event, entries]) =>
      hookEntries(entries).map((found) => ({ file, event, entry: found })),
    );
  });
}

function hookFiles(root: string): string[] {
  return [...filesUnder(root, HOOKS_FOLDER).filter((file) => file.endsWith(".json")), ...SETTINGS_FILES];
}

const STARTUP_PATHS = [...MCP_FILES, ".github/lsp.json", ".github/extensions"];

/** The files from which Copilot starts programs as a conversation opens, or as a role that `delegates` calls an agent. */
export function startupFiles(root: string, delegates: boolean): string[] {
  const paths = [...STARTUP_PATHS, ...(delegates ? [".github/agents", ".claude/agents"] : [])];
  const files = paths.flatMap((each) => (isFolder(join(root, each)) ? filesUnder(root, each) : each));
  return [...hookFiles(root), ...files].filter((file) => existsSync(join(root, file)));
}

/** Whether a change at this path can start a program, even under a team that only reads. A folder may be a link. */
export function mayStartPrograms(path: string): boolean {
  const watched = [...STARTUP_PATHS, ...SETTINGS_FOLDERS, HOOKS_FOLDER];
  return path === ".github" || watched.some((each) => `${path.toLowerCase()}/`.startsWith(`${each}/`));
}

function filesUnder(root: string, folder: string): string[] {
  const path = join(root, folder);
  if (!isFolder(path)) return [];
  const isFile = (name: string): unknown => statSync(join(path, name), { throwIfNoEntry: false })?.isFile();
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter(isFile);
  return names.map((name) => `${folder}/${withSlashes(name)}`).sort();
}

/** Claude Code's format groups its hooks under a matcher. */
function hookEntries(entries: unknown, matcher?: string): RepoHook["entry"][] {
  return list.parse(entries).flatMap((item) => {
    const { data } = entry.safeParse(item);
    if (!data) return [];
    if (Array.isArray(data.hooks)) return hookEntries(data.hooks, data.matcher);
    return [matcher ? { matcher, ...data } : data];
  });
}

// Copilot reports a broken file itself.
const mcpFile = z.object({ mcpServers: z.record(z.string(), z.unknown()) }).catch({ mcpServers: {} });

/** The MCP servers that Copilot finds by itself. */
export function knownServerNames(root: string): string[] {
  const ofRepo = MCP_FILES.map((path) => join(root, path));
  const files = [join(copilotHome(), "mcp-config.json"), ...ofRepo];
  return files.flatMap((file) => Object.keys(mcpFile.parse(readLoosely(file)).mcpServers));
}

// What Copilot reads as a repo's instructions.
const INSTRUCTIONS =
  "AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md .github/instructions".split(" ");

/** Stands in for the repo, with its instructions alone. Under ACP, Copilot would run the repo's hooks unasked. */
export function bareFolder(root: string, folder: string): string {
  const bare = makePrivateFolder(join(folder, "bare"));
  for (const path of INSTRUCTIONS.filter((path) => existsSync(join(root, path))))
    copyTree(join(root, path), join(bare, path), { followLinks: true });
  return bare;
}

/** Flags for a launch whose roles have `tools: []`. That alone still offers `sql`, and starts every MCP server. */
export function bareFlags(root: string): string[] {
  const servers = knownServerNames(root).map((name) => `--disable-mcp-server=${name}`);
  return ["--excluded-tools=sql", "--disable-builtin-mcps", ...servers];
}
