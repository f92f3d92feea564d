import { existsSync } from "node:fs";
import { join } from "node:path";
import { installedPattern, openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { chosenFlags } from "../../hosts/copilot/command.ts";
import { refuseRivals } from "../../hosts/copilot/preflight.ts";
import { requireHooks } from "../../hosts/copilot/settings.ts";
import { commandLine } from "../../platform/shell.ts";
import { plain } from "../../platform/text.ts";
import { QUEUE_FILE } from "../../queue/words.ts";
import { openInCopilot } from "../../runs/interactive.ts";
import { openTeam, type Team } from "../../runs/team.ts";
import { commandsOfTeam, requireTrust } from "../../runs/trust.ts";
import { note, print, printJson, warn } from "../output.ts";
import { canAsk } from "../prompt.ts";
import type { DriveOptions } from "../run/options.ts";
import { askAtTerminal } from "../run/questions.ts";

// A shell reports death by a signal as this plus the signal's number.
const SIGNALLED = 128;

/** `run <pattern>` with no request: the team in Copilot's own UI, under the guard. */
export async function open(options: DriveOptions, [name = ""]: string[]): Promise<void> {
  const project = openProject(openRepo(options.dir), [name]);
  const { repo } = project;
  const { env } = options;
  const team = openTeam(project, installedPattern(project, name), warn);
  refuseRivals(repo.root, team.agents);
  if (options.dryRun) return preview(team, options);

  const ui = { note, ask: canAsk() ? askAtTerminal : undefined, signal: new AbortController().signal };
  await requireTrust(repo, commandsOfTeam(team), Boolean(options.trust || options.yolo), { env, ui });
  const { exitCode, launch, session } = await openInCopilot(team, options, env);
  process.exitCode = exitCode;

  if (existsSync(join(repo.stateDir, QUEUE_FILE))) {
    const { offerDrafts } = await import("../drafts.ts");
    await offerDrafts(repo, launch, options.hold || exitCode > SIGNALLED ? "hold" : project.config.publish);
  }
  const isSilent = options.passed.some((word) => word === "-s" || word === "--silent");
  if (session && !isSilent) noteResumeLine(team, options, session);
}

/** Copilot has just printed a line of its own, which would resume without the launch's guard and limits. */
function noteResumeLine({ pattern }: Team, { dir, env }: DriveOptions, session: string): void {
  // A project's own copy is not on PATH.
  const program = [...(env.npm_command === "exec" ? ["npx"] : []), "agent-patterns"];
  const folder = dir === "." ? [] : ["-C", dir];
  const line = commandLine([...program, ...folder, "run", pattern.name, "--", `--resume=${session}`]);
  note(
    `\nTo resume with the guard and the limits, use this in place of \`copilot --resume\`:\n  ${plain(line)}`,
  );
}

async function preview({ project, pattern, servers }: Team, options: DriveOptions): Promise<void> {
  requireHooks(project.repo.root);
  const command = ["copilot", "--agent", pattern.name, ...chosenFlags(options)];
  const names = Object.keys(servers);
  if (options.json) return printJson({ pattern: pattern.name, command, mcpServers: names });
  const { flowText } = await import("../flow-text.ts");
  print(`${flowText(pattern)}\n`);
  print(
    plain(`Would run under the guard: ${commandLine(command)}\nMCP servers: ${names.join(", ") || "none"}`),
  );
}
