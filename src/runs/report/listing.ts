import type { Repo } from "../../git/repo.ts";
import { isFinished, type StoredRun } from "../../journal/store.ts";
import { quote } from "../../platform/shell.ts";
import { type DraftItem, isDraft } from "../../queue/item.ts";
import { openQueue } from "../../queue/queue.ts";
import { type Summary, summarize } from "./summary.ts";

/** A run in the JSON of `runs`. */
export interface ListedRun
  extends Pick<
    Summary,
    | "id"
    | "parent"
    | "pattern"
    | "status"
    | "reason"
    | "request"
    | "title"
    | "startedAt"
    | "usage"
    | "record"
    | "concerns"
  > {
  turns: number;
  branch?: string;
  draft?: { id: string; state: string; url?: string };
  /** The one command that comes next, if any does. */
  next?: string;
}

export function listingOf(repo: Repo, runs: readonly StoredRun[]): ListedRun[] {
  const drafts = new Map(
    [...openQueue(repo).items.values()].filter(isDraft).map((item) => [item.draft.launch, item]),
  );
  const continued = new Set(runs.map(({ start }) => start.parent?.id));
  return runs.map((run) => {
    const summary = summarize(run);
    const {
      id,
      parent,
      pattern,
      status,
      reason,
      request,
      title,
      startedAt,
      usage,
      record,
      concerns,
      turns,
      work,
      worktree,
    } = summary;
    const item = drafts.get(id);
    const draft = item && {
      id: item.id,
      state: item.state,
      url: item.note?.startsWith("http") ? item.note : undefined,
    };
    const next = continued.has(id) ? undefined : nextCommand(run, summary, item);
    return {
      id,
      parent,
      pattern,
      status,
      reason,
      request,
      title,
      startedAt,
      usage,
      record,
      concerns,
      turns: turns.length,
      branch: work?.branch ?? (isFinished(status) ? undefined : worktree?.branch),
      draft,
      next,
    };
  });
}

export function nextCommand(
  { journal }: StoredRun,
  { id, status, question, inDoubt, files = [] }: Summary,
  draft?: DraftItem,
): string | undefined {
  const resume = `agent-patterns resume ${id}`;
  if (status === "running") return undefined;
  // Without a larger budget, the run would stop again at once.
  if (status === "budget") return `${resume} ${journal.state.stop?.subject ?? "--max-turns"} <more>`;
  if (status === "waiting" && inDoubt[0]) return `${resume} --happened ${quote(inDoubt[0])}`;
  if (question?.kind === "conflict") return `agent-patterns runs apply ${id}`;
  if (question) return `${resume} ${question.kind === "plan" ? "--approve" : '--answer "…"'}`;
  if (!isFinished(status)) return resume;
  if (status === "unresolved") return `agent-patterns say ${id} "…"`;
  if (draft) return draft.state === "pending" ? `agent-patterns review approve ${draft.id}` : undefined;
  return `agent-patterns runs ${files.length > 0 ? "diff" : "show"} ${id}`;
}
