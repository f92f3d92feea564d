import type { Repo } from "../git/repo.ts";
import type { Settings } from "../journal/events.ts";
import { claimRun, isFinished, refuseDiscarded, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { compile } from "../patterns/compile.ts";
import { patternNamed, teamActs } from "../patterns/pattern.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { misuse } from "../platform/errors.ts";
import { killMarked } from "../platform/processes.ts";
import { liftsStop, voidLastVerdict } from "./allowances.ts";
import { replyToAttempts } from "./attempts/attempt.ts";
import { queueWork } from "./drafts.ts";
import { drive } from "./drive.ts";
import { askPermission } from "./permission.ts";
import { type Replies, repliesAsEvents } from "./replies.ts";
import { DEFAULT_SETTINGS } from "./request.ts";
import type { Runtime } from "./runtime.ts";

export interface ResumeRequest extends Replies {
  /** These replace the run's own. The rest carry on. */
  settings: Partial<Settings>;
  verify?: string[];
}

/** Drives a stored run to its next stop. */
export function resumeRun(
  repo: Repo,
  stored: StoredRun,
  request: ResumeRequest,
  runtime: Runtime,
): Promise<StoredRun> {
  const { journal, start } = stored;
  const { env, ui } = runtime;
  refuseNewChecks(stored, request.verify);
  if (start.isSession)
    throw misuse(
      "That was a session in Copilot's own interface.",
      `Go on from it with \`agent-patterns say ${start.id} "…"\`.`,
    );
  return withCleanup(async (defer) => {
    defer(claimRun(journal.folder));
    journal.refresh();
    refuseDiscarded(stored);
    const { stop } = journal.state;
    const voided = liftsStop(journal.state, request.settings) && voidLastVerdict(journal.state);
    if (stop && isFinished(stop.status) && !voided) {
      if (request.answer === undefined && request.message === undefined) {
        const finished = { ...stored, status: stop.status };
        queueWork(repo, finished, ui.warn, request.settings.pr);
        return finished;
      }
      throw misuse(
        "This run has finished, so no role would get that message.",
        `Continue it with \`agent-patterns say ${start.id} "…"\`.`,
      );
    }
    // The watchdog has seen to this, unless it was killed too.
    await killMarked(`${RUN_VARIABLE}=${journal.folder}`);

    const catalog = compile(start.specs);
    const replies = repliesAsEvents(journal, catalog, request, env);
    const kept = { ...DEFAULT_SETTINGS, ...journal.state.settings, ...request.settings };
    const acts = teamActs(catalog, patternNamed(catalog, start.pattern));
    const settings = await askPermission(repo, { commands: [], isTrusted: true, acts }, kept, runtime);
    replyToAttempts(journal, catalog, request, env);
    return drive(repo, { journal, start, settings, events: [...(voided || []), ...replies] }, runtime);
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
