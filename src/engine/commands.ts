import type { CheckResult, CommandResult } from "../journal/events.ts";
import type { RunStep } from "../patterns/pattern.ts";
import { UserError } from "../platform/errors.ts";
import { commandLine, quote } from "../platform/shell.ts";
import { abridge } from "../platform/text.ts";
import { withinTurnTime } from "./budget.ts";
import { inDoubt, pendingEffects, runOnce } from "./effects.ts";
import type { Execute } from "./execute.ts";
import { askOrWait, NO, YES } from "./question.ts";
import type { Run } from "./run.ts";

const MOST_OUTPUT = 200_000;

/** Runs every verify command, so that one failure does not hide the next. */
export async function verify(run: Run, key: string): Promise<CheckResult[]> {
  const checks: CheckResult[] = [];
  for (const command of run.start.verify) {
    run.signal.throwIfAborted();
    run.ui.onActivity(key, command);
    const { exitCode, stdout, stderr } = await timed(run)(command, { cwd: run.start.workspace.root });
    checks.push({ command, exitCode, output: abridge(stdout + stderr, MOST_OUTPUT) });
  }
  if (checks.length > 0) run.journal.record({ type: "verified", key, checks });
  return checks;
}

export async function runStep(
  run: Run,
  key: string,
  { command, idempotent, choices }: RunStep,
): Promise<CommandResult> {
  // The walk has already taken this result's edge. Running again could lead it down another.
  const known = run.journal.state.effects.get(key)?.result;
  if (known && (known.exitCode === 0 || choices.has("fail"))) return known;

  run.signal.throwIfAborted();
  await resolvePendingEffects(run);
  const result = await runOnce(
    run.journal,
    { name: key, command, idempotent, cwd: run.start.workspace.root },
    timed(run),
  );
  if (result.exitCode === 0 || choices.has("fail")) return result;
  throw new UserError({
    code: "step-failed",
    message:
      `"${key}" failed with exit code ${result.exitCode}: ${commandLine(command)}\n${abridge(result.stdout + result.stderr, 2000)}`.trim(),
    hint: idempotent
      ? "Mend the cause, then resume to run it again."
      : `If it had no effect, mend the cause and resume with --not-happened ${quote(key)}.`,
    subject: key,
  });
}

/** Nothing goes on while a side effect is in doubt: it is repeated if that is safe, and otherwise a person says. */
export async function resolvePendingEffects(run: Run): Promise<void> {
  const { journal, signal } = run;
  for (const effect of pendingEffects(journal)) {
    signal.throwIfAborted();
    if (effect.idempotent) {
      await runOnce(journal, effect, timed(run));
      continue;
    }
    const { message, hint } = inDoubt(journal, effect);
    const [text = "", detail] = [message.split("\n")[0], commandLine(effect.command)];
    await askOrWait(run, { kind: "in-doubt", id: effect.name, text, detail, choices: [YES, NO] }, hint);
  }
}

function timed({ settings, signal, execute }: Run): Execute {
  return (command, options) =>
    withinTurnTime(settings, signal, (limited) => execute(command, { ...options, signal: limited }));
}
