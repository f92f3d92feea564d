import { pendingEffects } from "../../engine/effects.ts";
import type { Stop, Usage } from "../../journal/events.ts";
import type { Status, StoredRun } from "../../journal/store.ts";
import { redactDeep } from "../../platform/secrets.ts";

/** The JSON of `run`, `resume` and `runs show`. Keys may be added, but never taken away. */
export interface Summary extends Partial<Omit<Stop, "status" | "tree">> {
  id: string;
  pattern: string;
  status: Status;
  request: string;
  startedAt: string;
  elapsedMs: number;
  turns: {
    key: string;
    role: string;
    choice: string | null;
    scores?: Record<string, number>;
    vetoed?: string;
  }[];
  usage: Usage;
  /** From the repo's root. A run that was killed has none until it is resumed. */
  record: string;
  worktree?: { path: string; branch: string };
  inDoubt: string[];
}

export function summarize({ journal, start, status }: StoredRun): Summary {
  const { turns, usage, elapsedMs, stop } = journal.state;
  const { root, branch } = start.workspace;
  const words = { request: start.request, reason: stop?.reason, answer: stop?.answer };
  const told = redactDeep(journal.redact, words);
  return {
    id: start.id,
    pattern: start.pattern,
    status,
    ...told,
    hint: stop?.hint,
    startedAt: new Date(journal.state.start?.at ?? 0).toISOString(),
    elapsedMs,
    turns: [...turns.values()].flatMap(({ key, role, answer }) =>
      answer
        ? [{ key, role, choice: answer.choice ?? null, scores: answer.scores, vetoed: answer.said }]
        : [],
    ),
    usage,
    record: start.record,
    files: stop?.files,
    work: stop?.work,
    worktree: branch === undefined ? undefined : { path: root, branch },
    inDoubt: pendingEffects(journal).map(({ name }) => name),
  };
}
