import { allSucceed, BASELINE } from "../../journal/checks-state.ts";
import type { CheckResult } from "../../journal/events.ts";
import { UserError } from "../../platform/errors.ts";
import { failingPart } from "../../platform/excerpt.ts";
import { CANNOT_START } from "../../platform/execute.ts";
import type { Run } from "../run.ts";
import { claimingWork, withoutByproducts } from "./byproducts.ts";
import { CommandShell } from "./shell.ts";

const MOST_TRIES = 3;
const MOVED = "moved";

/** Runs the checks before any role can change a file. A red baseline is allowed. */
export async function runBaseline(run: Run): Promise<void> {
  const { checks, files, turns } = run.journal.state;
  const isLate = files.ours.size > 0 || [...turns.values()].some(({ actions }) => actions.size > 0);
  if (run.start.verify.length === 0 || checks.byKey.has(BASELINE) || isLate) return;
  const tree = run.changes.look()?.tree;
  const results = await runHere(run, BASELINE, () => true);
  run.journal.record({ type: "verified", key: BASELINE, tree, checks: results });
  for (const { command } of results.filter(({ exitCode }) => exitCode === CANNOT_START))
    run.ui.warn(`This check cannot start, perhaps because its runner is not installed: ${command}`);
}

/**
 * A follow-up that has moved to a worktree inherits a baseline from a folder with other ignored files. The
 * team must not pay for that difference. It stops once for each set-up, so the person can also go on as is.
 */
export async function tryMovedChecks(run: Run): Promise<void> {
  const { checks, turns } = run.journal.state;
  const { passedElsewhere: passed = [], tree } = run.start.parent ?? {};
  if (!tree || passed.length === 0 || checks.byTree.has(tree)) return;
  if ([...turns.values()].some(({ acts }) => acts) || run.changes.look()?.tree !== tree) return;
  const results = await runChecks(run, MOVED);
  const broken = results.find(({ command, exitCode }) => exitCode !== 0 && passed.includes(command));
  if (!broken) return;
  throw cannotCheck(
    broken,
    "This check passed in your work tree, but fails in the run's worktree",
    'The worktree may lack your dependencies. Resume with --setup "<command>", or without it to let the team try anyway.',
  );
}

/** The checks' results on the files as they are. A success is reused while the tree is unchanged. */
export async function runChecks(run: Run, key: string): Promise<CheckResult[]> {
  const { journal, changes, start } = run;
  if (start.verify.length === 0) return [];
  const { files, checks } = journal.state;
  const rewritten = new Set<string>();
  for (let tries = 1; tries <= MOST_TRIES; tries++) {
    const tree = changes.look()?.tree;
    const known = tree && checks.byTree.get(tree);
    const reused = Boolean(known && allSucceed(known));
    const results =
      known && reused
        ? known
        : await runHere(run, key, (path) => files.byproducts.has(path) || rewritten.has(path));
    const after = changes.look((path) => (files.ours.has(path) ? "ours" : "outside"))?.tree;
    if (after === tree) {
      journal.record({ type: "verified", key, tree, checks: results, reused: reused || undefined });
      refuseUnstartable(run, results);
      return results;
    }
    // A formatter wrote to the files, or somebody else did. The results may be about neither tree.
    if (tree && after) for (const { path } of run.checkout.changes(tree, after)) rewritten.add(path);
  }
  throw new UserError({
    code: "unstable-files",
    message: `Files kept changing while the checks ran: ${[...rewritten].slice(0, 5).join(", ")}`,
    hint: "Stop whatever writes to them, then resume.",
  });
}

function runHere(run: Run, key: string, isByproduct: (path: string) => boolean): Promise<CheckResult[]> {
  const shell = new CommandShell(run, run.checkout.root, key);
  return claimingWork(run, () =>
    withoutByproducts(run, isByproduct, () => shell.runAll(run.start.verify).finally(() => shell.close())),
  );
}

/** More rounds would not help: the check could not start before the team's work either. */
function refuseUnstartable({ journal, checkout }: Run, results: CheckResult[]): void {
  const baseline = journal.state.checks.byKey.get(BASELINE) ?? [];
  const stuck = results.find(
    ({ exitCode }, index) => exitCode === CANNOT_START && baseline[index]?.exitCode === CANNOT_START,
  );
  if (!stuck) return;
  const here = checkout.workspace.branch ? 'Resume with --setup "<command>"' : "Install it and resume";
  throw cannotCheck(
    stuck,
    "This check cannot start",
    `Its runner seems to be missing. ${here}. For later runs, put the install command under \`setup\` in the config.`,
  );
}

function cannotCheck({ command, output }: CheckResult, problem: string, hint: string): UserError {
  const message = `${problem}: ${command}\n${failingPart(output, 1000)}`.trim();
  return new UserError({ code: "cannot-check", message, hint });
}
