import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import pLimit from "p-limit";
import { tokensOf } from "../journal/state.ts";
import { UserError } from "../platform/errors.ts";
import { clock, count } from "../platform/text.ts";
import { allFinished } from "../platform/waiting.ts";
import type { Candidate } from "./candidates.ts";
import { failureText, findUnfit, UNFIT, type Unfit } from "./judge.ts";
import type { Score } from "./log.ts";
import type { EvalSetup } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";
import { runTrial, type Trial, trialOf } from "./trial.ts";

/** A trial's score, or why it has none. */
export interface TrialResult {
  task: string;
  pattern: string;
  repeat: number;
  score?: Score;
  leftOut?: string;
}

// By then the cause is not one task's, and every further run would be lost to it too.
const MOST_TASKS_LOST_IN_A_ROW = 3;

/** Task by task, so that the two sides of a pair meet the provider at about the same time. */
export function planTrials(
  setup: EvalSetup,
  tasks: EvalTask[],
  candidates: Candidate[],
  repeats: number,
): Trial[] {
  return Array.from({ length: repeats }, (_, index) => index + 1).flatMap((repeat) =>
    tasks.flatMap((task) => candidates.map((candidate) => trialOf(setup, task, candidate, repeat))),
  );
}

export function storedScore({ log }: EvalSetup, { key }: Trial): Score | undefined {
  const latest = log.latest(key);
  return latest?.type === "scored" ? latest.score : undefined;
}

/** Runs the trials that have no score yet, `jobs` at a time. `gaveUp` says that it did not try them all. */
export async function evaluate(
  setup: EvalSetup,
  trials: Trial[],
  jobs: number,
): Promise<{ results: TrialResult[]; gaveUp: boolean }> {
  const { ui } = setup;
  setMaxListeners(0, ui.signal);
  const limit = pLimit(jobs);
  const open = trials.filter((trial) => !storedScore(setup, trial));
  const findings = new Map<EvalTask, Promise<Unfit | undefined>>();
  const lost = new Set<EvalTask>();
  let gaveUp = false;

  async function attend(trial: Trial): Promise<Pick<TrialResult, "score" | "leftOut">> {
    const { task, candidate, repeat } = trial;
    const place = `[${open.indexOf(trial) + 1}/${open.length}]`;
    const say = (text: string): void =>
      ui.note(`${place} ${task.id} ${candidate.name}${repeat > 1 ? ` #${repeat}` : ""}: ${text}`);
    ui.signal.throwIfAborted();
    if (gaveUp)
      return { leftOut: "It was not tried, because the runs before it kept ending without a result." };
    try {
      // The file may have been edited, or the checks changed, since the task was mined.
      if (!findings.has(task)) findings.set(task, findUnfit(setup, task));
      const unfit = await findings.get(task);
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
      gaveUp ||= lost.add(task).size >= MOST_TASKS_LOST_IN_A_ROW;
      const leftOut = `${error.message} ${error.hint}`.trim();
      say(`left out. ${leftOut}`);
      return { leftOut };
    }
  }

  const results = await allFinished(
    trials.map(async (trial) => {
      const score = storedScore(setup, trial);
      const outcome = score ? { score } : await limit(attend, trial);
      return { task: trial.task.id, pattern: trial.candidate.name, repeat: trial.repeat, ...outcome };
    }),
  );
  return { results, gaveUp };
}

function scoreText(score: Score): string {
  const { resolved, status, elapsedMs } = score;
  const verdict = resolved ? "resolved" : status === "passed" ? "false pass" : `not resolved (${status})`;
  return `${verdict}, ${count(tokensOf(score), "token")}, ${clock(elapsedMs)}`;
}
