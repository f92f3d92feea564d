import { flagsToAccept } from "../checks/findings.ts";
import type { Settings, Stop } from "../journal/events.ts";
import type { NewEvent } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";

/** The flags with which an unresolved run could pass. */
export function flagsToGoOn(stop: Pick<Stop, "status" | "evidence"> | undefined): string[] {
  return stop?.status === "unresolved" ? flagsToAccept(stop.evidence?.blockers ?? []) : [];
}

/** Whether these settings accept something that ended the run, which can then go on although it has finished. */
export function liftsStop(
  { stop }: RunState,
  { allowFailing, allowTestChanges }: Partial<Settings>,
): boolean {
  return flagsToGoOn(stop).some((flag) => (flag === "--allow-failing" ? allowFailing : allowTestChanges));
}

/** The last verdict was given under other terms, so its judge is asked again. */
export function voidLastVerdict({ turns, checks, stop }: RunState): NewEvent[] {
  const last = [...turns.values()].findLast(({ answer, step }) => answer && step !== "finally");
  const isAboutTheseFiles = last && checks.evidence.get(last.entry)?.tree === stop?.tree;
  return isAboutTheseFiles && !last.answer?.passes
    ? [{ type: "voided", key: last.entry, because: "person" }]
    : [];
}
