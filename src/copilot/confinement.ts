// Copilot stays outside the sandbox, with its sign-in. These hooks put its commands inside, and keep its file tools to the copy.

import { lstatSync, readlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import type { Guard } from "../guard/guard.ts";
import { denial } from "../guard/hooks.ts";
import { type Confinement, confined } from "../platform/confine.ts";
import { orUndefined } from "../platform/errors.ts";
import { readText } from "../platform/files.ts";
import { isInside, realPath } from "../platform/paths.ts";
import { commandLine, quote } from "../platform/shell.ts";
import type { Env } from "../platform/system.ts";

const FUNCTION = "agent_patterns_sandbox";
/** A line of its own, since a command that is quoted into a wrapper would escape the person's --deny-tool. */
const FIRST_LINE = `${FUNCTION} || exit\n`;

/** Under ACP a grant such as `shell(npm:*)` is matched against the start of the whole command, which is now our line. */
export function grantsAfterFirstLine(passed: readonly string[]): string[] {
  const grants = passed.join("\0").match(/--allow-tool[=\0](?:(?!\0-).)*/gs) ?? [];
  const commands = grants.join().match(/(?<=shell\()[^)]+(?=\))/g) ?? [];
  return commands.map((command) => `--allow-tool=shell(${FIRST_LINE}${command})`);
}

// Copilot refuses a call whose hook fails, but allows one whose hook is late. A turn's own limit comes first.
export const NEVER_LATE = { timeoutSec: 24 * 86_400 };

/** In sed, because starting Node would cost more than the sandbox. Inside a JSON string every quote is escaped. */
const ADD_FIRST_LINE = `s/"toolArgs":[{]/"modifiedArgs":{/; s/[{,]"command":"/&${FUNCTION} || exit\\\\n/`;

export const CONFINING_HOOK = {
  type: "command",
  matcher: "bash",
  exec: "/usr/bin/env",
  args: ["LC_ALL=C", "sed", "-E", ADD_FIRST_LINE],
  ...NEVER_LATE,
};

export function withoutFirstLine(command: string): string {
  return command.replace(FIRST_LINE, "");
}

/** Copilot's own environment. The roles' takes effect only inside, or Copilot would run what they put on its PATH. */
export function outerEnvironment({ folder, env }: Guard, confinement: Confinement, root: string): Env {
  const enter = `exec ${commandLine(confined(confinement, { ...env, BASH_ENV: env.BASH_ENV }, ["/bin/bash", "--norc", "-c"]))}`;
  const [forCommands, forHooks] = [join(folder, "enter.sh"), join(folder, "enter-hook.sh")];
  writeFileSync(forCommands, `${enter} "\${BASH_EXECUTION_STRING#*${quote(FIRST_LINE)}}"\n`);
  // A hook of the repo's may run a script that a role has edited.
  const restore = env.BASH_ENV ? `BASH_ENV=${quote(env.BASH_ENV)}` : "unset BASH_ENV";
  const enterIfOfRepo = `case $COPILOT_HOOK_DIR/ in ${quote(root)}/*) ${enter} "$BASH_EXECUTION_STRING" ;; esac`;
  writeFileSync(forHooks, `${restore}\n${enterIfOfRepo}\n`);
  const exported = { [`BASH_FUNC_${FUNCTION}%%`]: `() { . ${quote(forCommands)}; false\n}` };
  return { ...confinement.env, ...exported, BASH_ENV: forHooks };
}

const paths = z.array(z.string());
/** The first folder of `write` is the one to name to a role. What a link leads to may be read, unless it is hidden. */
const reachSchema = z.object({ read: paths, write: paths, hide: paths });

export type Reach = z.infer<typeof reachSchema>;

export const FILE_TOOLS = "view|grep|rg|glob|create|edit|apply_patch|str_replace_editor";
const READING_TOOLS = /^(view|grep|rg|glob)$/;
const REACH_FILE = "reach.json";
const PATCHED_FILE = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm;

export function writeReach(folder: string, reach: Reach): void {
  writeFileSync(join(folder, REACH_FILE), JSON.stringify(reach));
}

export function patchedFiles(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].map(([, path = ""]) => path.trim());
}

const call = z.object({ cwd: z.string(), toolName: z.string(), toolArgs: z.unknown() });

/** The hook for Copilot's file tools, which run in Copilot's own process. */
export function limitFileTool(folder: string, payload: unknown): string | undefined {
  const reach = reachSchema.parse(JSON.parse(readText(join(folder, REACH_FILE)) ?? ""));
  const { cwd, toolName, toolArgs } = call.parse(payload);
  const { path, paths, pattern, input } = Object(toolArgs);
  const patched = toolName === "apply_patch" ? patchedFiles(input ?? String(toolArgs)) : [];
  const named = [path, paths, toolName === "glob" && pattern, patched].flat();
  const within = (folders: string[], place: string): boolean => folders.some((each) => isInside(each, place));
  const [root = cwd, readable] = [reach.write[0], [...reach.write, ...reach.read]];
  const isWritable = (place: string): boolean =>
    within(reach.write, place) && !isInside(join(root, ".git"), place);
  const isAllowed = (given: string): boolean => {
    const place = resolve(cwd, given);
    // As it was given, since `link/..` is not the folder that holds the link.
    const real = whereItLeads(isAbsolute(given) ? given : `${cwd}/${given}`);
    if (given.startsWith("~")) return false;
    if (!READING_TOOLS.test(toolName)) return [real, whereItLeads(place)].every(isWritable);
    const touchesHidden = reach.hide.some((each) => isInside(each, real) || isInside(real, each));
    return within(readable, real) || (within(readable, place) && !touchesHidden);
  };
  const refused = named.find((each) => typeof each === "string" && !isAllowed(each));
  if (refused === undefined) return undefined;
  return denial(
    `${refused} is outside the files of your private copy, or is a link that leads there. Work in ${root}, and keep scratch files in ${reach.write[1]}.`,
  );
}

/** As `realPath`, also for a file that is yet to be written. */
function whereItLeads(path: string, depth = 0): string {
  const real = orUndefined(() => realPath(path));
  if (real || dirname(path) === path || depth > 40) return real ?? "/";
  const place = join(whereItLeads(dirname(path), depth), basename(path));
  const isLink = orUndefined(() => lstatSync(place).isSymbolicLink());
  return isLink ? whereItLeads(resolve(dirname(place), readlinkSync(place)), depth + 1) : place;
}
