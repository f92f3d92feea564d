import { join } from "node:path";
import { fileURLToPath } from "node:url";

export { description, version } from "../package.json";

// This file and the bundle's chunks both lie one folder below the package's root.
const root = fileURLToPath(new URL("..", import.meta.url));

export function packagePath(...parts: string[]): string {
  return join(root, ...parts);
}

/** The built file of `src/bin.ts`. */
export const BIN = packagePath("dist", "bin.js");

/** The built file of `src/cli/hook.ts`. */
export const HOOK_PROGRAM = packagePath("dist", "hook.js");
