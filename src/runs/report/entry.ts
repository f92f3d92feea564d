import * as z from "zod";
import { concernSchema } from "../../checks/results.ts";
import { usageSchema } from "../../journal/events.ts";
import { stopSchema } from "../../journal/results.ts";
import { isFinished, type StoredRun } from "../../journal/store.ts";
import { delayText } from "./delay.ts";
import { nextCommand } from "./next.ts";
import { summarize } from "./summary.ts";

const text = z.string();

/** What the report needs of one run's journal. */
export const entrySchema = z.object({
  id: text,
  parent: text.optional(),
  pattern: text,
  status: z.enum([...stopSchema.shape.status.options, "running", "queued", "discarded"]),
  reason: text.optional(),
  request: text,
  title: text,
  startedAt: text,
  elapsedMs: z.number(),
  usage: usageSchema,
  record: text,
  concerns: z.array(concernSchema),
  proven: z.boolean().nullable(),
  files: stopSchema.shape.files,
  applied: z.boolean().optional(),
  turns: z.number(),
  branch: text.optional(),
  /** What a run in progress is doing. */
  doing: text.optional(),
  next: text.optional(),
  lastAt: z.number(),
  isUndone: z.boolean(),
});

export type ReportEntry = z.infer<typeof entrySchema>;

export function entryOf(run: StoredRun): ReportEntry {
  const summary = summarize(run);
  const { status, turns, work, worktree, files = [] } = summary;
  const { lastAt, files: state } = run.journal.state;
  return entrySchema.parse({
    ...summary,
    files,
    turns: turns.length,
    branch: work?.branch ?? (isFinished(status) ? undefined : worktree?.branch),
    doing: status === "running" ? activityOf(run) : undefined,
    next: nextCommand(run, summary),
    lastAt,
    isUndone: state.undone !== undefined,
  });
}

function activityOf({ journal: { state } }: StoredRun): string | undefined {
  if (state.delay) return delayText(state.delay, Date.now());
  const turn = [...state.turns.values()].findLast(({ answer }) => !answer);
  return turn && `The ${turn.role} is at work, in round ${turn.round}.`;
}
