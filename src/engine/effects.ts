import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { CommandResult } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { Effect } from "../journal/state.ts";
import { UserError } from "../platform/errors.ts";
import type { Execute } from "../platform/execute.ts";
import { holderOf, waitForLock } from "../platform/lock.ts";
import { commandLine, quote } from "../platform/shell.ts";
import { RecordedOutput } from "./output.ts";

export const KEY_VARIABLE = "AGENT_PATTERNS_IDEMPOTENCY_KEY";

export type EffectIntent = Pick<Effect, "name" | "command" | "cwd" | "idempotent" | "variables">;

/** The one mechanism behind `once` and `run:` steps: record the intent, run, record the result. */
export async function runOnce(
  journal: Journal,
  intent: EffectIntent,
  execute: Execute,
): Promise<CommandResult & { replayed: boolean }> {
  const { name, command, cwd, variables } = intent;
  // A second caller waits for the first, and then gets its result.
  const release = await waitForLock(lockOf(journal, name));
  try {
    journal.refresh();
    const known = journal.state.effects.get(name);
    if (known && !isDeepStrictEqual(known.command, command)) throw nameTaken(known);
    // The first declaration stands, or a retry could talk its way past the doubt.
    const { idempotent } = known ?? intent;
    if (known?.result && (known.result.exitCode === 0 || !idempotent))
      return { ...known.result, replayed: true };
    if (known && !idempotent) throw inDoubt(journal, known);

    journal.record({ type: "intended", name, command, cwd, idempotent, variables });
    const output = new RecordedOutput();
    const result = await execute(command, {
      cwd,
      onOutput: output.take,
      env: { ...variables, [KEY_VARIABLE]: digest(journal, name) },
    });
    if (result.end === "killed") throw inDoubt(journal, intent);
    if (result.end === "not-started") {
      // An earlier attempt may have run, and then its doubt remains.
      if (!known) journal.record({ type: "settled", name, happened: false });
      const message = `${commandLine(command)} could not be started.`;
      throw new UserError({
        code: "not-started",
        message,
        hint: "Check the program's name, and that it may be run.",
      });
    }
    const recorded = output.result(result.exitCode);
    journal.record({ type: "completed", name, ...recorded });
    return { ...recorded, replayed: false };
  } finally {
    release();
  }
}

/** Intents with no result, and no live process that could still give one. */
export function pendingEffects(journal: Journal): Effect[] {
  journal.refresh();
  const orphans = [...journal.state.effects.values()].filter(
    ({ name, result }) => !result && holderOf(lockOf(journal, name)) === undefined,
  );
  // One of them may have finished between the two looks.
  journal.refresh();
  return orphans.filter((effect) => !effect.result && journal.state.effects.get(effect.name) === effect);
}

export function inDoubt(journal: Journal, { name, command }: EffectIntent): UserError {
  const resume = `agent-patterns resume ${basename(journal.folder)}`;
  return new UserError({
    code: "in-doubt",
    message: `"${name}" is in doubt: it was started, and no result was recorded.\n  ${commandLine(command)}`,
    hint: journal.state.start
      ? `A person must check whether it took effect, then run one of:\n  ${resume} --happened ${quote(name)}\n  ${resume} --not-happened ${quote(name)}`
      : "A person must check whether it took effect. If it did not, run it under a new name.",
  });
}

function nameTaken({ name, command }: Effect): UserError {
  return new UserError({
    code: "name-taken",
    message: `"${name}" is already the name of another command in this run:\n  ${commandLine(command)}`,
    hint: "Repeat that command exactly to get its result, or give a different action its own name.",
  });
}

function lockOf(journal: Journal, name: string): string {
  return join(journal.folder, "effects", digest(journal, name));
}

function digest(journal: Journal, name: string): string {
  return createHash("sha256")
    .update(`${basename(journal.folder)}\n${name}`)
    .digest("hex")
    .slice(0, 32);
}
