import { CANNOT_START } from "../platform/execute.ts";
import type { CheckResult, Evidence, JournalEvent } from "./events.ts";

/** The key of the checks that run before any role can change a file. */
export const BASELINE = "baseline";

/** What the checks have shown, as the journal tells it. */
export interface ChecksState {
  /** By the entry that they served. */
  byKey: Map<string, CheckResult[]>;
  /** The latest results on each tree, for as long as nothing around the tree has changed. */
  byTree: Map<string, CheckResult[]>;
  /** Results from scratch checkouts. */
  fresh: Map<string, CheckResult[]>;
  /** Commands that gave two results on one tree. */
  flaky: Set<string>;
  setUp: Set<string>;
  evidence: Map<string, Evidence>;
  /** The latest evidence, until a role acts or the run is resumed. */
  current?: Evidence;
}

export function emptyChecksState(): ChecksState {
  return {
    byKey: new Map(),
    byTree: new Map(),
    fresh: new Map(),
    flaky: new Set(),
    setUp: new Set(),
    evidence: new Map(),
  };
}

export function allSucceed(results: readonly CheckResult[]): boolean {
  return results.every(({ exitCode }) => exitCode === 0);
}

export function applyToChecks(checks: ChecksState, event: JournalEvent): void {
  switch (event.type) {
    case "verified":
      if (event.fresh) checks.fresh.set(event.fresh, event.checks);
      else addResults(checks, event.key, event.tree, event.checks);
      return;
    case "weighed": {
      const { type: _type, at: _at, secrets: _secrets, past: _past, key, ...evidence } = event;
      checks.evidence.delete(key);
      checks.evidence.set(key, evidence);
      checks.current = evidence;
      return;
    }
    case "rebased":
      checks.byKey.delete(BASELINE);
      return;
    case "set-up":
      checks.setUp = new Set(event.commands);
      checks.byTree.clear();
      return;
    case "edited":
      if (event.ignored?.length) checks.byTree.clear();
      checks.current = undefined;
      return;
    case "driven":
      // The person may have fixed what made them fail.
      for (const [name, results] of checks.fresh)
        if (results.length === 0 || !allSucceed(results)) checks.fresh.delete(name);
      checks.current = undefined;
  }
}

function addResults(
  checks: ChecksState,
  key: string,
  tree: string | undefined,
  results: CheckResult[],
): void {
  checks.byKey.set(key, results);
  if (!tree) return;
  for (const [index, { command, exitCode }] of (checks.byTree.get(tree) ?? []).entries()) {
    const codes = [exitCode, results[index]?.exitCode];
    if (codes.includes(0) && codes[0] !== codes[1] && !codes.includes(CANNOT_START))
      checks.flaky.add(command);
  }
  checks.byTree.set(tree, results);
}
