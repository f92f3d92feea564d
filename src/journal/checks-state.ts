import { allSucceed, type CheckResult, type Evidence } from "../checks/results.ts";
import type { JournalEvent } from "./events.ts";

/** The key of the checks that run before any role can change a file. */
export const BASELINE = "baseline";

/** What the checks have shown, as the journal tells it. */
export interface ChecksState {
  /** By the entry that they served. */
  byKey: Map<string, CheckResult[]>;
  /** Every run on each tree, oldest first. */
  byTree: Map<string, CheckResult[][]>;
  /** The commands that have set the copy up. */
  setUp: Set<string>;
  evidence: Map<string, Evidence>;
  /** The latest evidence, until the run is resumed. */
  current?: Evidence;
}

export function emptyChecksState(): ChecksState {
  return { byKey: new Map(), byTree: new Map(), setUp: new Set(), evidence: new Map() };
}

export function applyToChecks(checks: ChecksState, event: JournalEvent): void {
  switch (event.type) {
    case "verified":
      if (!event.probe) checks.byKey.set(event.key, event.checks);
      if (event.tree && !event.reused)
        checks.byTree.set(event.tree, [...(checks.byTree.get(event.tree) ?? []), event.checks]);
      return;
    case "weighed": {
      const { type: _type, at: _at, secrets: _secrets, past: _past, key, ...evidence } = event;
      checks.evidence.delete(key);
      checks.evidence.set(key, evidence);
      checks.current = evidence;
      return;
    }
    case "moved":
      checks.setUp.clear();
      checks.byKey.delete(BASELINE);
      return;
    case "set-up":
      for (const command of event.commands) checks.setUp.add(command);
      return;
    case "driven":
      // The person may have fixed what made them fail.
      for (const [tree, runs] of checks.byTree) if (!runs.some(allSucceed)) checks.byTree.delete(tree);
      checks.current = undefined;
  }
}

/** The key of the checks on the person's files with the work merged in, and the subject of a stop for their sake. */
export const MERGED_CHECK = "finally/merged";
