import { resolve } from "node:path";
import { candidateNamed } from "../../eval/candidates.ts";
import { evaluate, planTrials, storedScore } from "../../eval/evaluate.ts";
import { type EvalSetup, openEvalSetup } from "../../eval/setup.ts";
import { tally } from "../../eval/tally.ts";
import { type EvalTask, parseTasks } from "../../eval/tasks.ts";
import { dropTrial, type Trial } from "../../eval/trial.ts";
import { openRepo } from "../../git/repo.ts";
import { withCleanup } from "../../platform/cleanup.ts";
import { misuse, UserError } from "../../platform/errors.ts";
import { readText } from "../../platform/files.ts";
import { count } from "../../platform/text.ts";
import { DEFAULT_SETTINGS } from "../../runs/request.ts";
import type { Team } from "../../runs/team.ts";
import { commandsOfProject, commandsOfTeam, requireTrust } from "../../runs/trust.ts";
import { EXIT } from "../exit-codes.ts";
import { print, printJson } from "../output.ts";
import { type DriveOptions, settingsIn } from "../run/options.ts";
import { inTerminal } from "../run/terminal.ts";
import { tallyText } from "./eval-table.ts";

interface EvalOptions extends DriveOptions {
  patterns: string[];
  repeats: number;
  jobs: number;
  fresh?: boolean;
}

const MOST_REPEATS = 100;

/** `eval run <file>`. Every refusal comes before any model call. */
export async function evalRun(options: EvalOptions, [file = ""]: string[]): Promise<void> {
  const { patterns, repeats, fresh } = options;
  if (patterns.length === 0 || new Set(patterns).size < patterns.length)
    throw misuse(
      "--patterns needs a list of names with no repeats.",
      "Write it like this: --patterns copilot,solo",
    );
  if (repeats > MOST_REPEATS)
    throw misuse(
      `--repeats is at most ${MOST_REPEATS}.`,
      "Use fewer repeats. Adding tasks improves the result more.",
    );
  const repo = openRepo(options.dir);
  const tasks = readTasks(repo.root, resolve(options.dir, file), file);

  await inTerminal(options, async (runtime) => {
    const setup = openEvalSetup(repo, { ...DEFAULT_SETTINGS, ...settingsIn(options, repo) }, runtime);
    const candidates = patterns.map((name) => candidateNamed(setup, name));
    const trials = planTrials(setup, tasks, candidates, repeats);
    const done = fresh ? 0 : trials.filter((trial) => storedScore(setup, trial)).length;
    const sizes = [count(tasks.length, "task"), count(patterns.length, "pattern"), count(repeats, "repeat")];
    const reused = ` Of these, ${done} finished earlier and ${trials.length - done} remain. --fresh starts over.`;
    const plan = `${count(trials.length, "run")}: ${sizes.join(" × ")}.${done > 0 ? reused : ""}`;
    if (options.dryRun) return options.json ? printJson({ planned: trials.length, done }) : print(plan);

    setup.ui.note(plan);
    const teams = candidates.map(({ team }) => team);
    if (done < trials.length) await requireConfirmation(setup, teams, options);
    const { results, gaveUp } = await runAll(setup, trials, options);
    const report = tally(patterns, results);
    if (options.json) printJson(report);
    else print(tallyText(report));
    if (gaveUp || !report.runs.some(({ counted }) => counted)) process.exitCode = EXIT.error;
  });
}

function readTasks(root: string, path: string, file: string): EvalTask[] {
  const text = readText(path, file);
  const tasks = parseTasks(root, file, text ?? "");
  if (tasks.length > 0) return tasks;
  throw new UserError({
    code: "no-tasks",
    message: text === undefined ? `There is no file ${file}.` : `${file} holds no task.`,
    hint: "Make tasks with `agent-patterns eval mine --out <file>`.",
  });
}

/** Permission and trust are settled once, for the repo, and hold for every checkout. */
async function requireConfirmation(
  setup: EvalSetup,
  teams: Team[],
  { trust, yolo }: EvalOptions,
): Promise<void> {
  const { repo, host, settings } = setup;
  if (!host.grantsTools(settings))
    throw (
      host.policyRefusal?.() ??
      new UserError({
        code: "no-permission",
        message: "The teams edit files and run commands, and an evaluation asks for no permission.",
        hint: "Add --yolo, or grant single tools at the end: -- --allow-tool=write",
      })
    );
  host.checkOptions?.(settings);
  host.check(repo.root);
  const all = [
    ...setup.resolved.supplied,
    ...teams.flatMap((team) => [...commandsOfTeam(team), ...commandsOfProject(team)]),
  ];
  const commands = all.filter(({ text }, index) => all.findIndex((each) => each.text === text) === index);
  await requireTrust(repo, commands, Boolean(trust || yolo), setup);
}

function runAll(
  setup: EvalSetup,
  trials: Trial[],
  { fresh, jobs }: EvalOptions,
): ReturnType<typeof evaluate> {
  return withCleanup(async (defer) => {
    defer(setup.log.claim());
    if (fresh) for (const trial of trials) dropTrial(setup, trial);
    return evaluate(setup, trials, jobs).catch((error: unknown) => {
      if (!setup.ui.signal.aborted) throw error;
      const done = trials.filter((trial) => storedScore(setup, trial)).length;
      throw new UserError({
        code: "interrupted",
        message: `The evaluation was interrupted after ${done} of ${count(trials.length, "run")}.`,
        hint: `The same command${fresh ? ", without --fresh," : ""} continues from here.`,
      });
    });
  });
}
