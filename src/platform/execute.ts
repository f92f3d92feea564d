import { constants } from "node:os";
import { setImmediate } from "node:timers/promises";
import { execa } from "execa";
import { delay, untilAborted } from "./async.ts";
import { type Confinement, confined } from "./confine.ts";
import { detachedOptions, terminateTree, trackChild } from "./processes.ts";
import { inBash } from "./shell.ts";
import { mergeEnv } from "./system.ts";

/** A line for bash, or a program and its arguments. */
export type Command = string | string[];

/** The exit code of a shell that cannot find a program. */
export const CANNOT_START = 127;

export interface Execution {
  /** After `killed`, nobody knows how far the command got. */
  end: "exited" | "killed" | "not-started";
  exitCode: number;
  killedBy?: string;
}

export interface ExecuteOptions {
  cwd: string;
  /** On top of the launch's. */
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
  stdin?: "ignore" | "inherit";
  /** Keeps the terminal's Ctrl-C from it, which would look like its own failure. */
  detached?: boolean;
  /** Output is handed over as it comes, since there can be more of it than fits in memory. */
  onOutput(chunk: Buffer, stream: "stdout" | "stderr"): void;
}

export type Execute = (command: Command, options: ExecuteOptions) => Promise<Execution>;

const DRAIN_MS = 2000;
// A shell reports death by a signal as this plus the signal's number.
export const SIGNALLED = 128;

const LAST_SIGNAL = 31;

/** Runs commands in this environment. */
export function executor(baseEnv: NodeJS.ProcessEnv, confinement?: Confinement): Execute {
  return async (command, options) => {
    const { cwd, env, signal = new AbortController().signal, stdin = "ignore", detached, onOutput } = options;
    signal.throwIfAborted();
    const wholeEnv = mergeEnv(baseEnv, env);
    // Only a line that the user wrote is a string.
    const words = typeof command === "string" ? inBash(command, wholeEnv) : command;
    const [file = "", ...args] = confinement ? confined(confinement, wholeEnv, words) : words;
    // Before execa's own listener, which ends only the child.
    const stop = (): void => void (child.pid && terminateTree(child.pid));
    signal.addEventListener("abort", stop);
    // A confined command must not have the terminal, into which it could type.
    const apart = (detached || confinement) && detachedOptions();
    const where = { cwd, env: confinement?.env ?? wholeEnv, extendEnv: false, ...apart };
    const child = execa(file, args, { ...where, stdin, buffer: false, reject: false, cancelSignal: signal });
    trackChild(child, wholeEnv);
    for (const stream of ["stdout", "stderr"] as const)
      child[stream].on("data", (chunk: Buffer) => onOutput(chunk, stream));
    // A server that the command left running would hold the pipes open for good.
    child.once("exit", async () => {
      await delay(DRAIN_MS);
      await setImmediate();
      for (const pipe of [child.stdout, child.stderr]) pipe.destroy();
    });
    const { exitCode, signal: killedBy } = await untilAborted(child, signal).finally(() =>
      signal.removeEventListener("abort", stop),
    );
    // A sandbox reports a kill as a shell does.
    const wasKilled = confinement && exitCode && exitCode > SIGNALLED && exitCode <= SIGNALLED + LAST_SIGNAL;
    if (exitCode !== undefined) return { end: wasKilled ? "killed" : "exited", exitCode };
    if (!killedBy) return { end: "not-started", exitCode: CANNOT_START };
    return { end: "killed", exitCode: SIGNALLED + constants.signals[killedBy], killedBy };
  };
}
