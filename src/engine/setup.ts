import { CommandShell } from "../checks/shell.ts";
import { treeChanges } from "../git/trees.ts";
import { UserError } from "../platform/errors.ts";
import { failingPart } from "../platform/excerpt.ts";
import { currentTree } from "./files.ts";
import type { Run } from "./run.ts";

export const SETUP = "setup";

/** Makes the copy able to run the project. What that writes is no part of the work. */
export async function setUpCopy(run: Run): Promise<void> {
  const { journal, copy, checker, guard, ui } = run;
  if (!copy || !checker) return;
  const { store, dependencies } = checker.checkouts.source;
  const commands = dependencies.setupFor(copy.root).filter((each) => !journal.state.checks.setUp.has(each));
  if (commands.length === 0) return;

  const before = currentTree(run) ?? "";
  // What it leaves running, such as a database, lasts as long as the run does.
  const shell = new CommandShell(
    { root: copy.root, env: guard.env },
    { ...checker.limits, signal: run.signal },
    (line) => ui.onActivity(SETUP, line),
  );
  const failed = await shell.runUntilFailure(commands).finally(() => {
    const { tree, ignored } = copy.snapshot();
    const wrote = [
      ...ignored,
      ...treeChanges(store, before, tree).flatMap(({ path, before }) => (before ? [] : path)),
    ];
    if (wrote.length > 0) journal.record({ type: "set-up", commands: [], wrote });
    copy.restore(before);
  });
  if (!failed) return journal.record({ type: "set-up", commands });
  throw new UserError({
    code: "setup-failed",
    message:
      `The set-up failed with exit code ${failed.exitCode}: ${failed.command}\n${failingPart(failed.output, 4000)}`.trim(),
    hint: "Fix the cause and resume, or change `setup` in the config and start a new run.",
  });
}
