import type { Run } from "../engine/run.ts";
import { branchFor } from "../git/workspace.ts";
import type { Stop } from "../journal/events.ts";
import { elapsedAt } from "../journal/state.ts";
import { isFinished, type StoredRun } from "../journal/store.ts";
import { messageOf, systemCode, UserError } from "../platform/errors.ts";
import { slug } from "../platform/text.ts";
import { filesOfRun, refuseMixedFiles } from "./ownership.ts";
import { titleOf, writeRecord } from "./report/record.ts";

type Ending = Omit<Stop, "files" | "tree" | "work">;
type Stopped = Pick<Run, "journal" | "start" | "settings" | "checkout">;

const STATUS_BY_CODE: Record<string, Stop["status"]> = {
  budget: "budget",
  waiting: "waiting",
  "in-doubt": "waiting",
  interrupted: "interrupted",
};

/** Writes the record, and journals the stop. */
export function finish(run: Stopped, ending: Ending): StoredRun {
  const { journal, start } = run;
  try {
    const stop = withWork(run, ending);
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
    const resume = `Then go on with \`agent-patterns resume ${start.id}\`.`;
    throw new UserError({ code: "not-recorded", message: reason, hint: `${hint} ${resume}`, cause });
  }
}

export function endingOf(error: unknown): Ending {
  if (error instanceof UserError) {
    const { code, message, hint, subject } = error;
    return { status: STATUS_BY_CODE[code] ?? "failed", reason: message, hint, subject };
  }
  if (systemCode(error))
    return { status: "failed", reason: messageOf(error), hint: "Check the path, and the free disk space." };
  throw error;
}

/** Adds what the run changed, and commits it where that was asked for. */
function withWork({ journal, start, settings, checkout }: Stopped, ending: Ending): Stop {
  const tree = checkout.snapshot();
  if (tree === undefined) return { ...ending, files: [] };
  const files = filesOfRun(checkout, journal.state, tree);
  const ownBranch = start.workspace.branch;
  const commits = ownBranch ? isFinished(ending.status) : settings.pr && ending.status === "passed";
  if (!commits) return { ...ending, files, tree };
  try {
    const paths = files.map(({ path }) => path);
    refuseMixedFiles(checkout, journal.state, paths);
    const branch = ownBranch ?? branchFor(start.id, slug(journal.redact(start.request)));
    const message = `${titleOf(start, journal)}\n\nWritten by the ${start.pattern} team of agent-patterns, in run ${start.id}.\n`;
    const commit = checkout.commit({ tree, paths, branch, message });
    return { ...ending, files, tree, work: commit === undefined ? undefined : { branch, commit } };
  } catch (error) {
    return { ...ending, ...endingOf(error), files, tree };
  }
}
