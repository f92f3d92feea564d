import { mean, sum } from "../platform/collections.ts";
import type { TrialResult } from "./evaluate.ts";
import type { Score } from "./setup.ts";

/** With no task, the difference is null and anything is possible. */
type Estimate = { difference: number | null; low: number; high: number };
/** The difference in the share of tasks resolved. */
export type Comparison = Estimate & { pattern: string; against: string };

/** The JSON of `eval run`. Keys may be added, but never taken away. */
export type EvalReport = ReturnType<typeof tally>;
export type PatternTally = EvalReport["results"][number];

/** Where one pattern has no score, the others' runs of that task and repeat do not count either. */
export function tally(patterns: readonly string[], trials: readonly TrialResult[]) {
  const leftOut = trials.flatMap(({ score, leftOut: reason = "", ...place }) =>
    score ? [] : { ...place, reason },
  );
  const broken = new Set(leftOut.map(({ task, repeat }) => `${repeat} ${task}`));
  const runs = trials.flatMap(({ score, task, pattern, repeat }) =>
    score ? { task, pattern, repeat, ...score, counted: !broken.has(`${repeat} ${task}`) } : [],
  );
  const tasks = [...new Set(runs.filter(({ counted }) => counted).map(({ task }) => task))];
  const runsOf = (name: string): typeof runs =>
    runs.filter(({ pattern, counted }) => counted && pattern === name);
  // Repeats of a task are not independent, so each task gives one number.
  const shares = (name: string, holds: (score: Score) => boolean): number[] => {
    const own = runsOf(name);
    return tasks.map((id) => mean(own.filter(({ task }) => task === id).map((run) => Number(holds(run)))));
  };
  const resolvedBy = (name: string): number[] => shares(name, ({ resolved }) => resolved);

  const results = patterns.map((pattern) => {
    const own = runsOf(pattern);
    const total = (key: Exclude<keyof Score, "status">): number => sum(own.map((run) => Number(run[key])));
    const tokens = total("inputTokens") + total("outputTokens");
    return {
      pattern,
      tasks: tasks.length,
      // In tasks. With repeats, a task counts as the fraction of its runs that resolved it.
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
    return { pattern, against, ...pairedInterval(differences) };
  });
  return { results, comparisons, leftOut, runs };
}

/**
 * The mean of paired differences, one for each task and each from -1 to 1, with its 95% interval.
 *
 * It is Student's interval after adding one task that each side wins. Without those two it would shrink to
 * nothing when all differences are equal, as a bootstrap's does.
 */
export function pairedInterval(differences: readonly number[]): Estimate {
  if (differences.length === 0) return { difference: null, low: -1, high: 1 };
  const difference = mean(differences);
  const padded = [...differences, -1, 1];
  const centre = mean(padded);
  const variance = sum(padded.map((each) => (each - centre) ** 2)) / (padded.length - 1);
  const spread = studentQuantile(differences.length - 1) * Math.sqrt(variance / padded.length);
  return { difference, low: Math.max(-1, centre - spread), high: Math.min(1, centre + spread) };
}

const Z = 1.959964;
const FOR_FEW_DEGREES = [Infinity, 12.706, 4.303, 3.182, 2.776, 2.571];

/** The 97.5th percentile of Student's t. Past the table, its series in 1/degrees is within 0.01. */
function studentQuantile(degrees: number): number {
  const series = Z + (Z ** 3 + Z) / (4 * degrees) + (5 * Z ** 5 + 16 * Z ** 3 + 3 * Z) / (96 * degrees ** 2);
  return FOR_FEW_DEGREES[degrees] ?? series;
}
