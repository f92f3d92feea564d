import { text } from "node:stream/consumers";
import { installedPattern, openProject } from "../../config/project.ts";
import { openRepo } from "../../git/repo.ts";
import { DEFAULT_SETTINGS, parseRequestText, type RunRequest } from "../../runs/request.ts";
import { startRun } from "../../runs/start.ts";
import { openTeam } from "../../runs/team.ts";
import { warn } from "../output.ts";
import { conclude } from "../run/conclude.ts";
import { type DriveOptions, settingsIn } from "../run/options.ts";
import { preview } from "../run/preview.ts";
import { inTerminal } from "../run/terminal.ts";

interface RunOptions extends DriveOptions {
  worktree?: boolean;
}

/** `run <pattern> <request>`: the engine walks the pattern, and the model fills the turns. */
export async function run(options: RunOptions, [name = "", given = ""]: string[]): Promise<void> {
  const project = openProject(openRepo(options.dir));
  const pattern = installedPattern(project, name);
  const request: RunRequest = {
    text: parseRequestText(given === "-" ? await text(process.stdin) : given),
    team: openTeam(project, pattern, warn),
    settings: { ...DEFAULT_SETTINGS, ...settingsIn(options) },
    verify: options.verify ?? [],
    worktree: options.worktree ?? false,
    trust: Boolean(options.trust || options.yolo),
  };
  if (options.dryRun) return preview(request, options.json);
  const stopped = await inTerminal(options, (runtime) => startRun(request, runtime));
  await conclude(project.repo, stopped, options);
}
