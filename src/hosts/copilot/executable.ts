import { homedir } from "node:os";
import { join } from "node:path";
import { UserError } from "../../platform/errors.ts";
import { findProgram } from "../../platform/programs.ts";

export function findCopilot(env: NodeJS.ProcessEnv = process.env): string {
  const path = findProgram("copilot", env);
  if (path) return path;
  throw new UserError({
    code: "no-copilot",
    message: "GitHub Copilot CLI is not on PATH.",
    hint: "Install it with `npm install -g @github/copilot`.",
  });
}

export function copilotHome(env: NodeJS.ProcessEnv = process.env): string {
  return env.COPILOT_HOME || join(homedir(), ".copilot");
}
