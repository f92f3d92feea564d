import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { resolveChecks } from "../checks/resolve.ts";
import { repoHooks } from "../copilot/settings.ts";
import type { Settings } from "../engine/journal/events.ts";
import { NO, type Run, type RunUi, type StoredRun, YES } from "../engine/run.ts";
import type { Repo } from "../git/git.ts";
import { guardHook, withoutOwnHooks } from "../guard/hooks.ts";
import { isSandboxed } from "../guard/sandbox.ts";
import { UserError } from "../platform/errors.ts";
import { makePrivateFolder, stateHome } from "../platform/files.ts";
import { MCP_FILE } from "../platform/paths.ts";
import { commandLine } from "../platform/shell.ts";
import { hash, joinParts, showControls } from "../platform/text.ts";
import type { AgentFile } from "../teams/agents/agent-file.ts";
import type { McpServers } from "../teams/mcp.ts";
import { frozenPattern } from "../teams/patterns/compile.ts";
import { allSteps, type Pattern } from "../teams/patterns/pattern.ts";
import type { Runtime } from "./runtime.ts";
import { type Team, teamFor } from "./team.ts";

/** Something that the repo would have us run, and that Copilot's own trust question does not cover. */
export interface RepoCommand {
  from: string;
  /** All of it, so that any change is seen and asked about again. */
  text: string;
}

/** What the host itself would start. */
export function commandsOfTeam({ servers, agents }: Team): RepoCommand[] {
  const ofAgent = ({ file, data }: AgentFile): RepoCommand[] =>
    ["mcp-servers", "hooks"]
      .filter((key) => withoutOwnHooks(data)[key])
      .map((key) => ({ from: `${file} (${key})`, text: JSON.stringify(data[key]) }));
  return [...commandsOfServers(servers), ...agents.flatMap(ofAgent)];
}

function commandsOfServers(servers: McpServers): RepoCommand[] {
  return Object.entries(servers).map(([name, { command, args = [], type: _, tools: __, url, ...rest }]) => {
    const more = Object.keys(rest).length > 0 && JSON.stringify(rest);
    const text = joinParts([command && commandLine([command, ...args]), url, more], " ");
    return { from: `${MCP_FILE} (${name})`, text };
  });
}

/** What only an engine run would run, besides the checks. Under ACP, Copilot does not ask about the repo's hooks. */
export function commandsOfProject({ project: { repo }, pattern }: Team): RepoCommand[] {
  const theirs = repoHooks(repo.root).filter(({ entry }) => !isDeepStrictEqual(entry, guardHook()));
  const asText = (entry: object): string => JSON.stringify({ ...entry, type: undefined });
  const hooks = theirs.map(({ file, event, entry }) => ({ from: `${file} (${event})`, text: asText(entry) }));
  return [...commandsOfSteps(pattern.patterns), ...hooks];
}

/** What a follow-up of a session would run. It keeps the session's commands, whatever the config says now. */
export function commandsOfSession({ repo, start }: StoredRun): RepoCommand[] {
  const team = teamFor(repo, start.pattern, () => {});
  const current = [...commandsOfTeam(team), ...resolveChecks(repo, {}).supplied, ...commandsOfProject(team)];
  const checks = [...(start.setup ?? []), ...start.verify].map((text) => ({ from: `run ${start.id}`, text }));
  const { patterns } = frozenPattern(start);
  const frozen = [...checks, ...commandsOfServers(start.servers), ...commandsOfSteps(patterns)];
  return [...current, ...frozen.filter(({ text }) => !current.some((each) => each.text === text))];
}

function commandsOfSteps(patterns: readonly Pattern[]): RepoCommand[] {
  return patterns.flatMap(({ name, steps }) =>
    allSteps(steps)
      .filter((step) => step.kind === "run")
      .map((step) => ({ from: `pattern ${name} (${step.name})`, text: commandLine(step.command) })),
  );
}

type Asker = { trust?: boolean; ui: Pick<RunUi, "note" | "ask" | "signal"> };

/** Shows the commands that are new, and asks once before they first run. */
export async function askTrust(repo: Repo, commands: RepoCommand[], { trust, ui }: Asker): Promise<boolean> {
  const fresh = untrusted(repo, commands);
  if (fresh.length === 0) return true;
  ui.note("This repository supplies commands that would run on your machine:");
  for (const { from, text } of fresh) ui.note(`  ${showControls(from)}\n    ${showControls(text)}`);
  const question = { kind: "trust", id: repo.root, text: "Trust them?" } as const;
  if (!trust && (await ui.ask?.(question, ui.signal)) !== YES) return false;
  makePrivateFolder(join(stateHome(), "trusted"));
  for (const command of fresh) writeFileSync(trustMark(repo, command), "");
  return true;
}

export async function requireTrust(repo: Repo, commands: RepoCommand[], asker: Asker): Promise<void> {
  if (!(await askTrust(repo, commands, asker))) throw notTrusted();
}

/** Says whether the checks may run. Without them a session is still of use, unlike without its MCP servers. */
export async function trustSession(team: Team, asker: Asker): Promise<boolean> {
  const { repo } = team.project;
  const needed = commandsOfTeam(team);
  const runsChecks = team.pattern.usesChecks || team.pattern.mayReadDiff;
  const checks = runsChecks ? resolveChecks(repo, {}).supplied : [];
  const isTrusted = await askTrust(repo, [...needed, ...checks], asker);
  if (untrusted(repo, needed).length > 0) throw notTrusted();
  return isTrusted;
}

function untrusted(repo: Repo, commands: RepoCommand[]): RepoCommand[] {
  return commands.filter((command) => !existsSync(trustMark(repo, command)));
}

/** Not in .git: a repo that arrives as an archive brings its own. */
function trustMark({ stateDir }: Repo, { from, text }: RepoCommand): string {
  return join(stateHome(), "trusted", hash([stateDir, from, text]));
}

function notTrusted(): UserError {
  const message = "These commands are not trusted, so nothing was started.";
  return new UserError("untrusted", message, "Read them, then run again with --trust.");
}

const EACH = "each";

/** The test that a team passes before it starts. What a router chooses is tested when it is chosen. */
export function authorizer({ host, ui, env, background }: Runtime, settings: Settings): Run["authorize"] {
  if (!isSandboxed(settings.sandbox, env)) host.refuseUnconfined?.(settings);
  return (pattern) => {
    if (!pattern.acts || ui.ask || settings.allowTools || host.grantsTools(settings)) return;
    const obstacle = background ? "a background run cannot" : "there is no terminal at which to";
    const message = `${pattern.name} edits files or runs commands, and ${obstacle} ask for permission.`;
    const hint = "Add --yolo, or grant single tools after the request: -- --allow-tool=write";
    throw host.policyRefusal?.() ?? new UserError("no-permission", message, hint);
  };
}

type Wanted = { commands: RepoCommand[]; acts: boolean; settings: Settings };

/**
 * The one question at the start of an attended run. It covers the repo's commands that are new, and the team's
 * edits and commands if it `acts`. Gives the settings with the answer.
 */
export async function askPermission(repo: Repo, wanted: Wanted, runtime: Runtime): Promise<Settings> {
  const { commands, acts, settings } = wanted;
  const { host, ui } = runtime;
  // Under a policy against --yolo, Copilot asks about each tool whatever the answer.
  const isSettled = settings.allowTools !== undefined || host.grantsTools(settings) || host.policyRefusal?.();
  if (!acts || !ui.ask || isSettled) {
    await requireTrust(repo, commands, runtime);
    return settings;
  }
  let answer: string | undefined;
  const ask = async (alsoTrusts: boolean): Promise<string> => {
    const where = isSandboxed(settings.sandbox, runtime.env) ? "in a sandbox" : "as you, with no sandbox";
    const text = `${alsoTrusts ? "Trust them, and let" : "Let"} the team edit files and run commands in a private copy? Commands run ${where}.`;
    answer = await ui.ask?.({ kind: "start", id: repo.root, text, choices: [YES, EACH, NO] }, ui.signal);
    return answer === EACH ? YES : (answer ?? NO);
  };
  await requireTrust(repo, commands, { ...runtime, ui: { ...ui, ask: () => ask(true) } });
  const hint = "To be asked about each edit and command, answer `each`.";
  if (answer === undefined && (await ask(false)) !== YES)
    throw new UserError("no-permission", "Nothing was started.", hint);
  return { ...settings, allowTools: answer === YES };
}
