import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { totalTokens } from "../engine/journal/state.ts";
import { isSandboxed } from "../guard/sandbox.ts";
import { allFinished } from "../platform/async.ts";
import { memoize, unique, uniqueBy } from "../platform/collections.ts";
import { UserError } from "../platform/errors.ts";
import { requireLock } from "../platform/lock.ts";
import { count, formatDuration } from "../platform/text.ts";
import { commandsOfProject, commandsOfTeam, requireTrust } from "../runs/trust.ts";
import { failureText, UNFIT, whyUnfit } from "./judge.ts";
import type { EvalSetup, Score } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";
import { candidateNamed, dropTrial, runTrial, type Trial, withKey } from "./trial.ts";

/** A trial's score, or why it has none. */
export type TrialResult = { task: string; pattern: string; repeat: number; score?: Score; leftOut?: string };

// By then the cause is not one task's, and every further run would be lost to it too.
const MAX_TASKS_LOST_IN_A_ROW = 3;

/** Task by task, so that the two sides of a pair meet the provider at about the same time. */
export function planTrials(setup: EvalSetup, tasks: EvalTask[], names: string[], repeats: number): Trial[] {
  const teams = names.map((name) => ({ name, team: candidateNamed(setup, name) }));
  const round = (repeat: number): Trial[] =>
    tasks.flatMap((task) => teams.map((each) => withKey(setup, { ...each, task, repeat })));
  return Array.from({ length: repeats }, (_, index) => round(index + 1)).flat();
}

export function storedScore({ latest }: EvalSetup, { key }: Trial): Score | undefined {
  const entry = latest.get(key);
  return entry?.type === "scored" ? entry.score : undefined;
}

type EvalOptions = { jobs: number; fresh?: boolean };
/** `gaveUp` says that not all trials were tried. */
type Evaluated = { results: TrialResult[]; gaveUp: boolean };

/** Runs the trials that have no score yet, `jobs` at a time. */
export async function evaluate(setup: EvalSetup, trials: Trial[], options: EvalOptions): Promise<Evaluated> {
  const { jobs, fresh } = options;
  const { ui, log } = setup;
  // Two evaluations at once would take up each other's unfinished runs.
  const release = requireLock(`${log.path}.driver`, 200, (pid) => {
    const message = `An evaluation of this repository is running, in process ${pid}.`;
    return new UserError("eval-busy", message, "Let it finish, or interrupt it first.");
  });
  log.refresh();
  if (fresh) for (const trial of trials) dropTrial(setup, trial);
  setMaxListeners(0, ui.signal);
  const limit = pLimit(jobs);
  const open = trials.filter((trial) => !storedScore(setup, trial));
  const whyUnfitOnce = memoize((task: EvalTask) => whyUnfit(setup, task));
  const lost = new Set<EvalTask>();
  let gaveUp = false;

  async function attend(trial: Trial): Promise<Pick<TrialResult, "score" | "leftOut">> {
    const { task, name, repeat } = trial;
    const place = `[${open.indexOf(trial) + 1}/${open.length}]`;
    const say = (text: string): void =>
      ui.note(`${place} ${task.id} ${name}${repeat > 1 ? ` #${repeat}` : ""}: ${text}`);
    ui.signal.throwIfAborted();
    if (gaveUp)
      return { leftOut: "It was not tried, because the runs before it kept ending without a result." };
    try {
      // The file may have been edited, or the checks changed, since the task was mined.
      const unfit = await whyUnfitOnce(task);
      if (unfit) {
        const leftOut = `It is not a fair task: ${UNFIT[unfit.reason]}.`;
        say(`left out. ${leftOut} ${unfit.failure ? failureText(unfit.failure) : ""}`.trim());
        return { leftOut };
      }
      const score = await runTrial(setup, trial, say);
      lost.clear();
      say(scoreText(score));
      return { score };
    } catch (error) {
      // Ctrl-C also ends a git that we wait for, and we hear of its failure first.
      await setImmediate();
      ui.signal.throwIfAborted();
      if (!(error instanceof UserError)) {
        gaveUp = true;
        throw error;
      }
      gaveUp ||= lost.add(task).size >= MAX_TASKS_LOST_IN_A_ROW;
      const leftOut = `${error.message} ${error.hint}`.trim();
      say(`left out. ${leftOut}`);
      return { leftOut };
    }
  }

  const attending = trials.map(async (trial) => {
    const score = storedScore(setup, trial);
    const result = score ? { score } : await limit(attend, trial);
    return { task: trial.task.id, pattern: trial.name, repeat: trial.repeat, ...result };
  });
  try {
    return { results: await allFinished(attending), gaveUp };
  } catch (error) {
    if (!ui.signal.aborted) throw error;
    const done = trials.filter((trial) => storedScore(setup, trial)).length;
    const message = `The evaluation was interrupted after ${done} of ${count(trials.length, "run")}.`;
    const hint = `The same command${fresh ? ", without --fresh," : ""} continues from here.`;
    throw new UserError("interrupted", message, hint);
  } finally {
    release();
  }
}

function scoreText({ resolved, status, elapsedMs, ...usage }: Score): string {
  const verdict = resolved ? "resolved" : status === "passed" ? "false pass" : `not resolved (${status})`;
  return `${verdict}, ${count(totalTokens(usage), "token")}, ${formatDuration(elapsedMs)}`;
}

/** Permission and trust are settled once, for the repo, and hold for every checkout. */
export async function requireConfirmation(setup: EvalSetup, trials: Trial[]): Promise<void> {
  const { repo, host, settings } = setup;
  const message = "The teams edit files and run commands, and an evaluation asks for no permission.";
  const hint = "Add --yolo, or grant single tools at the end: -- --allow-tool=write";
  if (!host.grantsTools(settings))
    throw host.policyRefusal?.() ?? new UserError("no-permission", message, hint);
  if (!isSandboxed(settings.sandbox, setup.env)) host.refuseUnconfined?.(settings);
  host.check(repo.root);
  const teams = unique(trials.map(({ team }) => team));
  const commands = teams.flatMap((team) => [...commandsOfTeam(team), ...commandsOfProject(team)]);
  const distinct = uniqueBy([...setup.resolved.supplied, ...commands], ({ text }) => text);
  await requireTrust(repo, distinct, setup);
}
