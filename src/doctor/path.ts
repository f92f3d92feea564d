import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Project } from "../config/project.ts";
import { findCopilot } from "../hosts/copilot/executable.ts";
import { readText } from "../platform/files.ts";
import { findProgram } from "../platform/programs.ts";
import { agentShell } from "../platform/system.ts";
import { ok, skipped, type Verdict, warning } from "./check.ts";
import { BUILDER, delegations, shellCall } from "./delegations.ts";
import type { Scratch } from "./scratch.ts";

// What a test script starts without naming it in the config.
const RUNTIMES = ["node", "python", "python3", "ruby", "java", "go", "cargo"];
const FILE = "path.txt";

/** Copilot merges PATH with a login shell's, so a role may get another `python` than the person and the checks do. */
export async function provePath(scratch: Scratch, { config }: Project): Promise<Verdict> {
  if (agentShell() !== "bash") return skipped("PowerShell keeps your PATH");
  const { script } = delegations([{ agent: BUILDER, attempts: [shellCall(`printf %s "$PATH" > ${FILE}`)] }]);
  const { said } = await scratch.launch(findCopilot(), ["--yolo", "-p", "Go."], script);
  const rolesPath = readText(join(scratch.root, FILE));
  if (rolesPath === undefined) return skipped(`Copilot's shell did not run. ${said}`);

  const lines = [config.verify ?? [], config.setup ?? []].flat();
  const named = lines.flatMap(
    (line) => line.match(/(?<=(?:^|[;&|])\s*(?:\w+=\S*\s+)*)[\w.+-]+(?=\s|$)/g) ?? [],
  );
  const faults = [...new Set([...named, ...RUNTIMES])].flatMap((name) => {
    const [yours, theirs] = [findProgram(name), findProgram(name, { PATH: rolesPath })];
    if (!yours || (theirs && realpathSync(theirs) === realpathSync(yours))) return [];
    return [`Your ${name} is ${yours}, but a role gets ${theirs ?? "none"}.`];
  });
  if (faults.length === 0) return ok("a role's shell finds the same programs as yours");
  return warning(
    `${faults.join(" ")} Copilot takes its PATH from a bash login shell, whose profile changes it.`,
    "Put the folder of your program first on PATH at the end of ~/.bash_profile, or else of ~/.profile.",
  );
}
