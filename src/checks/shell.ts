import { randomUUID } from "node:crypto";
import { totalmem } from "node:os";
import { type Command, executor } from "../platform/execute.ts";
import { killMarked, memoryOfMarked } from "../platform/processes.ts";
import { commandLine } from "../platform/shell.ts";
import { clock } from "../platform/text.ts";
import { CheckLog } from "./check-log.ts";
import type { CheckResult } from "./results.ts";

/** For one command, with all that it starts. */
export interface Bounds {
  timeoutMs?: number;
  memoryBytes?: number;
}

export interface ShellLimits extends Bounds {
  timeoutMs: number;
  signal: AbortSignal;
}

interface RunOptions extends Bounds {
  env?: NodeJS.ProcessEnv;
  onStdout?(chunk: Buffer): void;
}

const VARIABLE = "AGENT_PATTERNS_COMMANDS";
// As timeout(1) and a shell report them.
const EXIT_CODES = { time: 124, memory: 137 };
const MEMORY_POLL_MS = 250;
const LARGEST_DEFAULT_MEMORY = 8 * 2 ** 30;

/** Runs the person's command lines in one folder, and can end every process that they leave behind. */
export class CommandShell {
  readonly #id = randomUUID();
  readonly #marker = `${VARIABLE}=${this.#id}`;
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

  /** One that hits a bound or is killed has failed, with its output so far. */
  async run(given: Command, options: RunOptions = {}): Promise<CheckResult> {
    const { root, env } = this.#place;
    const { signal } = this.#limits;
    const command = commandLine(given);
    const log = new CheckLog();
    signal.throwIfAborted();
    this.#onStart?.(command);
    const watch = this.#watch(options);
    try {
      const { exitCode, killedBy } = await executor(env)(given, {
        cwd: root,
        env: { ...options.env, [VARIABLE]: this.#id },
        detached: typeof given === "string",
        signal: watch.signal,
        onOutput(chunk, stream) {
          log.take(chunk, stream);
          if (stream === "stdout") options.onStdout?.(chunk);
        },
      });
      return {
        command,
        exitCode,
        output: log.text() + (killedBy ? `\n[killed by ${killedBy}]` : ""),
        ...watch.end(),
      };
    } catch (error) {
      const used = watch.end();
      await this.close();
      if (signal.aborted || !(error instanceof BoundHit)) throw error;
      const { bound, message } = error;
      return {
        command,
        exitCode: EXIT_CODES[bound],
        output: `${log.text()}\n[${message}]`,
        stoppedBy: bound,
        ...used,
      };
    }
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
    return killMarked(this.#marker);
  }

  /** A signal that aborts with the shell's own, or when a bound is hit. */
  #watch(tighter: Bounds): { signal: AbortSignal; end(): Pick<CheckResult, "elapsedMs" | "peakBytes"> } {
    const { signal, timeoutMs, memoryBytes = defaultMemory() } = this.#limits;
    const mostMs = Math.min(timeoutMs, tighter.timeoutMs ?? timeoutMs);
    const mostBytes = Math.min(memoryBytes, tighter.memoryBytes ?? memoryBytes);
    const controller = new AbortController();
    const follow = (): void => controller.abort(signal.reason);
    const started = Date.now();
    let peakBytes = 0;
    signal.addEventListener("abort", follow);
    const deadline = setTimeout(
      () => controller.abort(new BoundHit("time", `stopped after ${clock(mostMs)}, its time limit`)),
      mostMs,
    );
    const poll = setInterval(() => {
      peakBytes = Math.max(peakBytes, memoryOfMarked(this.#marker));
      if (peakBytes > mostBytes)
        controller.abort(
          new BoundHit("memory", `stopped at ${Math.round(mostBytes / 2 ** 20)} MB, its memory limit`),
        );
    }, MEMORY_POLL_MS);
    const end = (): Pick<CheckResult, "elapsedMs" | "peakBytes"> => {
      clearTimeout(deadline);
      clearInterval(poll);
      signal.removeEventListener("abort", follow);
      return { elapsedMs: Date.now() - started, peakBytes };
    };
    return { signal: controller.signal, end };
  }
}

class BoundHit extends Error {
  readonly bound: "time" | "memory";

  constructor(bound: "time" | "memory", message: string) {
    super(message);
    this.bound = bound;
  }
}

function defaultMemory(): number {
  return Math.min(
    Math.min(totalmem(), process.constrainedMemory() || totalmem()) / 2,
    LARGEST_DEFAULT_MEMORY,
  );
}
