import { forLaunch } from "../../guard/variables.ts";
import type { CommandResult } from "../../journal/events.ts";
import type { RunStep } from "../../patterns/pattern.ts";
import { UserError } from "../../platform/errors.ts";
import { commandLine, quote } from "../../platform/shell.ts";
import { abridge } from "../../platform/text.ts";
import { withinTurnTime } from "../budget.ts";
import { type EffectIntent, inDoubt, pendingEffects, runOnce } from "../effects.ts";
import { askOrWait, NO, YES } from "../question.ts";
import type { Run } from "../run.ts";

/** A pattern's `run:` step. */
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
  const result = await runEffect(run, { name: key, command, idempotent, cwd: run.root });
  if (result.exitCode === 0 || choices.has("fail")) return result;
  throw new UserError({
    code: "step-failed",
    message:
      `"${key}" failed with exit code ${result.exitCode}: ${commandLine(command)}\n${abridge(result.stdout + result.stderr, 2000)}`.trim(),
    hint: idempotent
      ? "Fix the cause, then resume to run it again."
      : `If it had no effect, fix the cause and resume with --not-happened ${quote(key)}.`,
    subject: key,
  });
}

/** Nothing goes on while a side effect is in doubt: it is repeated if that is safe, and otherwise a person says. */
export async function resolvePendingEffects(run: Run): Promise<void> {
  for (const effect of pendingEffects(run.journal)) {
    run.signal.throwIfAborted();
    if (effect.idempotent) {
      await runEffect(run, effect);
      continue;
    }
    const { message, hint } = inDoubt(run.journal, effect);
    const [text = "", detail] = [message.split("\n")[0], commandLine(effect.command)];
    await askOrWait(run, { kind: "in-doubt", id: effect.name, text, detail, choices: [YES, NO] }, hint);
  }
}

function runEffect(
  { journal, settings, signal, execute, guard }: Run,
  intent: EffectIntent,
): Promise<CommandResult> {
  return runOnce(journal, intent, (command, options) =>
    withinTurnTime(settings, signal, (limited) =>
      execute(command, { ...options, env: forLaunch(options.env ?? {}, guard.env), signal: limited }),
    ),
  );
}
