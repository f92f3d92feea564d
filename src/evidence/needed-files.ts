import { basename, join } from "node:path";
import { isSmallerThan } from "../platform/folders.ts";
import { isDisposable } from "../workspace/tool-output.ts";
import type { Change } from "./assess.ts";
import type { CheckRunner } from "./check-runner.ts";
import { allSucceed, type CheckResult } from "./results.ts";

const MOST_BYTES = 50_000_000;

// The answer holds for as long as the runner does, and costs a run of the checks.
const answers = new WeakMap<CheckRunner, Map<string, string[] | undefined>>();

/** The person's ignored files with which a failing base passes, if there are any. */
export async function findNeededFiles(
  { base, checks }: Change,
  runner: CheckRunner,
  failures: readonly CheckResult[],
): Promise<string[] | undefined> {
  const known = answers.get(runner) ?? new Map<string, string[] | undefined>();
  answers.set(runner, known);
  if (known.has(base)) return known.get(base);

  const { store, dependencies } = runner.checkouts.source;
  const extra = dependencies.ignored.filter(
    (path) =>
      !isDisposable(path) &&
      !dependencies.copied.includes(path) &&
      isSmallerThan(join(store.repo.root, path), MOST_BYTES),
  );
  const helps =
    extra.length > 0 &&
    allSucceed(
      await runner.run({
        tree: base,
        commands: checks.verify,
        purpose: "the old code with your ignored files",
        extra,
      }),
    );
  const named = extra.filter((path) => failures.some(({ output }) => output.includes(basename(path))));
  known.set(base, helps ? (named.length > 0 ? named : extra) : undefined);
  return known.get(base);
}
