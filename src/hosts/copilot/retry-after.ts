import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../platform/files.ts";

// Copilot waits out a short Retry-After itself. At a long one it gives up, and only its log has the figure.

const FAILED_CALL = /Model provider request failed (.*)/g;

/** Gives a function for the Retry-After of the latest call that has failed since now, in any conversation. */
export function watchRetryAfter(logs: string): () => number | undefined {
  const files = (): string[] =>
    namesIn(logs).flatMap((name) => (name.endsWith(".log") ? join(logs, name) : []));
  const sizes = new Map(files().map((path) => [path, statSync(path).size]));
  return () => {
    const added = files().map((path) => readFileSync(path).toString("utf8", sizes.get(path)));
    const latest = [...added.join("\n").matchAll(FAILED_CALL)].at(-1)?.[1] ?? "";
    return Number(/"retry_after_ms":(\d+)/.exec(latest)?.[1]) || undefined;
  };
}
