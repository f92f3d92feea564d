import { Waiting } from "../engine/question.ts";
import type { Run } from "../engine/run.ts";
import type { Stop } from "../journal/events.ts";
import { elapsedAt } from "../journal/state.ts";
import { isFinished, type StoredRun } from "../journal/store.ts";
import { messageOf, systemCode, UserError } from "../platform/errors.ts";
import { noticesOf } from "./report/notices.ts";
import { writeRecord } from "./report/record.ts";

export type RunEnding = Omit<Stop, "files" | "tree" | "work" | "notices">;

export type StoppedRun = Pick<Run, "journal" | "start" | "settings" | "checkout" | "changes">;

const STATUS_BY_CODE: Record<string, Stop["status"]> = {
  budget: "budget",
  waiting: "waiting",
  "in-doubt": "waiting",
  interrupted: "interrupted",
};

/** Writes the record, and journals the stop. */
export function finish(run: StoppedRun, ending: RunEnding): StoredRun {
  const { journal, start } = run;
  try {
    const stop = stopOf(run, ending);
    const at = Date.now();
    // The record first: once the journal says that the run has finished, nobody comes back for it.
    writeRecord(
      start,
      { ...journal, state: { ...journal.state, elapsedMs: elapsedAt(journal.state, at) } },
      stop,
    );
    journal.recordAt(at, { type: "stopped", ...stop });
    return { journal, start, status: stop.status };
  } catch (cause) {
    const { reason = "", hint = "" } = endingOf(cause);
    const resume = `Then continue with \`agent-patterns resume ${start.id}\`.`;
    throw new UserError({ code: "not-recorded", message: reason, hint: `${hint} ${resume}`, cause });
  }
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

/** Adds what the run changed, its commit, and what is known about those files. */
function stopOf(run: StoppedRun, ending: RunEnding): Stop {
  const { journal, start, settings, checkout, changes } = run;
  changes.settle();
  journal.refresh();
  const {
    checks,
    files: { committed },
  } = journal.state;
  const tree = checkout.snapshot()?.tree;
  const evidence = ending.evidence ?? [...checks.evidence.values()].findLast((each) => each.tree === tree);
  if (tree === undefined) return { ...ending, evidence, files: [], notices: journal.state.notices };

  const { baseline = tree, branch: ownBranch } = start.workspace;
  const files = checkout.stats(baseline, tree).filter(({ path }) => changes.isTeams(path));
  const stands = ownBranch ? isFinished(ending.status) : settings.pr && ending.status === "passed";
  // In place, a commit is made only to be published.
  if (committed && !stands && !ownBranch && isFinished(ending.status))
    checkout.setBranch(committed.branch, start.parent?.work?.commit);
  checkout.hold(tree);
  const work = committed && stands ? { branch: committed.branch, commit: committed.commit } : undefined;
  const stop = { ...ending, evidence, files, tree, work };
  return { ...stop, notices: noticesOf(run, stop) };
}
