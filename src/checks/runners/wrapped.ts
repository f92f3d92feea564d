import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { createInterface } from "node:readline";

const echo = (line: string): void => void process.stdout.write(`${line}\n`);

/** Runs the real program, and gives its exit code. `mergesStderr` keeps the order of the two streams. */
export async function runWrapped(command: string[], mergesStderr = false, onLine = echo): Promise<number> {
  const child = spawn("/bin/sh", ["-c", `exec "$@"${mergesStderr ? " 2>&1" : ""}`, "sh", ...command], {
    stdio: ["inherit", "pipe", "inherit"],
  });
  createInterface({ input: child.stdout, crlfDelay: Infinity }).on("line", onLine);
  const [code, signal] = (await once(child, "close")) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}

const MAX_KEPT = 40_000;

/** A test can print without end. Its last words matter most. */
export function appendOutput(output: string | undefined, more: string): string {
  const text = (output ?? "") + more;
  return text.length > 2 * MAX_KEPT ? text.slice(-MAX_KEPT) : text;
}
