import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { runGit } from "../git/git.ts";
import { messageOf, UserError } from "../platform/errors.ts";
import { quote } from "../platform/shell.ts";
import { template } from "../platform/templates.ts";
import { pushRewrites } from "./git-config.ts";
import { GUARD_VARIABLE } from "./marker.ts";
import { writeShims } from "./shims.ts";

export interface Guard {
  /** Private to this launch. Others may keep their files for the launch here. */
  folder: string;
  /** The whole environment of a guarded process. */
  env: NodeJS.ProcessEnv;
  /** Removes our files. What the agents left in their TMPDIR stays. */
  dispose(): void;
}

const SCRATCH = "tmp";
// Node programs, Copilot's UI among them, keep compiled code under TMPDIR. Without it they start slowly.
const NODE_CACHE = "node-compile-cache";

/** Sets the guard up for one launch in `cwd`, and proves that it refuses a push. */
export function installGuard(cwd: string, outer: NodeJS.ProcessEnv, ghAllow: readonly string[] = []): Guard {
  let dispose = (): void => {};
  try {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "agent-patterns-")));
    const scratch = join(folder, SCRATCH);
    dispose = () => removeGuard(folder);
    makeScratch(scratch);
    const env = environment(cwd, folder, outer, ghAllow);
    prove(cwd, env);
    return { folder, env, dispose };
  } catch (cause) {
    dispose();
    throw new UserError({
      code: "no-guard",
      message: `The push guard could not be set up, so Copilot was not started: ${messageOf(cause)}`,
      hint: "Set TMPDIR to a folder where programs may be written and run, and use git 2.31 or later.",
      cause,
    });
  }
}

function makeScratch(scratch: string): void {
  const cache = join(tmpdir(), NODE_CACHE);
  for (const folder of [scratch, cache]) mkdirSync(folder, { recursive: true });
  symlinkSync(cache, join(scratch, NODE_CACHE), "junction");
}

function environment(
  cwd: string,
  folder: string,
  outer: NodeJS.ProcessEnv,
  ghAllow: readonly string[],
): NodeJS.ProcessEnv {
  const scratch = join(folder, SCRATCH);
  if (folder.includes(delimiter)) throw new Error(`PATH cannot hold ${folder}.`);
  const { bin, execPath } = writeShims(folder, cwd, outer, ghAllow);
  return {
    ...outer,
    ...pushRewrites(folder, outer),
    ...(execPath ? { GIT_EXEC_PATH: execPath } : { TEMP: scratch, TMP: scratch }),
    PATH: bin + delimiter + outer.PATH,
    TMPDIR: scratch,
    [GUARD_VARIABLE]: folder,
    // A login shell reorders PATH. Git has deeper layers, but gh has only its shim; bash imports these.
    "BASH_FUNC_gh%%": `() { ${quote(join(folder, "choose-gh"))} "$@"\n}`,
    "BASH_FUNC_agent-patterns%%": `() { ${quote(join(bin, "agent-patterns"))} "$@"\n}`,
  };
}

function prove(cwd: string, env: NodeJS.ProcessEnv): void {
  // There is no such transport, so this goes nowhere even if the guard fails.
  const { stderr } = runGit(cwd, ["push", "--no-verify", "nowhere::", ":refs/heads/probe"], { env });
  if (!stderr.includes(template("guard/advice.txt").trim()))
    throw new Error(`A trial push ended with: ${stderr}`);
}

export function removeGuard(folder: string): void {
  const scratch = join(folder, SCRATCH);
  const names = readdirSync(folder).map((name) => join(folder, name));
  const keepsWork = names.includes(scratch) && readdirSync(scratch).some((name) => name !== NODE_CACHE);
  for (const path of keepsWork ? names.filter((name) => name !== scratch) : [folder]) {
    try {
      rmSync(path, { recursive: true, force: true });
    } catch {
      // A check that ran here may have left a read-only folder, as Go's module cache is.
      spawnSync("chmod", ["-R", "u+rwX", path]);
      rmSync(path, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
