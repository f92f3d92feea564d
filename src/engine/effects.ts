import { isUtf8 } from "node:buffer";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { relayEvent } from "../guard/relay.ts";
import { forLaunch, RELAY_VARIABLE } from "../guard/variables.ts";
import { UserError } from "../platform/errors.ts";
import type { Execute, ExecuteOptions } from "../platform/execute.ts";
import { lockHolder, waitForLock } from "../platform/lock.ts";
import { commandLine, quote } from "../platform/shell.ts";
import { abridge, hash } from "../platform/text.ts";
import type { RunStep } from "../teams/patterns/pattern.ts";
import { type CommandResult, JOURNAL_FORMAT } from "./journal/events.ts";
import { type Journal, type NewEvent, RUN_VARIABLE } from "./journal/journal.ts";
import type { Effect } from "./journal/state.ts";
import { askOrWait, NO, type Run, withinTurnTime, YES } from "./run.ts";

export const KEY_VARIABLE = "AGENT_PATTERNS_IDEMPOTENCY_KEY";

const MAX_RECORDED = 1_000_000;

type OnceResult = CommandResult & { replayed?: boolean };

const OF_A_ROLE = ["intended", "settled", "completed", "draft-requested"];

/** An event that a confined role has sent. It cannot record a verdict, a check or the result of a `run:` step. */
export function recordForRole(journal: Journal, given: unknown): void {
  const event = JOURNAL_FORMAT.entry.parse({ ...Object(given), at: 0 });
  if (!OF_A_ROLE.includes(event.type) || ("name" in event && event.name.includes("#")))
    throw new Error("That is not for a role to record.");
  journal.record(event);
}

/** In a sandbox the journal can only be read. */
export async function recordFromInside(journal: Journal, event: NewEvent): Promise<void> {
  const { env } = process;
  if (env[RELAY_VARIABLE] && env[RUN_VARIABLE] === journal.folder) await relayEvent(event);
  else journal.record(event);
}

/** The one mechanism behind `once` and `run:` steps: record the intent, run, record the result. */
export async function runOnce(journal: Journal, intent: Effect, execute: Execute): Promise<OnceResult> {
  const { name, command, cwd, variables } = intent;
  // A second caller waits for the first, and then gets its result.
  const release = await waitForLock(effectLock(journal, name));
  try {
    journal.refresh();
    const known = journal.state.effects.get(name);
    if (known && !isDeepStrictEqual(known.command, command)) {
      const message = `"${name}" is already the name of another command in this run:\n  ${commandLine(known.command)}`;
      const hint = "Repeat that command exactly to get its result, or give a different action its own name.";
      throw new UserError("name-taken", message, hint);
    }
    // The first declaration stands, or a retry could talk its way past the doubt.
    const { idempotent } = known ?? intent;
    if (known?.result && (known.result.exitCode === 0 || !idempotent))
      return { ...known.result, replayed: true };
    if (known && !idempotent) throw inDoubt(journal, known);

    await recordFromInside(journal, { type: "intended", name, command, cwd, idempotent, variables });
    const output: Record<"stdout" | "stderr", Buffer> = { stdout: Buffer.of(), stderr: Buffer.of() };
    const env = { ...variables, [KEY_VARIABLE]: digest(journal, name) };
    const onOutput: ExecuteOptions["onOutput"] = (chunk, to) => (output[to] = appended(output[to], chunk));
    const result = await execute(command, { cwd, env, onOutput });
    if (result.end === "killed") throw inDoubt(journal, intent);
    if (result.end === "not-started") {
      // An earlier attempt may have run, and then its doubt remains.
      if (!known) await recordFromInside(journal, { type: "settled", name, happened: false });
      const hint = "Check the program's name, and that it may be run.";
      throw new UserError("not-started", `${commandLine(command)} could not be started.`, hint);
    }
    const { stdout, stderr } = output;
    const as = (to: "utf8" | "base64") => ({ stdout: stdout.toString(to), stderr: stderr.toString(to) });
    const bytes = isUtf8(stdout) && isUtf8(stderr) ? undefined : as("base64");
    const recorded = { exitCode: result.exitCode, ...as("utf8"), bytes };
    await recordFromInside(journal, { type: "completed", name, ...recorded });
    return recorded;
  } finally {
    release();
  }
}

/** Output is kept byte for byte up to a limit, and past that its two ends. */
function appended(kept: Buffer, chunk: Buffer): Buffer {
  const [all, half] = [Buffer.concat([kept, chunk]), MAX_RECORDED / 2];
  if (all.length <= MAX_RECORDED) return all;
  return Buffer.concat([all.subarray(0, half), Buffer.from("\n…\n"), all.subarray(-half)]);
}

/** Intents with no result, and no live process that could still give one. */
export function pendingEffects(journal: Journal): Effect[] {
  journal.refresh();
  const isOrphan = ({ name, result }: Effect): boolean => !result && !lockHolder(effectLock(journal, name));
  const orphans = [...journal.state.effects.values()].filter(isOrphan);
  // One of them may have finished between the two looks.
  journal.refresh();
  return orphans.filter((effect) => !effect.result && journal.state.effects.get(effect.name) === effect);
}

export function inDoubt(journal: Journal, { name, command }: Effect): UserError {
  const resume = `agent-patterns resume ${basename(journal.folder)}`;
  const message = `"${name}" is in doubt: it was started, and no result was recorded.\n  ${commandLine(command)}`;
  const replies = `, then run one of:\n  ${resume} --happened ${quote(name)}\n  ${resume} --not-happened ${quote(name)}`;
  const next = journal.state.start ? replies : ". If it did not, run it under a new name.";
  return new UserError("in-doubt", message, `A person must check whether it took effect${next}`);
}

function effectLock(journal: Journal, name: string): string {
  return join(journal.folder, "effects", digest(journal, name));
}

function digest(journal: Journal, name: string): string {
  return hash(`${basename(journal.folder)}\n${name}`).slice(0, 32);
}

/** A pattern's `run:` step. */
export async function runStep(run: Run, key: string, step: RunStep): Promise<CommandResult> {
  const { command, idempotent, choices } = step;
  // The walk has already taken this result's edge. Running again could lead it down another.
  const known = run.state.effects.get(key)?.result;
  if (known && (known.exitCode === 0 || choices.has("fail"))) return known;

  run.signal.throwIfAborted();
  await resolvePendingEffects(run);
  const result = await runEffect(run, { name: key, command, idempotent, cwd: run.root });
  if (result.exitCode === 0 || choices.has("fail")) return result;
  const output = abridge(result.stdout + result.stderr, 2000);
  const message =
    `"${key}" failed with exit code ${result.exitCode}: ${commandLine(command)}\n${output}`.trim();
  const retry = `If it had no effect, fix the cause and resume with --not-happened ${quote(key)}.`;
  const hint = idempotent ? "Fix the cause, then resume to run it again." : retry;
  throw new UserError("step-failed", message, hint, { subject: key });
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

function runEffect(run: Run, intent: Effect): Promise<CommandResult> {
  return runOnce(run.journal, intent, (command, options) => {
    const env = forLaunch(options.env ?? {}, run.guard.env);
    return withinTurnTime(run, (signal) => run.execute(command, { ...options, env, signal }));
  });
}
