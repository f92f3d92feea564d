import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { packagePath, programPath } from "../../package.ts";
import { findProgram } from "../../platform/programs.ts";
import { quote } from "../../platform/shell.ts";
import { runsScripts } from "../../platform/system.ts";
import { fill } from "../../platform/templates.ts";

/** The variables that bring our hooks to the Node.js runners, `go test` and `cargo test`, behind any wrapper. */
export function installShims(folder: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const preload = `--require ${JSON.stringify(packagePath("dist", "test-preload.cjs"))}`;
  const options = env.NODE_OPTIONS ?? "";
  const NODE_OPTIONS = options.includes(preload) ? options : `${preload} ${options}`.trim();
  if (!runsScripts()) return { NODE_OPTIONS };
  const bin = join(folder, "bin");
  mkdirSync(bin);
  for (const name of ["node", "go", "cargo"]) {
    const real = findProgram(name, env);
    if (!real) continue;
    const words = {
      real,
      preload,
      path: env.PATH ?? "",
      node: process.execPath,
      wrapper: programPath("test-wrapper"),
    };
    const view = Object.fromEntries(Object.entries(words).map(([key, word]) => [key, quote(word)]));
    writeFileSync(join(bin, name), fill("runners/shim.sh", { ...view, name, isNode: name === "node" }), {
      mode: 0o755,
    });
  }
  return { NODE_OPTIONS, PATH: [bin, env.PATH].join(delimiter) };
}
