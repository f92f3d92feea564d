import { currentTree } from "../engine/files.ts";
import { Waiting } from "../engine/question.ts";
import { changedFiles } from "../git/patches.ts";
import type { Stop } from "../journal/events.ts";
import { elapsedAt } from "../journal/state.ts";
import type { StoredRun } from "../journal/store.ts";
import { messageOf, systemCode, UserError } from "../platform/errors.ts";
import { flagsToGoOn } from "./allowances.ts";
import type { OpenRun } from "./open.ts";
import { noticesOf } from "./report/notices.ts";
import { writeRecord } from "./report/record.ts";

export type RunEnding = Omit<Stop, "files" | "tree" | "notices">;

const STATUS_BY_CODE: Record<string, Stop["status"]> = {
  budget: "budget",
  waiting: "waiting",
  "in-doubt": "waiting",
  interrupted: "interrupted",
};

/** `beforeStop` must be safe to repeat. */
export function finish(run: OpenRun, ending: RunEnding, beforeStop?: (stop: Stop) => void): StoredRun {
  const { journal, start } = run;
  try {
    const stop = despiteInterrupt(() => stopOf(run, ending));
    despiteInterrupt(() => beforeStop?.(stop));
    recordStop(run, stop);
    return { journal, start, status: stop.status };
  } catch (cause) {
    const { reason = "", hint = "" } = endingOf(cause);
    const resume = `Then continue with \`agent-patterns resume ${start.id}\`.`;
    throw new UserError({ code: "not-recorded", message: reason, hint: `${hint} ${resume}`, cause });
  }
}

/** Ctrl-C also ends the git that we wait for. The run is ending anyway, so its last steps are taken again. */
function despiteInterrupt<Value>(step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    if (error instanceof UserError && error.code === "interrupted") return step();
    throw error;
  }
}

/** Writes the record, and journals the stop. */
export function recordStop({ journal, start }: Pick<StoredRun, "journal" | "start">, stop: Stop): void {
  const at = Date.now();
  const { state } = journal;
  // The record first: once the journal says that the run has finished, nobody comes back for it.
  writeRecord(
    start,
    { ...journal, state: { ...state, elapsedMs: state.stop ? state.elapsedMs : elapsedAt(state, at) } },
    stop,
  );
  journal.recordAt(at, { ...stop, type: "stopped" });
}

export function endingOf(error: unknown): RunEnding {
  if (error instanceof UserError) {
    const { code, message, hint, subject } = error;
    const inDoubt = code === "in-doubt" ? { kind: "in-doubt" as const, text: message } : undefined;
    const question = error instanceof Waiting ? error.question : inDoubt;
    return { status: STATUS_BY_CODE[code] ?? "failed", reason: message, hint, subject, question };
  }
  if (systemCode(error))
    return { status: "failed", reason: messageOf(error), hint: "Check the path, and the free disk space." };
  throw error;
}

/** Adds what the run changed, and what is known about those files. */
function stopOf(run: OpenRun, ending: RunEnding): Stop {
  const { journal, store, copy } = run;
  journal.refresh();
  // A pass is about the files that were judged and delivered, whatever a late process has written since.
  const isJudged = ending.status === "passed" || ending.question?.kind === "conflict";
  const tree = isJudged || !copy?.exists ? journal.state.files.tree : currentTree(run);
  const evidence =
    ending.evidence ?? [...journal.state.checks.evidence.values()].findLast((each) => each.tree === tree);
  const files = copy && tree ? changedFiles(store, copy.workspace.baseline, tree) : [];
  const flags = flagsToGoOn({ status: ending.status, evidence }).join(" ");
  const hint = flags ? `To accept that: agent-patterns resume ${run.start.id} ${flags}` : ending.hint;
  return { ...ending, hint, evidence, files, tree, notices: noticesOf(run, evidence) };
}
