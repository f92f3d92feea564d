import { mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";

/** The in-process tier runs the source. Only what a role's shell starts, such as `once` and gh, needs the build. */
export default async function setup(project) {
  await execa("node", ["scripts/build.mjs"]);
  const bin = realpathSync(mkdtempSync(join(tmpdir(), "ap-built-")));
  symlinkSync(resolve("dist/bin.js"), join(bin, "agent-patterns"));
  project.provide("packed", { bin, cache: join(bin, "cache"), inProcess: true });
  return () => rmSync(bin, { recursive: true, force: true });
}
