import { cpSync, existsSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { repoWith } from "./changes.ts";

export const tools = (path) => resolve(".tools/runners", path);

/** A project that has one of the runners that scripts/test-tools.sh installs. */
export function withRunner(runner, files) {
  const box = repoWith({ ".gitignore": "node_modules/\n", ...files });
  if (existsSync(tools(`${runner}/package.json`)))
    cpSync(tools(`${runner}/node_modules`), box.path("node_modules"), {
      recursive: true,
      verbatimSymlinks: true,
    });
  const node = runner === "vitest-newest" ? [tools("node-newest/bin")] : [];
  box.env.PATH = [...node, tools(`${runner}/bin`), box.env.PATH].join(delimiter);
  return box;
}
