import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { runGit } from "../git/git.ts";
import { BIN, HOOK_PROGRAM } from "../package.ts";
import type { Defer } from "../platform/async.ts";
import { errorMessage, UserError } from "../platform/errors.ts";
import { makeLink, makeShortTempFolder, makeTempFolder, removeTree } from "../platform/files.ts";
import { withSlashes } from "../platform/paths.ts";
import { killMarked, runAfterDeath } from "../platform/processes.ts";
import { findProgram, quote, scriptShell, writeLauncher } from "../platform/shell.ts";
import { canHoldValue, mergeEnv, runsScripts, tempVariables } from "../platform/system.ts";
import { fill, template } from "../platform/templates.ts";
import { ghScript } from "./gh-commands.ts";
import { GUARD_VARIABLE } from "./variables.ts";

export interface Guard {
  /** Private to this launch. Others may keep their files for the launch here. */
  folder: string;
  /** The whole environment of a guarded process. */
  env: NodeJS.ProcessEnv;
  /** Removes our files. What the agents left in their TMPDIR stays. */
  dispose(): void;
}

/** The name of our remote helper's transport. */
export const SCHEME = "agent-patterns-guard";
/** A link to the TMPDIR of the guarded processes, which has to be shorter than this folder may be. */
const SCRATCH = "tmp";
// Node programs, Copilot's UI among them, keep compiled code under TMPDIR. Without it they start slowly.
const NODE_CACHE = "node-compile-cache";

/** Sets the guard up for one launch in `cwd`, and proves that it refuses a push. */
export function installGuard(cwd: string, outer: NodeJS.ProcessEnv, ghAllow: readonly string[] = []): Guard {
  let dispose = (): void => {};
  try {
    const folder = makeTempFolder("agent-patterns-");
    dispose = () => removeGuard(folder);
    if (folder.includes(delimiter)) throw new Error(`PATH cannot hold ${folder}.`);
    const base = mergeEnv(outer);
    const ours = { ...writeShims(folder, cwd, base, ghAllow), ...pushRewrites(folder, base) };
    const env = { ...base, ...ours, ...tempVariables(makeScratch(folder)), [GUARD_VARIABLE]: folder };
    prove(cwd, env);
    return { folder, env, dispose };
  } catch (cause) {
    dispose();
    if (cause instanceof UserError) throw cause;
    const message = `The push guard could not be set up, so Copilot was not started: ${errorMessage(cause)}`;
    const hint = "Set TMPDIR to a folder where programs may be written and run, and use git 2.32 or later.";
    throw new UserError("no-guard", message, hint, { cause });
  }
}

function makeScratch(folder: string): string {
  const scratch = makeShortTempFolder();
  makeLink(scratch, join(folder, SCRATCH));
  const cache = join(tmpdir(), NODE_CACHE);
  mkdirSync(cache, { recursive: true });
  makeLink(cache, join(scratch, NODE_CACHE));
  return scratch;
}

function prove(cwd: string, env: NodeJS.ProcessEnv): void {
  // There is no such transport, so this goes nowhere even if the guard fails.
  const { stderr } = runGit(cwd, ["push", "--no-verify", "nowhere::", ":refs/heads/probe"], { env });
  if (!stderr.includes(template("guard/advice.txt").trim()))
    throw new Error(`A trial push ended with: ${stderr}`);
}

export function removeGuard(folder: string): void {
  const link = join(folder, SCRATCH);
  if (existsSync(link) && readdirSync(link).every((name) => name === NODE_CACHE))
    removeTree(realpathSync(link));
  removeTree(folder);
}

/** A guard for the repo's own commands. */
export function guardCommands(cwd: string, env: NodeJS.ProcessEnv, defer: Defer): Guard {
  const guard = installGuard(cwd, env);
  defer(guard.dispose);
  cleanUpOnDeath(guard, defer);
  return guard;
}

/** Neither the guarded processes nor the guard's folder outlive this process, even after a kill. */
export function cleanUpOnDeath({ folder }: Guard, defer: Defer): void {
  defer(runAfterDeath([process.execPath, HOOK_PROGRAM, "clean-up", folder]));
  defer(() => killMarked(`${GUARD_VARIABLE}=${folder}`));
}

export function layersView(): object {
  return { scheme: SCHEME, advice: quote(template("guard/advice.txt")) };
}

/** Writes the guard's programs and git settings into `folder`, for the repo at `cwd`. Gives the variables that they need. */
function writeShims(folder: string, cwd: string, env: NodeJS.ProcessEnv, ghAllow: readonly string[]): object {
  writeFileSync(join(folder, "guard.sh"), fill("guard/layers.sh", layersView()));
  const words = [withSlashes(folder), runsScripts() ? "links" : ""];
  const install = ["-c", '. "$1/guard.sh" && guard_install "$@"', "sh", ...words];
  const options = { cwd, env, encoding: "utf8", windowsHide: true } as const;
  const { error, status, stderr } = spawnSync(scriptShell(env), install, options);
  if (status !== 0) throw error ?? new Error(stderr.trim());

  const bin = join(folder, "bin");
  const gh = withSlashes(join(folder, "gh.sh"));
  writeFileSync(gh, ghScript(ghAllow, withSlashes(folder), findProgram("gh", env) ?? ""));
  return {
    PATH: bin + delimiter + env.PATH,
    ...writeLauncher(join(bin, "agent-patterns"), [process.execPath, BIN]),
    ...writeLauncher(join(folder, "relayed-gh"), [process.execPath, HOOK_PROGRAM, "gh"]),
    ...writeLauncher(join(bin, "gh"), [scriptShell(env), gh]),
    ...(runsScripts() && { GIT_EXEC_PATH: join(folder, "exec") }),
    // A login shell reorders PATH. Git has deeper layers, but gh has only its shim; bash imports these.
    "BASH_FUNC_gh%%": `() { ${quote(withSlashes(join(folder, "choose-gh")))} "$@"\n}`,
    "BASH_FUNC_agent-patterns%%": `() { ${quote(withSlashes(join(bin, "agent-patterns")))} "$@"\n}`,
  };
}

/** Variables that give git the settings in the guard's folder. The repo's and the user's config stay untouched. */
function pushRewrites(folder: string, env: NodeJS.ProcessEnv): Record<string, string> {
  const file = join(folder, `${SCHEME}.config`);
  // Given again by value, so that they still hold for a process that outlives the folder.
  const rewrites = [...readFileSync(join(folder, "rules"), "utf8").matchAll(/^(\w+) (.*)$/gm)]
    .map(([, key, prefix]) => [`url.${SCHEME}::${prefix}.${key}`, prefix])
    .filter(([, value = ""]) => canHoldValue(value));
  const settings = [["include.path", file], ...rewrites];

  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const variables = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${first + index}`, key],
    [`GIT_CONFIG_VALUE_${first + index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(first + settings.length), ...Object.fromEntries(variables) };
}
