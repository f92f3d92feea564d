import { execa } from "execa";
import { findCopilot } from "../hosts/copilot/executable.ts";
import { OLDEST_COPILOT, UPDATE_COPILOT, WHY_OLDEST } from "../hosts/copilot/version.ts";
import { findProgram } from "../platform/programs.ts";
import { isOlder, oneLine, shorten } from "../platform/text.ts";
import { error, ok, type Verdict, warning } from "./check.ts";

const OLDEST = { node: "20.19", git: "2.32", copilot: OLDEST_COPILOT };
export const TESTED_COPILOT = "1.0.102";
// Copilot unpacks itself on its first launch.
const PATIENCE_MS = 60_000;

export function checkNode(version: string = process.versions.node): Verdict {
  return isOlder(version, OLDEST.node)
    ? error(`Node.js ${version} is too old.`, `Install Node.js ${OLDEST.node} or later.`)
    : ok(version);
}

export async function checkGit(): Promise<Verdict> {
  const fix = `Install git ${OLDEST.git} or later.`;
  const { version, fault } = await versionOf("git");
  if (version === undefined) return error(fault, fix);
  return isOlder(version, OLDEST.git)
    ? error(
        `git ${version} is too old: it ignores GIT_CONFIG_GLOBAL, so a role could change your settings.`,
        fix,
      )
    : ok(version);
}

export async function checkCopilot(): Promise<Verdict> {
  findCopilot();
  const fix = UPDATE_COPILOT;
  const { version, fault } = await versionOf("copilot", { COPILOT_OFFLINE: "true" });
  if (version === undefined) return error(fault, fix);
  if (isOlder(version, OLDEST.copilot))
    return error(
      `Copilot CLI ${version} is too old: a run needs ${OLDEST.copilot} or later. ${WHY_OLDEST}`,
      fix,
    );
  return isOlder(version, TESTED_COPILOT)
    ? warning(
        `Copilot CLI ${version} is older than ${TESTED_COPILOT}, which agent-patterns is tested with.`,
        fix,
      )
    : ok(version);
}

export async function checkGh(): Promise<Verdict> {
  const { version, fault } = await versionOf("gh");
  if (version === undefined)
    return warning(`${fault} Draft PRs and triage need it.`, "Install it from https://cli.github.com.");
  return (await isGhSignedIn())
    ? ok(`${version}, with a stored sign-in`)
    : warning(`gh ${version} is not signed in. Draft PRs and triage need that.`, "Run `gh auth login`.");
}

/** `gh auth status` would go to the network. The token itself is never read. */
export async function isGhSignedIn(): Promise<boolean> {
  return !(await execa("gh", ["auth", "token"], { stdio: "ignore", reject: false, timeout: PATIENCE_MS }))
    .failed;
}

async function versionOf(
  program: string,
  env: Record<string, string> = {},
): Promise<{ version?: string; fault: string }> {
  const path = findProgram(program);
  if (!path) return { fault: `${program} is not on PATH.` };
  const options = { env, stdin: "ignore", all: true, reject: false, timeout: PATIENCE_MS } as const;
  const { failed, stdout, all, shortMessage } = await execa(path, ["--version"], options);
  return {
    version: failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0],
    fault: `${path} does not report its version: ${shorten(oneLine(all || shortMessage || "no output"), 200)}`,
  };
}
