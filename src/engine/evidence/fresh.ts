import { createHash } from "node:crypto";
import { allSucceed } from "../../journal/checks-state.ts";
import type { CheckResult } from "../../journal/events.ts";
import { UserError } from "../../platform/errors.ts";
import { CANNOT_START } from "../../platform/execute.ts";
import type { Run } from "../run.ts";
import { setupCommands } from "./setup.ts";
import { CommandShell } from "./shell.ts";

export type FreshResult = "succeeds" | "fails" | "unknown";

/**
 * How the checks do on `tree` in a fresh checkout, with `setup`, `copy` and any `extra` ignored paths. Each
 * tree gets its own, since what one builds or caches would taint the next.
 */
export async function checkFresh(
  run: Run,
  label: string,
  tree: string,
  extra: readonly string[] = [],
): Promise<FreshResult> {
  const { journal, checkout } = run;
  const prints = extra.map((path) => checkout.snapshot()?.ignored.get(path));
  const fresh = createHash("sha256")
    .update(JSON.stringify([tree, prints, setupCommands(run)]))
    .digest("hex")
    .slice(0, 16);
  if (!journal.state.checks.fresh.has(fresh)) {
    const checks = await runFresh(run, label, tree, extra);
    checkout.forget();
    journal.record({ type: "verified", key: label, tree, fresh, checks });
  }
  const results = journal.state.checks.fresh.get(fresh) ?? [];
  if (results.length === 0 || results.some(({ exitCode }) => exitCode === CANNOT_START)) return "unknown";
  return allSucceed(results) ? "succeeds" : "fails";
}

async function runFresh(
  run: Run,
  label: string,
  tree: string,
  extra: readonly string[],
): Promise<CheckResult[]> {
  try {
    return await run.checkout.inScratch(run.guard.folder, tree, extra, async (root) => {
      const onActivity = (key: string, command: string): void =>
        run.ui.onActivity(key, `${command}  (in a fresh checkout)`);
      const shell = new CommandShell({ ...run, ui: { ...run.ui, onActivity } }, root, label);
      try {
        const failed = await shell.runUntilFailure(setupCommands(run));
        if (failed)
          run.ui.warn(
            `The set-up failed in a fresh checkout, with exit code ${failed.exitCode}: ${failed.command}`,
          );
        return failed ? [] : await shell.runAll(run.start.verify);
      } finally {
        await shell.close();
      }
    });
  } catch (error) {
    if (!(error instanceof UserError) || error.code !== "git-failed") throw error;
    run.signal.throwIfAborted();
    run.ui.warn(`A fresh checkout could not be made. ${error.message}`);
    return [];
  }
}

/** A failure in a fresh checkout says something only if the team's own tree succeeds in one. */
export async function fairly(run: Run, result: FreshResult, tree: string): Promise<FreshResult> {
  if (result !== "fails") return result;
  return (await checkFresh(run, "the team's work", tree)) === "succeeds" ? "fails" : "unknown";
}
