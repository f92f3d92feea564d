import { leadModel } from "../../config/personal.ts";
import { installedPattern, openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { chosenFlags } from "../../hosts/copilot/command.ts";
import { refuseRivals } from "../../hosts/copilot/preflight.ts";
import { requireHooks } from "../../hosts/copilot/settings.ts";
import { SIGNALLED } from "../../platform/execute.ts";
import { commandLine } from "../../platform/shell.ts";
import { plain } from "../../platform/text.ts";
import { openTeam, type Team } from "../../runs/team.ts";
import { openInCopilot } from "../../sessions/launch.ts";
import { trustSession } from "../../sessions/trust.ts";
import { note, print, printJson, warn } from "../output.ts";
import { canAsk } from "../prompt.ts";
import { offerAnyDrafts } from "../run/any-drafts.ts";
import type { DriveOptions } from "../run/options.ts";
import { askAtTerminal } from "../run/questions.ts";

/** `run <pattern>` with no request: the team in Copilot's own UI, under the guard. */
export async function open(options: DriveOptions, [name = ""]: string[]): Promise<void> {
  const project = openProject(openRepo(options.dir), [name]);
  const { repo } = project;
  const { env } = options;
  const team = openTeam(project, installedPattern(project, name), warn);
  refuseRivals(repo.root, team.agents);
  if (options.dryRun) return preview(team, options);

  const ui = { note, ask: canAsk() ? askAtTerminal : undefined, signal: new AbortController().signal };
  const isTrusted = await trustSession(team, Boolean(options.trust || options.yolo), { env, ui });
  if (!isTrusted) warn("The judges will get no test results. To run the checks, add --trust.");
  const { exitCode, launch, conversation, run } = await openInCopilot(
    team,
    { ...options, isTrusted },
    env,
    async (work) => (await import("../run/terminal.ts")).inTerminal(options, (runtime) => work(runtime.ui)),
  );
  if (run) (await import("../run/report.ts")).reportSession(run);
  process.exitCode = exitCode;

  await offerAnyDrafts(repo, launch, options.hold || exitCode > SIGNALLED ? "hold" : project.config.publish);
  const isSilent = options.passed.some((word) => word === "-s" || word === "--silent");
  if (conversation && !isSilent) noteResumeLine(team, options, conversation);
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
  const model = leadModel(options, options.env);
  const command = ["copilot", "--agent", pattern.name, ...chosenFlags({ ...options, model })];
  const names = Object.keys(servers);
  if (options.json) return printJson({ pattern: pattern.name, command, mcpServers: names });
  const { flowText } = await import("../flow-text.ts");
  print(`${flowText(pattern)}\n`);
  print(
    plain(`Would run under the guard: ${commandLine(command)}\nMCP servers: ${names.join(", ") || "none"}`),
  );
}
