import { posix } from "node:path";
import { applyEdits, modify, parse } from "jsonc-parser";
import { definitionTest } from "../checks/change/definitions.ts";
import { Checker, sourceFor } from "../checks/checker.ts";
import { type CheckResult, couldNotRun } from "../checks/results.ts";
import { memoryLog } from "../checks/trials/trial.ts";
import type { TreeChange } from "../git/trees.ts";
import { pathMatcher, readFile, resolveTree, treeChanges, withEntries, writeBlob } from "../git/trees.ts";
import { guardCommands } from "../guard/guard.ts";
import { openSandbox } from "../guard/sandbox.ts";
import { withCleanup } from "../platform/async.ts";
import { orUndefined } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { normalize } from "../platform/text.ts";
import { linkObjects, openStore, type Store } from "../workspace/store.ts";
import { type EvalSetup, resultKey } from "./setup.ts";
import type { EvalTask } from "./tasks.ts";

/** The first check that failed in a fresh checkout. Undefined is a pass. */
type Failure = CheckResult | undefined;
export type Judge = (commit: string) => Promise<Failure>;
/** What a team changed, and the folder of objects that holds it. */
type TeamWork = { objects: string; changes: TreeChange[] };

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

export type Unfit = { reason: keyof typeof UNFIT; failure?: CheckResult };

export function judgeCommit(setup: EvalSetup, commit: string): Promise<Failure> {
  return judge(setup, commit, (store) => resolveTree(store, commit));
}

/** Runs the hidden tests on a team's work, or with none on the task's base. */
export function judgeWork(setup: EvalSetup, task: EvalTask, work?: TeamWork): Promise<Failure> {
  return judge(setup, task.base, (store) => {
    if (work) linkObjects(work.objects, store.objects);
    return resolveTree(store, withHiddenTests(setup, store, task, work?.changes ?? []));
  });
}

/** A task is fair if its own commit passes and doing nothing does not. Only that finding is kept. */
export async function whyUnfit(setup: EvalSetup, task: EvalTask, judged?: Judge): Promise<Unfit | undefined> {
  const key = resultKey(task.base, task.commit, task.tests, setup.checks);
  if (setup.latest.has(key)) return undefined;
  const after = await (judged?.(task.commit) ?? judgeCommit(setup, task.commit));
  if (after) return { reason: couldNotRun(after) ? "cannot-run" : "fails-on-commit", failure: after };
  const before = await judgeWork(setup, task);
  if (!before) return { reason: "passes-before" };
  if (couldNotRun(before)) return { reason: "cannot-run", failure: before };
  setup.log.append({ type: "fair", key });
  return undefined;
}

export function failureText({ command, exitCode, output }: CheckResult): string {
  return `${command} ended with exit code ${exitCode}.\n${failingPart(output, 600).trim()}`.trim();
}

/** Runs the checks as `check` would, on the tree that `makeTree` writes to the store. */
function judge(setup: EvalSetup, head: string, makeTree: (store: Store) => string): Promise<Failure> {
  const { repo, settings, env, ui } = setup;
  const { config } = setup.resolved;
  return withCleanup(async (defer) => {
    const guard = guardCommands(repo.root, env, defer);
    const store = openStore(repo, guard.folder);
    const sandbox = openSandbox(guard, { repo, ...config }, settings.sandbox);
    const options = { guard, sandbox, head, timeoutMs: settings.turnTimeoutMs };
    const checker = new Checker(sourceFor(store, config, env), config, options);
    const commands = config.verify;
    // Only exit codes count here.
    const trial = { tree: makeTree(store), commands, purpose: "candidate", unhooked: commands };
    return (await checker.run(trial, memoryLog(ui.signal))).find(({ exitCode }) => exitCode !== 0);
  });
}

/**
 * The tree that is judged: the task's base with the code of `work`, the hidden tests, and the checks as the
 * task's commit defines them. Nothing that `work` did to a test or a check is in it. It is written in `root`.
 */
function withHiddenTests({ checks }: EvalSetup, root: Store, task: EvalTask, work: TreeChange[]): string {
  const { base, commit, tests } = task;
  const isHidden = (path: string): boolean => tests.some((each) => `${path}/`.startsWith(`${each}/`));
  const matches = pathMatcher(checks.tests);
  const isTest = (path: string): boolean => isHidden(path) || matches(path);
  const read = (tree: string, path: string): string | undefined => readFile(root, tree, path);

  const code = work.filter(({ path }) => !isTest(path));
  const hidden = treeChanges(root, base, commit).filter(({ path }) => isHidden(path));
  const tree = withEntries(root, withEntries(root, base, code), hidden);

  const redefines = definitionTest(checks.verify, (path) => read(commit, path), isTest);
  const definitions = treeChanges(root, tree, commit)
    .filter(({ path }) => redefines(path, () => read(tree, path)))
    .map((change) => {
      const { path } = change;
      const merged =
        posix.basename(path) === "package.json" && withScripts(read(tree, path), read(commit, path));
      if (!merged || redefines(path, () => merged)) return change;
      return { path, after: writeBlob(root, merged) };
    });
  return withEntries(root, tree, definitions);
}

/** The rest of a manifest, such as a new dependency, is the team's work. */
function withScripts(manifest = "", from = ""): string | undefined {
  const [text, scripts] = [normalize(manifest), { ...parse(normalize(from))?.scripts }];
  return orUndefined(() => JSON.parse(text) && applyEdits(text, modify(text, ["scripts"], scripts, {})));
}
