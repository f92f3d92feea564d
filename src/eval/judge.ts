import { Checker, memoryLog, sourceFor } from "../checks/checker.ts";
import { type CheckResult, couldNotRun } from "../checks/results.ts";
import { type TreeChange, treeOf } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { failingPart } from "../platform/excerpt.ts";
import { linkObjects, openStore, type Store } from "../workspace/store.ts";
import { withHiddenTests } from "./hidden-tests.ts";
import { type EvalSetup, keyOf } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/** How the checks did in a fresh checkout. */
export interface Judgement {
  result: "succeeds" | "fails" | "cannot-run";
  failure?: CheckResult;
}

/** What a team changed, and the folder of objects that holds it. */
export interface TeamWork {
  objects: string;
  changes: TreeChange[];
}

/** Why a commit cannot serve as a task. */
export const UNFIT = {
  "no-parent": "it has no parent",
  "no-tests": "it changes no test",
  "no-code": "it changes only tests",
  "no-message": "it has no message",
  submodule: "it moves a submodule",
  "cannot-run": "the set-up or a check cannot run",
  "fails-on-commit": "the checks fail on the commit itself",
  "passes-before": "its tests pass without its code",
  "failing-anyway": "the checks were failing before it",
} as const;

export interface Unfit {
  reason: keyof typeof UNFIT;
  failure?: CheckResult;
}

export function judgeCommit(setup: EvalSetup, commit: string): Promise<Judgement> {
  return judge(setup, commit, (store) => treeOf(store, commit));
}

/** Runs the hidden tests on a team's work, or with none on the task's base. */
export function judgeWork(setup: EvalSetup, task: EvalTask, work?: TeamWork): Promise<Judgement> {
  return judge(setup, task.base, (store) => {
    if (work) linkObjects(work.objects, store.objects);
    return treeOf(store, withHiddenTests(setup, store, task, work?.changes ?? []));
  });
}

/** A task is fair if its own commit passes and doing nothing does not. Only that finding is kept. */
export async function findUnfit(
  setup: EvalSetup,
  task: EvalTask,
  onCommit: (commit: string) => Promise<Judgement> = (commit) => judgeCommit(setup, commit),
): Promise<Unfit | undefined> {
  const key = keyOf(task.base, task.commit, task.tests, setup.checks);
  if (setup.log.latest(key)) return undefined;
  const after = await onCommit(task.commit);
  if (after.result !== "succeeds")
    return { reason: after.result === "fails" ? "fails-on-commit" : "cannot-run", failure: after.failure };
  const before = await judgeWork(setup, task);
  if (before.result !== "fails")
    return { reason: before.result === "succeeds" ? "passes-before" : "cannot-run", failure: before.failure };
  setup.log.record({ type: "fair", key });
  return undefined;
}

export function failureText({ command, exitCode, output }: CheckResult): string {
  return `${command} ended with exit code ${exitCode}.\n${failingPart(output, 600).trim()}`.trim();
}

/** Runs the checks as `check` would, on the tree that `makeTree` writes to the store. */
function judge(
  { repo, resolved: { config }, settings, env, ui }: EvalSetup,
  head: string,
  makeTree: (store: Store) => string,
): Promise<Judgement> {
  return withCleanup(async (defer) => {
    const guard = guardCommands(repo.root, env, defer);
    const store = openStore(repo, guard.folder);
    const checker = new Checker(sourceFor(store, config, env), config, {
      guard,
      head,
      timeoutMs: settings.turnTimeoutMs,
    });
    // Only exit codes count here.
    const trial = {
      tree: makeTree(store),
      commands: config.verify,
      purpose: "candidate",
      unhooked: config.verify,
    };
    const failure = (await checker.run(trial, memoryLog(ui.signal))).find(({ exitCode }) => exitCode !== 0);
    return { result: !failure ? "succeeds" : couldNotRun(failure) ? "cannot-run" : "fails", failure };
  });
}
