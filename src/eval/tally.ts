import type { TrialResult } from "./evaluate.ts";
import { type Estimate, mean, pairedInterval, sum } from "./interval.ts";
import type { Score } from "./log.ts";

export interface PatternTally {
  pattern: string;
  tasks: number;
  /** In tasks. With repeats, a task counts as the fraction of its runs that resolved it. */
  resolved: number;
  falsePasses: number;
  /** The rest is over all of these runs. */
  runs: number;
  inputTokens: number;
  outputTokens: number;
  cachedTokens: number;
  elapsedMs: number;
  tokensPerResolved: number | null;
}

/** The difference in the share of tasks resolved. With no task, it is null and anything is possible. */
export interface Comparison extends Omit<Estimate, "difference"> {
  pattern: string;
  against: string;
  difference: number | null;
}

/** The JSON of `eval run`. Keys may be added, but never taken away. */
export interface EvalReport {
  results: PatternTally[];
  comparisons: Comparison[];
  leftOut: { task: string; pattern: string; repeat: number; reason: string }[];
  runs: (Omit<TrialResult, "score" | "leftOut"> & Score & { counted: boolean })[];
}

/** Where one pattern has no score, the others' runs of that task and repeat do not count either. */
export function tally(patterns: readonly string[], trials: readonly TrialResult[]): EvalReport {
  const leftOut = trials.flatMap(({ score, leftOut: reason = "", ...place }) =>
    score ? [] : { ...place, reason },
  );
  const broken = new Set(leftOut.map(({ task, repeat }) => `${repeat} ${task}`));
  const runs = trials.flatMap(({ score, task, pattern, repeat }) =>
    score ? { task, pattern, repeat, ...score, counted: !broken.has(`${repeat} ${task}`) } : [],
  );
  const tasks = [...new Set(runs.filter(({ counted }) => counted).map(({ task }) => task))];
  const runsOf = (name: string): EvalReport["runs"] =>
    runs.filter(({ pattern, counted }) => counted && pattern === name);
  // Repeats of a task are not independent, so each task gives one number.
  const shares = (name: string, holds: (score: Score) => boolean): number[] => {
    const own = runsOf(name);
    return tasks.map((id) => mean(own.filter(({ task }) => task === id).map((run) => Number(holds(run)))));
  };
  const resolvedBy = (name: string): number[] => shares(name, ({ resolved }) => resolved);

  const results = patterns.map((pattern): PatternTally => {
    const own = runsOf(pattern);
    const total = (key: Exclude<keyof Score, "status">): number => sum(own.map((run) => Number(run[key])));
    const tokens = total("inputTokens") + total("outputTokens");
    return {
      pattern,
      tasks: tasks.length,
      resolved: sum(resolvedBy(pattern)),
      falsePasses: sum(shares(pattern, ({ status, resolved }) => status === "passed" && !resolved)),
      runs: own.length,
      inputTokens: total("inputTokens"),
      outputTokens: total("outputTokens"),
      cachedTokens: total("cachedTokens"),
      elapsedMs: total("elapsedMs"),
      tokensPerResolved: total("resolved") > 0 ? Math.round(tokens / total("resolved")) : null,
    };
  });

  const [against = "", ...others] = patterns;
  const baseline = resolvedBy(against);
  const comparisons = others.map((pattern): Comparison => {
    const differences = resolvedBy(pattern).map((share, index) => share - (baseline[index] ?? 0));
    const estimate = tasks.length > 0 ? pairedInterval(differences) : { difference: null, low: -1, high: 1 };
    return { pattern, against, ...estimate };
  });
  return { results, comparisons, leftOut, runs };
}
