import { prepareLaunch } from "../hosts/launch.ts";
import type { Settings } from "../journal/events.ts";
import { claimRun, isFinished, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed } from "../patterns/pattern.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { misuse } from "../platform/errors.ts";
import { killMarked } from "../platform/processes.ts";
import { replyToAttempts } from "./attempts/attempt.ts";
import { authorizer } from "./authorize.ts";
import { drive } from "./drive.ts";
import { followHead, reopenFiles } from "./reopen.ts";
import { type Replies, repliesAsEvents } from "./replies.ts";
import { DEFAULT_SETTINGS } from "./request.ts";
import type { Runtime } from "./runtime.ts";

export interface ResumeRequest extends Replies {
  /** These replace the run's own. The rest carry on. */
  settings: Partial<Settings>;
  verify?: string[];
}

/** Drives a stored run to its next stop. */
export function resumeRun(stored: StoredRun, request: ResumeRequest, runtime: Runtime): Promise<StoredRun> {
  const { journal, start } = stored;
  const { env, host, ui } = runtime;
  refuseNewChecks(stored, request.verify);
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    journal.refresh();
    const { stop } = journal.state;
    if (stop && isFinished(stop.status)) {
      if (request.answer === undefined && request.message === undefined)
        return { ...stored, status: stop.status };
      throw misuse(
        "This run has finished, so no role would get that message.",
        `Continue it with \`agent-patterns say ${start.id} "…"\`.`,
      );
    }
    // The watchdog has seen to this, unless it was killed too.
    await killMarked(`${RUN_VARIABLE}=${journal.folder}`);

    const { root, branch } = start.workspace;
    const catalog = compile(start.specs);
    const settings = { ...DEFAULT_SETTINGS, ...journal.state.settings, ...request.settings };
    const replies = repliesAsEvents(journal, catalog, request, env);
    const authorize = authorizer(
      runtime,
      { catalog, settings, sharedRoot: branch || start.attempts ? undefined : root },
      defer,
    );
    authorize(patternNamed(catalog, start.pattern));
    const events = reopenFiles(start, journal);
    replyToAttempts(journal, catalog, request, env);

    const guard = prepareLaunch(host, root, { ...env, [RUN_VARIABLE]: journal.folder }, defer, start.ghAllow);
    journal.listener = (event) => ui.onEvent(event, journal);
    // `driven` comes first, so that the time since the stop is not counted as spent.
    journal.record({ ...settings, type: "driven" }, ...replies, ...events);
    followHead(start, journal);
    return drive({ journal, start, settings, catalog, guard, authorize }, runtime);
  });
}

/** People repeat their first command line, so the run's own verify commands are accepted. */
function refuseNewChecks({ start }: StoredRun, verify: string[] = []): void {
  const added = verify.find((command) => !start.verify.includes(command));
  if (added === undefined) return;
  throw misuse(
    `This run did not begin with the verify command ${added}, and its verdicts so far were given without it.`,
    "Resume without it, or start a new run.",
  );
}
