import { isUtf8 } from "node:buffer";
import type { CommandResult } from "../journal/events.ts";

const MOST_RECORDED = 1_000_000;

type Stream = "stdout" | "stderr";

/** The output of a command that runs once, kept byte for byte up to a limit, and past that its two ends. */
export class RecordedOutput {
  readonly #chunks: Record<Stream, Buffer[]> = { stdout: [], stderr: [] };
  #size = 0;

  readonly take = (chunk: Buffer, stream: Stream): void => {
    this.#chunks[stream].push(chunk);
    this.#size += chunk.length;
    if (this.#size < 8 * MOST_RECORDED) return;
    for (const name of ["stdout", "stderr"] as const) this.#chunks[name] = [this.#bytes(name)];
    this.#size = 0;
  };

  result(exitCode: number): CommandResult {
    const [stdout, stderr] = [this.#bytes("stdout"), this.#bytes("stderr")];
    const bytes =
      isUtf8(stdout) && isUtf8(stderr)
        ? undefined
        : { stdout: stdout.toString("base64"), stderr: stderr.toString("base64") };
    return { exitCode, stdout: stdout.toString(), stderr: stderr.toString(), bytes };
  }

  #bytes(stream: Stream): Buffer {
    const all = Buffer.concat(this.#chunks[stream]);
    if (all.length <= MOST_RECORDED) return all;
    return Buffer.concat([
      all.subarray(0, MOST_RECORDED / 2),
      Buffer.from("\n…\n"),
      all.subarray(-MOST_RECORDED / 2),
    ]);
  }
}

export function bytesOf(result: CommandResult, stream: Stream): Buffer {
  return result.bytes ? Buffer.from(result.bytes[stream], "base64") : Buffer.from(result[stream]);
}
