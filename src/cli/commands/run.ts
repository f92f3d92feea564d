import { mayChange } from "../../runs/prepare.ts";
import { repoOfRuns } from "../../runs/repo.ts";
import { DEFAULT_SETTINGS, type RunRequest, readRequestText } from "../../runs/request.ts";
import { readSource, type SourceFlags } from "../../runs/source.ts";
import { startRun } from "../../runs/start.ts";
import { teamFor, withoutDetectedChecks } from "../../runs/team.ts";
import { warn } from "../output.ts";
import { conclude } from "../run/conclude.ts";
import { checksIn, type DriveOptions, settingsIn } from "../run/options.ts";
import { preview } from "../run/preview.ts";
import { inTerminal } from "../run/terminal.ts";

interface RunOptions extends DriveOptions, SourceFlags {
  worktree?: boolean;
  protect?: string[];
  prove?: boolean;
  plan?: boolean;
  attempts?: number;
}

/** `run <pattern> <request>`: the engine walks the pattern, and the model fills the turns. */
export async function run(options: RunOptions, [name = "", given]: string[]): Promise<void> {
  const found = teamFor(repoOfRuns(options.dir), name, warn, options.dir);
  const team = options.verify?.length ? withoutDetectedChecks(found) : found;
  const { project } = team;
  const words = given === undefined ? undefined : await readRequestText(given, process.stdin);
  const source = await readSource(team, options, words !== undefined);
  if (source.warning) warn(source.warning);
  const request: RunRequest = {
    team,
    source,
    text: [source.request, words].filter(Boolean).join("\n\n"),
    // Work on a pull request is for that pull request.
    settings: {
      ...DEFAULT_SETTINGS,
      pr: source.pull !== undefined && mayChange(team),
      ...settingsIn(options, project.repo),
    },
    verify: checksIn(options, project.repo),
    protect: options.protect ?? [],
    prove: options.prove ?? false,
    plan: options.plan ?? false,
    attempts: options.attempts === 1 ? undefined : options.attempts,
    worktree: Boolean(options.worktree || options.attempts || source.pull),
    trust: Boolean(options.trust || options.yolo),
  };
  if (options.dryRun) return preview(request, options.json);
  const stopped = await inTerminal(options, (runtime) => startRun(request, runtime));
  await conclude(project.repo, stopped, options);
}
