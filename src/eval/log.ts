import { join } from "node:path";
import * as z from "zod";
import type { Repo } from "../git/repo.ts";
import { AppendLog } from "../platform/append-log.ts";
import { UserError } from "../platform/errors.ts";
import { holderOf, type Release, takeLock } from "../platform/lock.ts";

const score = z.object({
  status: z.string(),
  resolved: z.boolean(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedTokens: z.number(),
  elapsedMs: z.number(),
});

const key = z.string();
const entry = z.discriminatedUnion("type", [
  // Of a task: its tests fail at its base and pass on its commit.
  z.object({ type: z.literal("fair"), key }),
  // Of a run: its team has a checkout in `folder`, has ended its work there, or has been scored.
  z.object({ type: z.literal("placed"), key, folder: z.string() }),
  z.object({ type: z.literal("ended"), key, folder: z.string() }),
  z.object({ type: z.literal("scored"), key, score }),
  z.object({ type: z.literal("dropped"), key }),
]);

/** How one run did. */
export type Score = z.infer<typeof score>;
type Entry = z.infer<typeof entry>;

/** How far each run of a repo's evaluations has come, so that none is paid for twice. */
export class EvalLog {
  readonly #latest = new Map<string, Entry>();
  readonly #log: AppendLog<Entry>;

  constructor({ stateDir }: Repo) {
    const format = { name: "evaluation log", version: 1, entry };
    this.#log = new AppendLog(join(stateDir, "eval", "log.jsonl"), format, (each) => {
      this.#latest.set(each.key, each);
    });
  }

  latest(key: string): Entry | undefined {
    return this.#latest.get(key);
  }

  record(...entries: Entry[]): void {
    this.#log.append(...entries);
  }

  /** Two evaluations at once would take up each other's unfinished runs. */
  claim(): Release {
    const lock = `${this.#log.path}.driver`;
    const release = takeLock(lock, 200);
    if (!release)
      throw new UserError({
        code: "eval-busy",
        message: `An evaluation of this repository is running, in process ${holderOf(lock)}.`,
        hint: "Let it finish, or interrupt it first.",
      });
    this.#log.refresh();
    return release;
  }
}
