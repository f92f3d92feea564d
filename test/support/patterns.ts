import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OWN_PATTERNS } from "../../src/platform/paths.ts";
import { loadTeams } from "../../src/teams/project.ts";
import { scratchFolder } from "./sandbox.ts";

/** A pattern with the roles a and b. Its first step stands on line 7. */
export const patternText = (steps, name = "p") =>
  `name: ${name}\ndescription: A team.\nroles:\n  a: { tools: [read] }\n  b: { tools: [read] }\nsteps:\n${steps.replace(/^/gm, "  ")}\n`;

/** Loads these pattern.yaml texts, by name, as a repo's own. */
export function loadOwn(patterns, config = "patterns: []") {
  const root = scratchFolder();
  for (const [name, text] of Object.entries(patterns)) {
    mkdirSync(join(root, OWN_PATTERNS, name), { recursive: true });
    writeFileSync(join(root, OWN_PATTERNS, name, "pattern.yaml"), text);
  }
  return loadTeams(root, config);
}

/** The problems for which `load` is refused, each as `file:line: message fix`. */
export function refusal(load) {
  try {
    load();
    return [];
  } catch (error) {
    if (!error.problems) throw error;
    return error.problems.map(
      ({ file, line, message, fix }) => `${file.split("/").slice(-2).join("/")}:${line}: ${message} ${fix}`,
    );
  }
}
