import { randomUUID } from "node:crypto";
import which from "which";
import type { CheckResult } from "../../journal/events.ts";
import { killMarked } from "../../platform/processes.ts";
import { clock } from "../../platform/text.ts";
import { withinTurnTime } from "../budget.ts";
import { CheckLog } from "../output.ts";
import type { Run } from "../run.ts";

type ShellContext = Pick<Run, "settings" | "signal" | "execute" | "ui" | "guard">;

const VARIABLE = "AGENT_PATTERNS_COMMANDS";
// As timeout(1) reports it.
const TIMED_OUT = 124;

/** Runs the person's command lines in one folder, and can end every process that they leave behind. */
export class CommandShell {
  readonly #id = randomUUID();
  readonly #run: ShellContext;
  readonly #cwd: string;
  readonly #key: string;

  /** `key` is what progress shows them under. */
  constructor(run: ShellContext, cwd: string, key: string) {
    this.#run = run;
    this.#cwd = cwd;
    this.#key = key;
  }

  /** One that hangs or is killed has failed, with its output so far. */
  async run(command: string): Promise<CheckResult> {
    const { settings, signal, execute, ui, guard } = this.#run;
    const log = new CheckLog();
    // Without pipefail, `npm test | tail` succeeds whatever the tests do.
    const bash = process.platform !== "win32" && which.sync("bash", { path: guard.env.PATH, nothrow: true });
    const options = {
      cwd: this.#cwd,
      env: { [VARIABLE]: this.#id },
      detached: Boolean(bash),
      onOutput: log.take,
    };
    signal.throwIfAborted();
    ui.onActivity(this.#key, command);
    return withinTurnTime(settings, signal, async (limited) => {
      try {
        const { exitCode, killedBy } = await execute(
          bash ? [bash, "-o", "pipefail", "-c", command] : command,
          { ...options, signal: limited },
        );
        return { command, exitCode, output: log.text() + (killedBy ? `\n[killed by ${killedBy}]` : "") };
      } catch (error) {
        await this.close();
        if (signal.aborted || !limited.aborted) throw error;
        const output = `${log.text()}\n[stopped after ${clock(settings.turnTimeoutMs)}, the --turn-timeout]`;
        return { command, exitCode: TIMED_OUT, output };
      }
    });
  }

  /** Runs every command, so that one failure does not hide the next. */
  async runAll(commands: readonly string[]): Promise<CheckResult[]> {
    const results = [];
    for (const command of commands) results.push(await this.run(command));
    return results;
  }

  /** Gives the first failure. */
  async runUntilFailure(commands: readonly string[]): Promise<CheckResult | undefined> {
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
