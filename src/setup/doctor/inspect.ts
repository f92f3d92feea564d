import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import * as z from "zod";
import { VERIFY_HINT } from "../../checks/detect/detect.ts";
import { resolveChecks } from "../../checks/resolve.ts";
import { loadTeamFiles, refuseRivals } from "../../copilot/agent-files.ts";
import { findCopilot, requireCopilot, UPDATE_COPILOT } from "../../copilot/command.ts";
import * as settings from "../../copilot/settings.ts";
import { findRepo } from "../../git/git.ts";
import { isSandboxed } from "../../guard/sandbox.ts";
import { unique, uniqueBy } from "../../platform/collections.ts";
import { probeSandbox } from "../../platform/confine.ts";
import { readLoosely } from "../../platform/data-files.ts";
import { orUserError, systemCode, UserError } from "../../platform/errors.ts";
import { CONFIG_FILE, LOCK_FILE, MCP_FILE } from "../../platform/paths.ts";
import { findProgram, quote } from "../../platform/shell.ts";
import { count, isOlder, oneLine, shorten } from "../../platform/text.ts";
import type { AgentFile } from "../../teams/agents/agent-file.ts";
import { personalConfigFile, readPersonalConfig } from "../../teams/config.ts";
import { needsVsCodeInput, readMcpServers } from "../../teams/mcp.ts";
import { openProject, type Project, projectFor } from "../../teams/project.ts";
import { planSync } from "../scaffold/plan.ts";

export interface Verdict {
  status: "ok" | "warning" | "error" | "skipped";
  message: string;
  /** For every warning and error. */
  fix?: string;
}

/** `name` is stable, for scripts. */
export type Diagnosis = Verdict & { name: string };

export const ok = (message: string): Verdict => ({ status: "ok", message });
export const warning = (message: string, fix: string): Verdict => ({ status: "warning", message, fix });
export const error = (message: string, fix: string): Verdict => ({ status: "error", message, fix });
export const skipped = (message: string): Verdict => ({ status: "skipped", message });

/** Runs a check. What would make another command refuse to start is its verdict. */
export async function examine(name: string, judge: () => Verdict | Promise<Verdict>): Promise<Diagnosis> {
  try {
    return { name, ...(await judge()) };
  } catch (cause) {
    if (cause instanceof UserError) return { name, ...error(cause.message, cause.hint) };
    if (systemCode(cause)) return { name, ...error(String(cause), "Check the path and its permissions.") };
    throw cause;
  }
}

export function hasError(checks: readonly Verdict[]): boolean {
  return checks.some(({ status }) => status === "error");
}

const NO_PACK = "none is installed. A run with a request needs none; `agent-patterns init` writes one";

/** Everything that can be told by looking. `project` is absent outside a repo, or if its config does not load. */
export async function inspect(dir: string): Promise<{ checks: Diagnosis[]; project?: Project }> {
  const [node, git, ...programs] = await Promise.all([
    examine("node", checkNode),
    examine("git", checkGit),
    examine("copilot", checkCopilot),
    examine("sign-in", checkSignIn),
    examine("gh", checkGh),
    examine("sandbox", checkSandbox),
    examine("settings", checkSafety),
    examine("personal", checkPersonal),
  ]);

  let project: Project | undefined;
  const pack = await examine("pack", () => {
    if (hasError([git])) return skipped("needs git");
    const repo = findRepo(dir);
    if (!repo) return skipped("this folder is in no git repository");
    const hasSeenInit = [CONFIG_FILE, LOCK_FILE].some((file) => existsSync(join(repo.root, file)));
    project = hasSeenInit ? openProject(repo) : projectFor(repo, "solo");
    return project.hasPack ? checkPack(project) : ok(NO_PACK);
  });
  const lack = skipped(project ? "needs the teams' files" : "needs a project");
  const ofProject = (name: string, judge: (it: Project) => Verdict, isReady = true): Promise<Diagnosis> =>
    examine(name, () => (project && isReady ? judge(project) : lack));
  const rest = await Promise.all([
    ofProject("verify", checkVerify),
    ofProject("mcp", checkMcp),
    ofProject("shadowing", checkShadows, project?.hasPack === true && !hasError([pack])),
    ofProject("hooks", checkHooks),
  ]);
  return { checks: [node, git, ...programs, pack, ...rest], project };
}

function checkPersonal(): Verdict {
  const file = personalConfigFile();
  readPersonalConfig();
  return ok(existsSync(file) ? file : "no personal config");
}

export const TESTED_COPILOT = "1.0.102";
// Copilot unpacks itself on its first launch.
const TIMEOUT_MS = 60_000;

function checkNode(): Verdict {
  const { node } = process.versions;
  if (!isOlder(node, "20.19")) return ok(node);
  return error(`Node.js ${node} is too old.`, "Install Node.js 20.19 or later.");
}

async function checkGit(): Promise<Verdict> {
  const { version, fault } = await programVersion("git");
  if (version && !isOlder(version, "2.32")) return ok(version);
  const tooOld = `git ${version} is too old: it ignores GIT_CONFIG_GLOBAL, so a role could change your settings.`;
  return error(version ? tooOld : fault, "Install git 2.32 or later.");
}

async function checkCopilot(): Promise<Verdict> {
  findCopilot();
  const { version, fault } = await programVersion("copilot", { COPILOT_OFFLINE: "true" });
  if (version === undefined) return error(fault, UPDATE_COPILOT);
  requireCopilot(version);
  const untested = `Copilot CLI ${version} is older than ${TESTED_COPILOT}, which agent-patterns is tested with.`;
  return isOlder(version, TESTED_COPILOT) ? warning(untested, UPDATE_COPILOT) : ok(version);
}

async function checkGh(): Promise<Verdict> {
  const { version, fault } = await programVersion("gh");
  if (version === undefined)
    return warning(`${fault} Draft PRs and triage need it.`, "Install it from https://cli.github.com.");
  if (await isGhSignedIn()) return ok(`${version}, with a stored sign-in`);
  return warning(`gh ${version} is not signed in. Draft PRs and triage need that.`, "Run `gh auth login`.");
}

/** `gh auth status` would go to the network. The token itself is never read. */
async function isGhSignedIn(): Promise<boolean> {
  const options = { stdio: "ignore", reject: false, timeout: TIMEOUT_MS } as const;
  return !(await execa("gh", ["auth", "token"], options)).failed;
}

async function programVersion(program: string, env = {}): Promise<{ version?: string; fault: string }> {
  const path = findProgram(program);
  if (!path) return { fault: `${program} is not on PATH.` };
  const options = { env, stdin: "ignore", all: true, reject: false, timeout: TIMEOUT_MS } as const;
  const { failed, stdout, all, shortMessage } = await execa(path, ["--version"], options);
  return {
    version: failed ? undefined : /\d+\.\d+\.\d+/.exec(stdout)?.[0],
    fault: `${path} does not report its version: ${shorten(oneLine(all || shortMessage || "no output"), 200)}`,
  };
}

// In Copilot's order of precedence.
const VARIABLES = ["COPILOT_PROVIDER_BASE_URL", "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN"];
const withProvider = z.object({ providers: z.array(z.unknown()).min(1) });
const withAccount = z.object({ loggedInUsers: z.array(z.unknown()).min(1) });

/** Whether Copilot has a way to a model. Whether that way works could only be learnt online. */
async function checkSignIn(): Promise<Verdict> {
  const variable = VARIABLES.find((name) => process.env[name]);
  if (variable === "COPILOT_PROVIDER_BASE_URL" && !process.env.COPILOT_MODEL)
    return warning(`${variable} is set, and COPILOT_MODEL is not.`, "Set it, or give each run a --model.");
  if (variable) return ok(`${variable} is set (not tried)`);
  const providers = process.env.COPILOT_PROVIDERS_CONFIG ?? join(settings.copilotHome(), "providers.json");
  if (withProvider.safeParse(readLoosely(providers)).success)
    return ok("providers.json names a provider (not tried)");
  const config = readLoosely(join(settings.copilotHome(), "config.json"));
  if (withAccount.safeParse(config).success) return ok("Copilot has a stored account (not tried)");
  if (await isGhSignedIn()) return ok("Copilot can use gh's sign-in (not tried)");
  return warning("No sign-in for Copilot was found. A real run needs one.", "Run `copilot login`.");
}

function checkSandbox(): Verdict {
  const fault = probeSandbox(process.env);
  if (fault) return warning(`${fault.message} Commands run as you.`, fault.hint);
  return ok("a write outside it was refused");
}

/** Only a warning, since a team still works in Copilot's own UI. */
function checkSafety(): Verdict {
  const refusal =
    !isSandboxed(undefined, process.env) && orUserError(() => settings.refuseSandbox([], process.env));
  if (refusal) return warning(refusal.message, refusal.hint);
  const file = settings.yoloPolicyFile(process.env);
  if (!file) return ok("none stands in the way of a run");
  const fix = "Run at a terminal, or grant single tools with -- --allow-tool.";
  return warning(`The policy ${settings.POLICY} in ${file} has turned --yolo off.`, fix);
}

/** Only chooses the commands, and runs none. */
function checkVerify({ config, repo }: Project): Verdict {
  const { verify } = resolveChecks(repo, {}).config;
  if (verify.length > 0) return ok(`${verify.join(", ")}${config.verify ? "" : " (detected)"}`);
  return warning("No test command is known, so a team can pass although no test ran.", VERIFY_HINT);
}

/** Every installed agent, once each. Refuses as `run` would. */
export function projectAgents(project: Project): AgentFile[] {
  const all = [...project.catalog.values()].flatMap((pattern) => loadTeamFiles(project, pattern));
  return uniqueBy(all, ({ name }) => name);
}

function checkPack(project: Project): Verdict {
  const { catalog, repo } = project;
  if (catalog.size === 0)
    return error(`${CONFIG_FILE} installs no pattern.`, "Run `agent-patterns init --all`.");
  const agents = projectAgents(project);
  const plan = orUserError(() => planSync(repo.root));
  // The teams still run.
  if (plan instanceof UserError) return warning(`sync would refuse: ${plan.message}`, plan.hint);
  const notice = plan.notices.find(({ kind }) => kind === "conflict" || kind === "deleted");
  const { kind, path = "" } = notice ?? {};
  const [see, take] = ["`agent-patterns sync` to see both", `\`agent-patterns sync --take ${quote(path)}\``];
  if (kind === "conflict") return warning(`Your edit of ${path} conflicts with the update.`, `Run ${see}.`);
  if (kind) return warning(`The generated part of ${path} was deleted.`, `Run ${take}.`);
  if (plan.changes.length > 0)
    return warning(`Out of date in ${count(plan.changes.length, "file")}.`, "Run `agent-patterns sync`.");
  return ok(`${count(catalog.size, "pattern")} and ${count(agents.length, "agent")}, up to date`);
}

/** Looks at the servers, and starts none. Copilot says nothing of one that is missing. */
function checkMcp({ repo, config }: Project): Verdict {
  const servers = readMcpServers(repo.root);
  const known = [...Object.keys(servers), ...settings.knownServerNames(repo.root), "github-mcp-server"];
  const isInstalled = (command: string): boolean =>
    command.includes("$") ||
    findProgram(/[\\/]/.test(command) ? resolve(repo.root, command) : command) !== undefined;

  const faults: [fault: string, fix: string][] = [];
  for (const [name, { command, ...rest }] of Object.entries(servers)) {
    const leftOut = `"${name}" is left out of runs: only VS Code fills in \${input:…}.`;
    if (needsVsCodeInput({ command, ...rest })) faults.push([leftOut, `Use \${VARIABLE} in ${MCP_FILE}.`]);
    else if (command && !isInstalled(command))
      faults.push([`"${name}" needs ${command}, which was not found.`, `Install it, or fix ${MCP_FILE}.`]);
  }
  for (const name of Object.keys(config.mcp).filter((each) => !known.includes(each)))
    faults.push([`The config gives roles "${name}", but there is no such server.`, `Add it to ${MCP_FILE}.`]);
  if (faults.length === 0) return ok(`${count(Object.keys(servers).length, "server")}, none started`);
  return warning(faults.map(([fault]) => fault).join("\n"), unique(faults.map(([, fix]) => fix)).join(" "));
}

function checkShadows(project: Project): Verdict {
  refuseRivals(project.repo.root, projectAgents(project));
  return ok("no other agent has one of the teams' names");
}

function checkHooks({ repo }: Project): Verdict {
  settings.requireHooks(repo.root);
  return ok("disableAllHooks is not set");
}
