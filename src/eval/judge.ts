import { appendFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { CheckResult } from "../evidence/results.ts";
import { git } from "../git/git.ts";
import type { TreeChange } from "../git/trees.ts";
import { guardCommands } from "../hosts/launch.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { failingPart } from "../platform/excerpt.ts";
import { CANNOT_START } from "../platform/execute.ts";
import { copyIgnored, shellIn } from "./checkouts.ts";
import { withHiddenTests } from "./hidden-tests.ts";
import { createScratchCheckout } from "./scratch.ts";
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
  return judge(setup, commit, () => {});
}

/** Runs the hidden tests on a team's work, or with none on the task's base. */
export function judgeWork(setup: EvalSetup, task: EvalTask, work?: TeamWork): Promise<Judgement> {
  return judge(setup, task.base, (root) => {
    if (work) appendFileSync(join(root, ".git/objects/info/alternates"), `${work.objects}\n`);
    const tree = withHiddenTests(setup, root, task, work?.changes ?? []);
    const lfs = join(dirname(setup.repo.stateDir), "lfs");
    git(root, ["-c", `lfs.storage=${lfs}`, "read-tree", "-u", "--reset", tree]);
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

/** Each tree gets a checkout of its own, since what one builds or caches would taint the next. */
function judge(setup: EvalSetup, commit: string, alter: (root: string) => void): Promise<Judgement> {
  const { repo, checks } = setup;
  return withCleanup(async (defer) => {
    const guard = guardCommands(repo.root, setup.env, defer);
    const root = join(guard.folder, "checkout", basename(repo.root));
    createScratchCheckout(repo.root, root, commit, commit);
    alter(root);
    copyIgnored(setup, root);
    const shell = shellIn(setup, guard, root);
    const broken = await shell.runUntilFailure(checks.setup);
    const failure = broken ?? (await shell.runUntilFailure(checks.verify));
    if (!failure) return { result: "succeeds" };
    return { result: broken || failure.exitCode === CANNOT_START ? "cannot-run" : "fails", failure };
  });
}
