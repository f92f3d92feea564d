import { UserError } from "../../platform/errors.ts";
import { failingPart } from "../../platform/excerpt.ts";
import type { Run } from "../run.ts";
import { withoutByproducts } from "./byproducts.ts";
import { CommandShell } from "./shell.ts";

export const SETUP = "setup";

export function setupCommands({ start, settings }: Pick<Run, "start" | "settings">): string[] {
  return [...new Set([...(start.setup ?? []), ...(settings.setup ?? [])])];
}

/** Makes a worktree of the run's own able to run the project. The person's work tree is left as they have it. */
export async function setUpWorktree(run: Run): Promise<void> {
  const { journal, checkout } = run;
  const commands = setupCommands(run);
  const missing = commands.filter((command) => !journal.state.checks.setUp.has(command));
  if (!checkout.workspace.branch || missing.length === 0) return;
  // What it leaves running, such as a database, lasts as long as the run does.
  const shell = new CommandShell(run, checkout.root, SETUP);
  const failed = await withoutByproducts(
    run,
    () => true,
    () => shell.runUntilFailure(missing),
  );
  if (!failed) return journal.record({ type: "set-up", commands });
  throw new UserError({
    code: "setup-failed",
    message:
      `The set-up failed with exit code ${failed.exitCode}: ${failed.command}\n${failingPart(failed.output, 4000)}`.trim(),
    hint: "Fix the cause and resume, or change `setup` in the config and start a new run.",
  });
}
