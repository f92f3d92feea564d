import { join } from "node:path";
import { mapValues } from "./collections.ts";

// Only this folder asks which system it is on. It asks at each call, so that a test can imitate another.

export function isWindows(): boolean {
  return process.platform === "win32";
}

export function isMac(): boolean {
  return process.platform === "darwin";
}

/** Where programs keep their caches. */
export function cacheHome(home: string, env: Env): string {
  return isMac() ? join(home, "Library/Caches") : env.XDG_CACHE_HOME || join(home, ".cache");
}

/** The name of Copilot's shell tool. */
export function agentShell(): "bash" | "powershell" {
  return isWindows() ? "powershell" : "bash";
}

/** Whether a script with `#!` can stand in for a program, and a link can be made without a privilege. */
export function runsScripts(): boolean {
  return !isWindows();
}

/** Where an administrator puts Copilot's policy. */
export function managedSettingsFile(programFiles = "C:\\Program Files"): string {
  const name = "managed-settings.json";
  if (isWindows()) return join(programFiles, "GitHubCopilot", name);
  return join(isMac() ? "/Library/Application Support/GitHubCopilot" : "/etc/github-copilot", name);
}

/** On Windows `python3` only opens the Store. */
export function pythonCommand(): string {
  return isWindows() ? "python" : "python3";
}

/** A program of the virtual environment in this folder. */
export function venvProgram(folder: string, name = "python"): string {
  return `${folder}/${isWindows() ? "Scripts" : "bin"}/${name}`;
}

/**
 * One environment made of several, in which the later ones win. Windows matches names in any case, but a copy
 * of `process.env` does not, so there they are put in upper case: `Path` becomes `PATH`.
 */
export function mergeEnv(...layers: (NodeJS.ProcessEnv | undefined)[]): NodeJS.ProcessEnv {
  const entries = layers.flatMap((layer) => Object.entries(layer ?? {}));
  if (!isWindows()) return Object.fromEntries(entries);
  return Object.fromEntries(
    // bash reads the name of an exported function from its variable.
    entries.map(([name, value]) => [name.startsWith("BASH_FUNC_") ? name : name.toUpperCase(), value]),
  );
}

/** Windows takes an empty variable for one that is not set. */
export function canHoldValue(value: string): boolean {
  return value !== "" || !isWindows();
}

/** The variables through which programs find the folder for their temporary files. */
export function tempVariables(folder: string): NodeJS.ProcessEnv {
  return isWindows() ? { TMPDIR: folder, TEMP: folder, TMP: folder } : { TMPDIR: folder };
}

/** Changes this process's own variables for as long as `work` takes. git is always run with those. */
export async function withProcessEnv<T>(changes: NodeJS.ProcessEnv, work: () => Promise<T>): Promise<T> {
  const set = (values: NodeJS.ProcessEnv): void => {
    for (const [name, value] of Object.entries(values))
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
  };
  const before = mapValues(changes, (_, name) => process.env[name]);
  set(changes);
  return work().finally(() => set(before));
}

export type Env = NodeJS.ProcessEnv;
