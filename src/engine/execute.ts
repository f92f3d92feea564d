import { constants } from "node:os";
import { setImmediate } from "node:timers/promises";
import { execa } from "execa";
import { forLaunch } from "../guard/variables.ts";
import type { Command, CommandResult } from "../journal/events.ts";
import { delay, untilAborted } from "../platform/waiting.ts";

export interface Execution extends CommandResult {
  /** After `killed`, nobody knows how far the command got. */
  end: "exited" | "killed" | "not-started";
}

export interface ExecuteOptions {
  cwd: string;
  /** On top of the launch's. */
  env?: Record<string, string>;
  signal?: AbortSignal;
  stdin?: "ignore" | "inherit";
}

export type Execute = (command: Command, options: ExecuteOptions) => Promise<Execution>;

const DRAIN_MS = 2000;
// A shell's exit codes for a program that it cannot find, and for death by a signal.
const NOT_FOUND = 127;
const SIGNALLED = 128;

/** Runs commands in this environment. */
export function executor(baseEnv: NodeJS.ProcessEnv): Execute {
  return async (command, { cwd, env = {}, signal = new AbortController().signal, stdin = "ignore" }) => {
    signal.throwIfAborted();
    const [file = "", ...args] = typeof command === "string" ? [command] : command;
    const child = execa(file, args, {
      cwd,
      env: { ...baseEnv, ...forLaunch(env, baseEnv) },
      extendEnv: false,
      // Only a line that the user wrote in a pattern or passed to --verify is a string.
      shell: typeof command === "string",
      stdin,
      stripFinalNewline: false,
      reject: false,
      cancelSignal: signal,
    });
    // A server that the command left running would hold the pipes open for good.
    child.once("exit", async () => {
      await delay(DRAIN_MS);
      await setImmediate();
      for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    });
    const { exitCode, stdout = "", stderr = "", signal: killedBy } = await untilAborted(child, signal);
    if (exitCode !== undefined) return { end: "exited", exitCode, stdout, stderr };
    if (!killedBy) return { end: "not-started", exitCode: NOT_FOUND, stdout, stderr };
    const died = `${stderr}\n[killed by ${killedBy}]`;
    return { end: "killed", exitCode: SIGNALLED + constants.signals[killedBy], stdout, stderr: died };
  };
}
