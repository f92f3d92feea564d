import { homedir } from "node:os";
import { join } from "node:path";
import which from "which";
import { UserError } from "../../platform/errors.ts";

export function findCopilot(env: NodeJS.ProcessEnv = process.env): string {
  const path = which.sync("copilot", { path: env.PATH, nothrow: true });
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
