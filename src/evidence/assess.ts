import { treeChanges } from "../git/trees.ts";
import { CANNOT_START } from "../platform/execute.ts";
import type { Language } from "../platform/templates.ts";
import type { Secret } from "../workspace/secrets.ts";
import type { CheckRunner } from "./check-runner.ts";
import { concernsAbout } from "./concerns.ts";
import { pathMatcher } from "./globs.ts";
import { findNeededFiles } from "./needed-files.ts";
import { findTestChanges } from "./proof.ts";
import { allSucceed, type CheckResult, type Evidence } from "./results.ts";
import { findSecrets } from "./secrets.ts";

/** What a change is held to. */
export interface Checks {
  verify: readonly string[];
  /** Patterns that say which files are tests, and which may not change. */
  tests?: readonly string[];
  protect?: readonly string[];
  secrets: readonly Secret[];
  /** Of the concerns' messages. */
  language: Language;
}

/** Two trees. */
export interface Change {
  base: string;
  candidate: string;
  checks: Checks;
}

/** What can be known about a change, from clean checkouts of its two ends. */
export async function assess(change: Change, runner: CheckRunner): Promise<Evidence> {
  const { base, candidate, checks } = change;
  const { verify, language } = checks;
  const { store } = runner.checkouts.source;
  const changes = treeChanges(store, base, candidate);
  const evidence: Evidence = {
    tree: candidate,
    checks: [],
    proven: null,
    concerns: findSecrets(store, change),
    protected: changes.map(({ path }) => path).filter(pathMatcher(checks.protect ?? [])),
  };
  if (verify.length === 0) return evidence;

  // A failure is tried again, in case it comes and goes.
  const known = runner.observer.runsOn(candidate).at(-1);
  const after = known && allSucceed(known) ? known : await runner.run(candidate, verify, "candidate");
  const before = runner.observer.runsOn(base)[0] ?? (await runner.run(base, verify, "base"));
  const flaky = [...new Set([base, candidate].flatMap((tree) => flakyAmong(runner.observer.runsOn(tree))))];
  const { concerns, ...proof } = await findTestChanges(change, runner, { changes, before, after });
  return {
    ...evidence,
    ...proof,
    // With a check that comes and goes, a failure on the old code proves nothing.
    proven: proof.proven && flaky.length > 0 ? null : proof.proven,
    checks: after.map(({ command, exitCode }, index) => ({
      command,
      before: before[index]?.exitCode ?? null,
      after: exitCode,
    })),
    concerns: [...evidence.concerns, ...concerns, ...concernsAbout(language, "flaky", flaky)],
    needs:
      allSucceed(before) || allSucceed(after) ? undefined : await findNeededFiles(change, runner, before),
  };
}

/** The commands that both succeeded and failed. */
function flakyAmong(runs: readonly CheckResult[][]): string[] {
  const started = runs
    .flat()
    .filter(({ exitCode, setupFailed }) => exitCode !== CANNOT_START && !setupFailed);
  const failed = new Set(started.flatMap(({ command, exitCode }) => (exitCode === 0 ? [] : command)));
  return started.flatMap(({ command, exitCode }) => (exitCode === 0 && failed.has(command) ? command : []));
}
