import { neededFilesHint, VERIFY_HINT } from "../checks/detect/detect.ts";
import { flagsToAccept } from "../checks/findings.ts";
import { noEvidence } from "../checks/results.ts";
import { currentTree } from "../engine/evidence.ts";
import type { Stop } from "../engine/journal/events.ts";
import { type StoredRun, Waiting } from "../engine/run.ts";
import { changedFiles } from "../git/patches.ts";
import { changedPaths } from "../git/trees.ts";
import { compact } from "../platform/collections.ts";
import { errorMessage, hasCode, systemCode, UserError } from "../platform/errors.ts";
import { changesPackages } from "../workspace/ecosystems.ts";
import { strayWritesNotice } from "./confine.ts";
import { queueWork } from "./drafts.ts";
import type { OpenRun } from "./open.ts";
import { writeRecord } from "./report/record.ts";

export type Ending = Omit<Stop, "files" | "tree" | "notices">;

export function errorToEnding(error: unknown): Ending {
  const checkDisk = "Check the path, and the free disk space.";
  if (systemCode(error)) return { status: "failed", reason: errorMessage(error), hint: checkDisk };
  if (!(error instanceof UserError)) throw error;
  const { code, message: reason, hint, subject } = error;
  if (error instanceof Waiting) return { status: "waiting", reason, hint, subject, question: error.question };
  if (code === "in-doubt") return { status: "waiting", reason, hint, question: { kind: code, text: reason } };
  return { status: code === "budget" || code === "interrupted" ? code : "failed", reason, hint, subject };
}

/** Records the stop. A passed run's draft is queued first, so whoever sees the pass finds it. */
export function finish(run: OpenRun, ending: Ending): StoredRun {
  const stopped = { ...run, status: ending.status };
  const complete = (): Stop => {
    const stop = describeStop(run, ending);
    if (!run.start.attempt) queueWork(stopped, { warn: run.ui.warn, stop });
    return stop;
  };
  try {
    recordStop(run, ignoringInterrupt(complete));
    return stopped;
  } catch (cause) {
    const { reason = "", hint = "" } = errorToEnding(cause);
    const resume = `Then continue with \`agent-patterns resume ${run.start.id}\`.`;
    throw new UserError("not-recorded", reason, `${hint} ${resume}`, { cause });
  }
}

/** Ctrl-C also ends the git that we wait for. The run is ending anyway, so its last steps are taken again. */
function ignoringInterrupt<Value>(step: () => Value): Value {
  try {
    return step();
  } catch (error) {
    if (hasCode(error, "interrupted")) return step();
    throw error;
  }
}

export function recordStop(run: StoredRun, stop: Stop): void {
  const stamp = Date.now();
  // The record first: once the journal says that the run has finished, nobody comes back for it.
  writeRecord(run, stop, run.state.elapsedAt(stamp));
  run.journal.record({ ...stop, type: "stopped", stamp });
}

/** Adds what the run changed, and what is known about those files. */
function describeStop(run: OpenRun, ending: Ending): Stop {
  const { journal, state, store, copy } = run;
  journal.refresh();
  // A pass is about the files that were judged and delivered, whatever a late process has written since.
  const isJudged = ending.status === "passed" || ending.question?.kind === "conflict";
  const tree = isJudged || !copy?.exists ? state.files.tree : currentTree(run);
  const evidence = ending.evidence ?? state.checks.evidenceFor(tree);
  const files = copy && tree ? changedFiles(store, copy.workspace.baseline, tree) : [];
  const flags = flagsToGoOn({ status: ending.status, evidence }).join(" ");
  const hint = flags ? `To accept that: agent-patterns resume ${run.start.id} ${flags}` : ending.hint;
  const { checks, concerns, needs } = evidence ?? noEvidence();
  const notices = compact([
    ...state.notices,
    needsInstall(run) &&
      "The change asks for other packages. Install them, as with `npm install`, before you run its tests.",
    strayWritesNotice(run),
    checks.length === 0 && concerns.some(({ code }) => code === "unverified") && VERIFY_HINT,
    needs && neededFilesHint(needs),
  ]);
  return { ...ending, hint, evidence, files, tree, notices };
}

/** The checks had an install of their own, and the person's packages are as they were. */
function needsInstall({ store, copy, state }: OpenRun): boolean {
  const [from, to] = [copy?.workspace.baseline, state.files.delivered];
  if (!from || !to) return false;
  return changedPaths(store, from, to).some((path) => changesPackages(store, from, to, path));
}

/** The flags with which an unresolved run could pass. */
export function flagsToGoOn(stop: Pick<Stop, "status" | "evidence"> | undefined): string[] {
  return stop?.status === "unresolved" ? flagsToAccept(stop.evidence?.blockers ?? []) : [];
}
