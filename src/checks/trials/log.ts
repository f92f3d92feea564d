import type { CheckResult } from "../results.ts";
import type { Purpose } from "./trial.ts";

export interface TrialRecord {
  purpose: Purpose;
  /** What the results are kept under, unless they are of no use later. */
  tree?: string;
  checks: CheckResult[];
  /** For the base: the new files that the checks wrote. A folder that git ignores ends in `/`. */
  wrote?: string[];
  /** They are from an earlier command. */
  isCached?: boolean;
}

/** Whoever asks for evidence keeps the results, shows the progress, and may stop it. */
export interface TrialLog {
  signal: AbortSignal;
  /** The results that are kept under this name, oldest first. It includes those that `onResult` was given. */
  runsOn(name: string): readonly CheckResult[][];
  onCommand(purpose: Purpose, command: string): void;
  onResult(record: TrialRecord): void;
}

/** A log that lasts as long as the command does. */
export function memoryLog(signal: AbortSignal, shown?: Pick<TrialLog, "onCommand" | "onResult">): TrialLog {
  const runs = new Map<string | undefined, CheckResult[][]>();
  return {
    signal,
    runsOn: (name) => runs.get(name) ?? [],
    onCommand: (purpose, command) => shown?.onCommand(purpose, command),
    onResult(record) {
      runs.set(record.tree, [...(runs.get(record.tree) ?? []), record.checks]);
      shown?.onResult(record);
    },
  };
}
