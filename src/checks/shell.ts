import { randomUUID } from "node:crypto";
import { totalmem } from "node:os";
import { StringDecoder } from "node:string_decoder";
import type { Confinement } from "../platform/confine.ts";
import { failingPart } from "../platform/excerpt.ts";
import { type Command, type ExecuteOptions, executor } from "../platform/execute.ts";
import { killMarked, memoryOfMarked } from "../platform/processes.ts";
import { commandLine } from "../platform/shell.ts";
import { formatDuration } from "../platform/text.ts";
import type { CheckResult } from "./results.ts";

/** For one command, with all that it starts. */
export type Bounds = { timeoutMs?: number; memoryBytes?: number };

export type ShellLimits = Bounds & { timeoutMs: number; signal: AbortSignal };

interface RunOptions extends Bounds {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  /** The check that this command stands for. */
  shownAs?: string;
  onStdout?(chunk: Buffer): void;
}

const VARIABLE = "AGENT_PATTERNS_COMMANDS";
// As timeout(1) and a shell report them.
const EXIT_CODES = { time: 124, memory: 137 };
const MEMORY_POLL_MS = 250;
const LARGEST_DEFAULT_MEMORY = 8 * 2 ** 30;

const MAX_LOG = 200_000;

/** Runs the person's command lines in one folder, and can end every process that they leave behind. */
export class CommandShell {
  readonly #id = randomUUID();
  readonly #marker = `${VARIABLE}=${this.#id}`;

  constructor(
    readonly place: { root: string; env: NodeJS.ProcessEnv; confinement?: Confinement },
    private limits: ShellLimits,
    private onStart?: (command: string) => void,
  ) {}

  /** One that hits a bound or is killed has failed, with its output so far. */
  async run(given: Command, options: RunOptions = {}): Promise<CheckResult> {
    const { signal, timeoutMs, memoryBytes = defaultMemory() } = this.limits;
    const [command, started] = [options.shownAs ?? commandLine(given), Date.now()];
    signal.throwIfAborted();
    this.onStart?.(command);

    const maxMs = Math.min(timeoutMs, options.timeoutMs ?? timeoutMs);
    const maxBytes = Math.min(memoryBytes, options.memoryBytes ?? memoryBytes);
    const bounded = new AbortController();
    let [log, peakBytes] = ["", 0];
    const deadline = setTimeout(() => bounded.abort("time"), maxMs);
    const poll = setInterval(() => {
      peakBytes = Math.max(peakBytes, memoryOfMarked(this.#marker));
      if (peakBytes > maxBytes) bounded.abort("memory");
    }, MEMORY_POLL_MS);
    const decoders = { stdout: new StringDecoder(), stderr: new StringDecoder() };
    const onOutput: ExecuteOptions["onOutput"] = (chunk, stream) => {
      log += decoders[stream].write(chunk);
      // What has to be dropped is never the failure.
      if (log.length > 20 * MAX_LOG) log = failingPart(log, MAX_LOG);
      if (stream === "stdout") options.onStdout?.(chunk);
    };
    const result = (exitCode: number, remark?: string): CheckResult => {
      const output = failingPart(log, MAX_LOG) + (remark ? `\n[${remark}]` : "");
      return { command, exitCode, output, elapsedMs: Date.now() - started, peakBytes };
    };
    try {
      const { exitCode, killedBy } = await executor(this.place.env, this.place.confinement)(given, {
        cwd: options.cwd ?? this.place.root,
        env: { ...options.env, [VARIABLE]: this.#id },
        detached: typeof given === "string" || options.shownAs !== undefined,
        signal: AbortSignal.any([signal, bounded.signal]),
        onOutput,
      });
      return result(exitCode, killedBy && `killed by ${killedBy}`);
    } catch (error) {
      await this.close();
      if (signal.aborted || !bounded.signal.aborted) throw error;
      const stoppedBy: "time" | "memory" = bounded.signal.reason;
      const limit =
        stoppedBy === "time" ? `after ${formatDuration(maxMs)}` : `at ${Math.round(maxBytes / 2 ** 20)} MB`;
      return { ...result(EXIT_CODES[stoppedBy], `stopped ${limit}, its ${stoppedBy} limit`), stoppedBy };
    } finally {
      clearTimeout(deadline);
      clearInterval(poll);
    }
  }

  /** Gives the first failure. */
  async runUntilFailure(commands: readonly Command[]): Promise<CheckResult | undefined> {
    for (const command of commands) {
      const result = await this.run(command);
      if (result.exitCode !== 0) return result;
    }
  }

  close(): Promise<void> {
    return killMarked(this.#marker);
  }
}

function defaultMemory(): number {
  const available = Math.min(totalmem(), process.constrainedMemory() || totalmem());
  return Math.min(available / 2, LARGEST_DEFAULT_MEMORY);
}
