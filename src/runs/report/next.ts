import { MERGED_CHECK } from "../../journal/checks-state.ts";
import { isFinished, isInProgress, type StoredRun } from "../../journal/store.ts";
import { quote } from "../../platform/shell.ts";
import type { Summary } from "./summary.ts";

/** The one command that comes next, if any does. */
export function nextCommand(
  { journal, start }: StoredRun,
  { id, status, question, inDoubt, files = [] }: Summary,
): string | undefined {
  const resume = `agent-patterns resume ${id}${journal.state.jobs === undefined ? "" : " --background"}`;
  if (status === "discarded") return undefined;
  if (isInProgress(status)) return `agent-patterns runs watch ${id}`;
  // Without a larger budget, the run would stop again at once.
  if (status === "budget") return `${resume} ${journal.state.stop?.subject ?? "--max-turns"} <more>`;
  if (status === "waiting" && inDoubt[0]) return `${resume} --happened ${quote(inDoubt[0])}`;
  if (journal.state.stop?.subject === MERGED_CHECK) return `agent-patterns say ${id} "Merge my edits"`;
  if (question?.kind === "conflict") return `agent-patterns runs apply ${id}`;
  if (question) return `${resume} ${question.kind === "plan" ? "--approve" : '--answer "…"'}`;
  if (!isFinished(status) && !start.isSession) return resume;
  if (status === "unresolved") return `agent-patterns say ${id} "…"`;
  return `agent-patterns runs ${files.length > 0 ? "diff" : "show"} ${id}`;
}
