import { createHash } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentFile } from "../agents/agent-file.ts";
import { resolveChecks } from "../checks/resolve.ts";
import { YES } from "../engine/question.ts";
import type { RunUi } from "../engine/ui.ts";
import type { Repo } from "../git/repo.ts";
import { withoutOwnHooks } from "../guard/agent-hooks.ts";
import { guardHook } from "../guard/repo-hook.ts";
import { repoHooks } from "../hosts/copilot/repo-hooks.ts";
import type { RunStart } from "../journal/events.ts";
import type { McpServer, McpServers } from "../mcp/config.ts";
import { compile } from "../patterns/compile.ts";
import { allSteps, type Pattern, patternsUnder } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { stateHome } from "../platform/folders.ts";
import { MCP_FILE } from "../platform/places.ts";
import { commandLine } from "../platform/shell.ts";
import { spelledOut } from "../platform/text.ts";
import type { Team } from "./team.ts";

/** Something that the repo would have us run, and that Copilot's own trust question does not cover. */
export interface RepoCommand {
  from: string;
  /** All of it, so that any change is seen and asked about again. */
  text: string;
}

/** What the host itself would start. */
export function commandsOfTeam({ servers, agents }: Team): RepoCommand[] {
  return [...commandsOfServers(servers), ...commandsOfAgents(agents)];
}

function commandsOfServers(servers: McpServers): RepoCommand[] {
  return Object.entries(servers).map(([name, server]) => ({
    from: `${MCP_FILE} (${name})`,
    text: describe(server),
  }));
}

function commandsOfAgents(agents: readonly AgentFile[]): RepoCommand[] {
  return agents.flatMap(({ file, data }) =>
    ["mcp-servers", "hooks"].flatMap((key) =>
      withoutOwnHooks(data)[key] ? [{ from: `${file} (${key})`, text: JSON.stringify(data[key]) }] : [],
    ),
  );
}

/** The repo's hooks, but for our own guard. Copilot's UI asks about them itself; under ACP it does not. */
export function commandsOfHooks(root: string): RepoCommand[] {
  return repoHooks(root)
    .filter(({ entry }) => !isDeepStrictEqual(entry, guardHook()))
    .map(({ file, event, entry: { type: _type, ...rest } }) => ({
      from: `${file} (${event})`,
      text: JSON.stringify(rest),
    }));
}

/** What only an engine run would run, besides the checks: `run:` steps, and the repo's hooks. */
export function commandsOfProject({ project: { repo, catalog }, pattern }: Team): RepoCommand[] {
  return [...commandsOfSteps(patternsUnder(catalog, pattern)), ...commandsOfHooks(repo.root)];
}

/** What a follow-up of a session would run. It keeps the session's commands, whatever the config says now. */
export function commandsOfSession(team: Team, start: RunStart, env: NodeJS.ProcessEnv): RepoCommand[] {
  const current = [
    ...commandsOfTeam(team),
    ...resolveChecks(team.project.repo, {}, env).supplied,
    ...commandsOfProject(team),
  ];
  const frozen = [
    ...[...(start.setup ?? []), ...start.verify].map((text) => ({ from: `run ${start.id}`, text })),
    ...commandsOfServers(start.servers),
    ...commandsOfSteps([...compile(start.specs).values()]),
  ];
  return [...current, ...frozen.filter(({ text }) => !current.some((each) => each.text === text))];
}

function commandsOfSteps(patterns: readonly Pattern[]): RepoCommand[] {
  return patterns.flatMap(({ name, steps }) =>
    allSteps(steps).flatMap((step) =>
      step.kind === "run"
        ? [{ from: `pattern ${name} (${step.name})`, text: commandLine(step.command) }]
        : [],
    ),
  );
}

/** Shows the commands that are new, and asks once before they first run. `granted` answers yes. */
export async function requireTrust(
  repo: Repo,
  commands: RepoCommand[],
  granted: boolean,
  { env, ui }: { env: NodeJS.ProcessEnv; ui: Pick<RunUi, "note" | "ask" | "signal"> },
): Promise<void> {
  // Not in .git: a repo that arrives as an archive brings its own.
  const folder = join(stateHome(env), "trusted");
  const markOf = ({ from, text }: RepoCommand): string =>
    join(
      folder,
      createHash("sha256")
        .update(JSON.stringify([repo.stateDir, from, text]))
        .digest("hex"),
    );
  const fresh = commands.filter((command) => !existsSync(markOf(command)));
  if (fresh.length === 0) return;

  ui.note("This repository supplies commands that would run on your machine:");
  for (const { from, text } of fresh) ui.note(`  ${spelledOut(from)}\n    ${spelledOut(text)}`);
  if (
    !granted &&
    (await ui.ask?.({ kind: "trust", id: repo.root, text: "Trust them?" }, ui.signal)) !== YES
  ) {
    throw new UserError({
      code: "untrusted",
      message: "These commands are not trusted, so nothing was started.",
      hint: "Read them, then run again with --trust.",
    });
  }
  makePrivateFolder(folder);
  for (const command of fresh) writeFileSync(markOf(command), "");
}

function describe({ command, args = [], type: _type, tools: _tools, url, ...rest }: McpServer): string {
  const target = [command && commandLine([command, ...args]), url].filter(Boolean).join(" ");
  return Object.keys(rest).length > 0 ? `${target} ${JSON.stringify(rest)}` : target;
}
