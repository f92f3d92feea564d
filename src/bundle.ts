import { existsSync, readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { Script } from "node:vm";
import { gunzipSync } from "node:zlib";
import type * as Cli from "./cli/main.ts";
import { packagePath } from "./package.ts";
import { nodeBuild } from "./platform/system.ts";

/** The bundle's bytecode, which suits only the kind of Node.js that made it. Any other compiles the source. */
export const CODE_CACHE = packagePath("dist", `cli-${nodeBuild()}.cache`);

/** Loads the built CLI. Node's own loaders cannot take bytecode from a file. */
export function loadBundle(): { cli: typeof Cli; script: Script } {
  const filename = packagePath("dist", "cli.js");
  // It is zipped to keep the package small.
  const cachedData = existsSync(CODE_CACHE)
    ? gunzipSync(readFileSync(CODE_CACHE), { chunkSize: 2 ** 21 })
    : undefined;
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData });
  return { cli: script.runInThisContext()(pathToFileURL(filename).href), script };
}
