import type { Secret } from "../workspace/secrets.ts";
import { readChanges } from "./changed-files.ts";
import type { CheckRunner } from "./check-runner.ts";
import { DEFAULT_TESTS, pathMatcher } from "./globs.ts";
import { findNeededFiles } from "./needed-files.ts";
import { allSucceed, type Evidence } from "./results.ts";
import { findSecrets } from "./secrets.ts";
import { observe } from "./trials/trials.ts";
import { type Policy, verdictOn } from "./verdict.ts";

/** What a change is held to. */
export interface Checks extends Policy {
  verify: readonly string[];
  /** Patterns that say which files are tests, and which may not change. */
  tests?: readonly string[];
  protect?: readonly string[];
  secrets: readonly Secret[];
}

/** Two trees. */
export interface Change {
  base: string;
  candidate: string;
  checks: Checks;
}

/** What can be known about a change, from clean checkouts of its two ends. */
export async function assess(change: Change, runner: CheckRunner): Promise<Evidence> {
  const { candidate, checks } = change;
  const { store } = runner.checkouts.source;
  const hasChecks = checks.verify.length > 0;
  const observed = hasChecks
    ? await observe(change, runner)
    : {
        files: readChanges(store, change, [], pathMatcher(checks.tests ?? DEFAULT_TESTS)),
        before: [],
        after: [],
      };
  const verdict = verdictOn(observed, checks);
  const failsOnBoth =
    verdict.blockers.length > 0 && !allSucceed(observed.before) && !allSucceed(observed.after);
  return {
    ...verdict,
    tree: candidate,
    proven: hasChecks ? verdict.proven : null,
    concerns: [...findSecrets(store, change), ...verdict.concerns],
    protected: observed.files.map(({ path }) => path).filter(pathMatcher(checks.protect ?? [])),
    needs: failsOnBoth ? await findNeededFiles(change, runner, observed.before) : undefined,
  };
}
