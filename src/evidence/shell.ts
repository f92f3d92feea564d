import { randomUUID } from "node:crypto";
import { type Command, executor } from "../platform/execute.ts";
import { killMarked } from "../platform/processes.ts";
import { commandLine } from "../platform/shell.ts";
import { clock } from "../platform/text.ts";
import { withDeadline } from "../platform/waiting.ts";
import { CheckLog } from "./check-log.ts";
import type { CheckResult } from "./results.ts";

export interface ShellLimits {
  /** For one command. */
  timeoutMs: number;
  signal: AbortSignal;
}

const VARIABLE = "AGENT_PATTERNS_COMMANDS";
// As timeout(1) reports it.
const TIMED_OUT = 124;

/** Runs the person's command lines in one folder, and can end every process that they leave behind. */
export class CommandShell {
  readonly #id = randomUUID();
  readonly #place: { root: string; env: NodeJS.ProcessEnv };
  readonly #limits: ShellLimits;
  readonly #onStart?: (command: string) => void;

  constructor(
    place: { root: string; env: NodeJS.ProcessEnv },
    limits: ShellLimits,
    onStart?: (command: string) => void,
  ) {
    this.#place = place;
    this.#limits = limits;
    this.#onStart = onStart;
  }

  /** One that hangs or is killed has failed, with its output so far. */
  async run(given: Command): Promise<CheckResult> {
    const { root, env } = this.#place;
    const { timeoutMs, signal } = this.#limits;
    const command = commandLine(given);
    const log = new CheckLog();
    const options = {
      cwd: root,
      env: { [VARIABLE]: this.#id },
      detached: typeof given === "string",
      onOutput: log.take,
    };
    signal.throwIfAborted();
    this.#onStart?.(command);
    return withDeadline(
      timeoutMs,
      () => new Error("The time is up."),
      signal,
      async (limited) => {
        try {
          const { exitCode, killedBy } = await executor(env)(given, { ...options, signal: limited });
          return { command, exitCode, output: log.text() + (killedBy ? `\n[killed by ${killedBy}]` : "") };
        } catch (error) {
          await this.close();
          if (signal.aborted || !limited.aborted) throw error;
          const output = `${log.text()}\n[stopped after ${clock(timeoutMs)}, the --turn-timeout]`;
          return { command, exitCode: TIMED_OUT, output };
        }
      },
    );
  }

  /** Runs every command, so that one failure does not hide the next. */
  async runAll(commands: readonly Command[]): Promise<CheckResult[]> {
    const results = [];
    for (const command of commands) results.push(await this.run(command));
    return results;
  }

  /** Gives the first failure. */
  async runUntilFailure(commands: readonly Command[]): Promise<CheckResult | undefined> {
    for (const command of commands) {
      const result = await this.run(command);
      if (result.exitCode !== 0) return result;
    }
    return undefined;
  }

  close(): Promise<void> {
    return killMarked(`${VARIABLE}=${this.#id}`);
  }
}
