import { existsSync, mkdirSync, readdirSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { runGit } from "../git/git.ts";
import type { Defer } from "../platform/cleanup.ts";
import { mergeEnv, tempVariables } from "../platform/environment.ts";
import { messageOf, UserError } from "../platform/errors.ts";
import { makeLink, removeTree } from "../platform/folders.ts";
import { withSlashes } from "../platform/paths.ts";
import { killMarked } from "../platform/processes.ts";
import { quote } from "../platform/shell.ts";
import { makeShortTempFolder, makeTempFolder } from "../platform/temp.ts";
import { template } from "../platform/templates.ts";
import { pushRewrites } from "./git-config.ts";
import { GUARD_VARIABLE } from "./marker.ts";
import { writeShims } from "./shims.ts";
import { startWatchdog } from "./watchdog.ts";

export interface Guard {
  /** Private to this launch. Others may keep their files for the launch here. */
  folder: string;
  /** The whole environment of a guarded process. */
  env: NodeJS.ProcessEnv;
  /** Removes our files. What the agents left in their TMPDIR stays. */
  dispose(): void;
}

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
    const env = environment(cwd, folder, mergeEnv(outer), ghAllow);
    prove(cwd, env);
    return { folder, env, dispose };
  } catch (cause) {
    dispose();
    if (cause instanceof UserError) throw cause;
    throw new UserError({
      code: "no-guard",
      message: `The push guard could not be set up, so Copilot was not started: ${messageOf(cause)}`,
      hint: "Set TMPDIR to a folder where programs may be written and run, and use git 2.32 or later.",
      cause,
    });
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

function environment(
  cwd: string,
  folder: string,
  outer: NodeJS.ProcessEnv,
  ghAllow: readonly string[],
): NodeJS.ProcessEnv {
  if (folder.includes(delimiter)) throw new Error(`PATH cannot hold ${folder}.`);
  const { bin, env } = writeShims(folder, cwd, outer, ghAllow);
  return {
    ...outer,
    ...pushRewrites(folder, outer),
    ...env,
    ...tempVariables(makeScratch(folder)),
    PATH: bin + delimiter + outer.PATH,
    [GUARD_VARIABLE]: folder,
    // A login shell reorders PATH. Git has deeper layers, but gh has only its shim; bash imports these.
    "BASH_FUNC_gh%%": `() { ${quote(withSlashes(join(folder, "choose-gh")))} "$@"\n}`,
    "BASH_FUNC_agent-patterns%%": `() { ${quote(withSlashes(join(bin, "agent-patterns")))} "$@"\n}`,
  };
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

/** A guard for the repo's own commands. Neither their processes nor its folder outlive us, even after a kill. */
export function guardCommands(cwd: string, env: NodeJS.ProcessEnv, defer: Defer): Guard {
  const guard = installGuard(cwd, env);
  defer(guard.dispose);
  defer(startWatchdog(guard.folder));
  defer(() => killMarked(`${GUARD_VARIABLE}=${guard.folder}`));
  return guard;
}
