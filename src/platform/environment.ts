import { isWindows } from "./system.ts";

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
export async function withProcessEnv<Value>(
  changes: NodeJS.ProcessEnv,
  work: () => Promise<Value>,
): Promise<Value> {
  const set = (values: NodeJS.ProcessEnv): void => {
    for (const [name, value] of Object.entries(values))
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
  };
  const before = Object.fromEntries(Object.keys(changes).map((name) => [name, process.env[name]]));
  set(changes);
  return work().finally(() => set(before));
}
