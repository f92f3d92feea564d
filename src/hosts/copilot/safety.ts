// The safety settings of the person's, or of their organization's, that bear on a run with a request.

import { join } from "node:path";
import * as z from "zod";
import { misuse, UserError } from "../../platform/errors.ts";
import { readLoosely } from "../../platform/jsonc.ts";
import { hasFlag } from "../../platform/shell.ts";
import { managedSettingsFile } from "../../platform/system.ts";
import { copilotHome } from "./executable.ts";

const POLICY = "permissions.disableBypassPermissionsMode";
const ELSEWHERE = "in a container, or leave out the request to work with the team in Copilot itself";

const sandboxOn = z.object({ sandbox: z.object({ enabled: z.literal(true) }) });
const yoloOff = z.object({ permissions: z.object({ disableBypassPermissionsMode: z.literal("disable") }) });

const ownFile = (env: NodeJS.ProcessEnv): string => join(copilotHome(env), "settings.json");
const says = (file: string, setting: z.ZodType): boolean => setting.safeParse(readLoosely(file)).success;

/** Copilot drops the sandbox without a word under --acp. Our checks, which run the team's code, have none either. */
export function refuseSandbox(
  passed: readonly string[],
  env: NodeJS.ProcessEnv,
  managedFile: string = managedSettingsFile(env.PROGRAMFILES),
): void {
  if (hasFlag(passed, "--sandbox")) {
    throw misuse(
      "--sandbox cannot be used with a request: Copilot ignores it in the mode that the engine uses (--acp), so the roles would run without a sandbox.",
      `Leave it out and run ${ELSEWHERE}.`,
    );
  }
  const refusal = (file: string, hint: string): UserError =>
    new UserError({
      code: "no-sandbox",
      message: `${file} sets sandbox.enabled, but a run with a request cannot be sandboxed.`,
      hint,
    });
  if (says(managedFile, sandboxOn))
    throw refusal(managedFile, "Leave out the request, to work with the team in Copilot itself.");
  if (says(ownFile(env), sandboxOn) && !passed.includes("--no-sandbox"))
    throw refusal(ownFile(env), `Run ${ELSEWHERE}. To do without the sandbox, end with: -- --no-sandbox`);
}

/** Whether Copilot is told to allow everything, and not only every tool. */
export function asksForYolo({ yolo, passed }: { yolo?: boolean; passed: readonly string[] }): boolean {
  return Boolean(yolo) || passed.some((word) => word === "--yolo" || word === "--allow-all");
}

export function grantsSingleTools(passed: readonly string[]): boolean {
  return hasFlag(passed, "--allow-tool");
}

/** The file in which policy has turned --yolo off. A policy that comes from GitHub or an MDM is in none. */
export function yoloPolicyFile(env: NodeJS.ProcessEnv): string | undefined {
  return [managedSettingsFile(env.PROGRAMFILES), ownFile(env)].find((file) => says(file, yoloOff));
}

export function yoloForbidden(where = "your organization's managed settings"): UserError {
  return new UserError({
    code: "no-permission",
    message: `The policy ${POLICY} in ${where} has turned --yolo off, and there is no terminal at which to ask for permission.`,
    hint: "Run at a terminal, or grant single tools at the end: -- --allow-tool=write --allow-tool='shell(npm:*)'",
  });
}
