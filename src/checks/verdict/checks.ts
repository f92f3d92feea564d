import type { BlockerKind } from "../findings.ts";
import { type CheckResult, couldNotRun, failsUnexplained, hasFailedTest, hasNames } from "../results.ts";

/** Why a check stands in the way of a pass, beyond the tests that it names. */
export type CheckFault = Extract<
  BlockerKind,
  "checkFailed" | "checkStillFails" | "laterStepsUnknown" | "unfinished" | "masked"
>;

/**
 * Starts from the whole command's exit code. A failure is a fault unless the names of its tests explain all of it:
 * the comparison of those names then decides.
 */
export function checkFault(
  old: CheckResult,
  now: CheckResult,
  hasBrokenTest: boolean,
): CheckFault | undefined {
  if (now.exitCode === 0) {
    if (now.report?.unfinished && !(old.exitCode === 0 && old.report?.unfinished)) return "unfinished";
    return hasFailedTest(now) && old.exitCode !== 0 ? "masked" : undefined;
  }
  if (hasBrokenTest && !failsUnexplained(now)) return undefined;
  const stopsEarlier = hasNames(old) && !hasNames(now);
  if (old.exitCode === 0 || stopsEarlier || now.stoppedBy || couldNotRun(now) || couldNotRun(old))
    return "checkFailed";
  if (now.laterExitCode === 0 && !now.report?.unfinished) return undefined;
  if (old.laterExitCode === 0 && now.laterExitCode !== 0) return "checkFailed";
  return hasFailedTest(now) ? "laterStepsUnknown" : "checkStillFails";
}
