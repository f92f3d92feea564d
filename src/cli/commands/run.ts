import { readPersonalConfig } from "../../config/personal.ts";
import type { StoredRun } from "../../journal/store.ts";
import { misuse } from "../../platform/errors.ts";
import type { Language } from "../../platform/templates.ts";
import { translated } from "../../runs/language.ts";
import { planRun, type RunPlan } from "../../runs/plan.ts";
import { DEFAULT_SETTINGS, type RunRequest, readRequestText } from "../../runs/request.ts";
import { type RunSource, readSource, type SourceFlags } from "../../runs/source.ts";
import { startRun } from "../../runs/start.ts";
import { mayChange, type Team, teamFor } from "../../runs/team.ts";
import { warn } from "../output.ts";
import { conclude, reportQueued } from "../run/conclude.ts";
import { checksIn, type DriveOptions, settingsIn } from "../run/options.ts";
import { preview } from "../run/preview.ts";
import { repoOfRuns } from "../run/repo.ts";
import { inTerminal } from "../run/terminal.ts";

interface RunOptions extends DriveOptions, Omit<SourceFlags, "issue"> {
  issue?: string[];
  lang?: Language;
  worktree?: boolean;
  protect?: string[];
  prove?: boolean;
  plan?: boolean;
  attempts?: number;
}

/** `run <pattern> <request>`: the engine walks the pattern, and the model fills the turns. */
export async function run(options: RunOptions, [name = "", given]: string[]): Promise<void> {
  const { dir, env, lang } = options;
  const language = lang ?? readPersonalConfig(env).language;
  const own = teamFor(repoOfRuns(dir), name, warn, language);
  const team = lang ? translated(own, lang, warn) : own;
  const { project } = team;
  const words = given === undefined ? undefined : await readRequestText(given, process.stdin);
  const { issue: issues = [undefined], background } = options;
  if (issues.length > 1 && !background && !options.dryRun)
    throw misuse("Several issues make several runs, which have to be queued.", "Add --background.");
  if (issues.length > 1 && options.title)
    throw misuse("--title cannot be used with several issues.", "Each run takes its issue's title.");

  // All are read first, so that one wrong number queues nothing.
  const requests: RunPlan[] = [];
  for (const issue of issues)
    requests.push(
      planRun(
        requestOf(team, await readSource(team, { ...options, issue }, words !== undefined), words, options),
        env,
      ),
    );
  for (const notice of new Set(requests.flatMap(({ notices }) => notices))) warn(notice);
  if (options.dryRun && requests[0]) return preview(requests[0], options.json);
  const runs = await inTerminal(options, async (runtime) => {
    const started: StoredRun[] = [];
    for (const request of requests) started.push(await startRun(request, runtime));
    return started;
  });
  if (background) return reportQueued(runs, options.json);
  for (const stopped of runs) await conclude(project.repo, stopped, options);
}

function requestOf(
  team: Team,
  source: RunSource,
  words: string | undefined,
  options: RunOptions,
): RunRequest {
  const { project } = team;
  return {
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
    dir: options.dir,
    prove: options.prove ?? false,
    plan: options.plan ?? false,
    attempts: options.attempts === 1 ? undefined : options.attempts,
    worktree: Boolean(options.worktree || options.attempts || source.pull),
    trust: Boolean(options.trust || options.yolo),
  };
}
