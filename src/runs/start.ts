import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import type { Settings } from "../engine/journal/events.ts";
import { Journal, type NewEvent, newRunId, RUN_VARIABLE, runFolder } from "../engine/journal/journal.ts";
import type { RunState } from "../engine/journal/state.ts";
import { DEFAULT_SETTINGS, type StoredRun } from "../engine/run.ts";
import type { Repo } from "../git/git.ts";
import { withCleanup } from "../platform/async.ts";
import { compact } from "../platform/collections.ts";
import { errorMessage, misuse, UserError } from "../platform/errors.ts";
import { removeTree } from "../platform/files.ts";
import { CONFIG_FILE } from "../platform/paths.ts";
import { killMarked } from "../platform/processes.ts";
import { compile } from "../teams/patterns/compile.ts";
import { canAct, patternNamed } from "../teams/patterns/pattern.ts";
import { route } from "../teams/patterns/route.ts";
import { copiesFolder, copyPath } from "../workspace/workspace.ts";
import { queueWork } from "./drafts.ts";
import { drive } from "./drive.ts";
import { flagsToGoOn } from "./finish.ts";
import { prepareStart, type RunPlan, recordFolder } from "./plan.ts";
import { type Replies, repliesAsEvents, replyToAttempts } from "./replies.ts";
import type { Runtime } from "./runtime.ts";
import { claimRun, isFinished, refuseDiscarded, storedRun, withClaim } from "./store.ts";
import { askPermission, askTrust, authorizer, commandsOfProject, commandsOfTeam } from "./trust.ts";

/** Asks what has to be asked, and starts the run. Every refusal comes before any model call. */
export async function startRun(given: RunPlan, runtime: Runtime): Promise<StoredRun> {
  const plan = await withTrustedReview(given, runtime);
  const { team, source, text, supplied } = plan;
  const { repo, catalog } = team.project;
  const routed = team.pattern.routes && route(text, team.pattern.patterns).pattern;
  const likely = routed ? patternNamed(catalog, routed) : undefined;
  const commands = [commandsOfTeam(team), supplied, commandsOfProject(team), source.untrusted ?? []].flat();
  const acts = likely ? likely.acts : team.pattern.allRoles.some(canAct);
  const settings = await askPermission(repo, { commands, acts, settings: plan.settings }, runtime);
  for (const pattern of compact([team.pattern, likely])) authorizer(runtime, settings)(pattern);
  return beginRun({ ...plan, settings }, runtime);
}

/** A review's checks run the change's code. Untrusted, it goes on without them, unless the person has asked for them. */
async function withTrustedReview(plan: RunPlan, runtime: Runtime): Promise<RunPlan> {
  const { team, supplied, checks, prove, verify } = plan;
  const isOptional = team.pattern.onlyReviews && !prove && !verify?.length;
  if (!isOptional || (await askTrust(team.project.repo, supplied, runtime))) return plan;
  runtime.ui.warn("The review goes on without running the tests. To run them, add --trust.");
  return { ...plan, checks: { ...checks, verify: [], setup: [], sandbox: undefined }, supplied: [] };
}

/** Drives a new run to its first stop. The caller has settled trust. */
export function beginRun(plan: RunPlan, runtime: Runtime): Promise<StoredRun> {
  const [{ repo }, records] = [plan.team.project, recordFolder(plan.team)];
  return withNewRun(repo, runtime, (journal, root) => {
    const [start, events] = prepareStart(plan, journal, root);
    try {
      // Before anything is paid for: a run that cannot write its record cannot end.
      mkdirSync(resolve(repo.root, records), { recursive: true });
    } catch (cause) {
      const message = `The folder for records, ${records}, cannot be made: ${errorMessage(cause)}`;
      throw new UserError("no-records", message, `Name another as \`records\` in ${CONFIG_FILE}.`);
    }
    return drive({ ...storedRun(repo, journal, start), settings: plan.settings, events }, runtime);
  });
}

export type NewRun<Value> = (journal: Journal, root: string) => Promise<Value>;

/** Claims a new id, and a place for a copy. If the run never gets a journal, nothing of it is left. */
export function withNewRun<Value>(repo: Repo, { copies }: Runtime, work: NewRun<Value>): Promise<Value> {
  const id = newRunId();
  const journal = new Journal(runFolder(repo, id));
  return withCleanup(async (defer) => {
    defer(() => journal.state.start ?? removeTree(journal.folder));
    defer(claimRun(journal.folder));
    return work(journal, copyPath(copies ?? copiesFolder(repo), repo, id));
  });
}

export interface ResumeRequest extends Replies {
  /** These replace the run's own. The rest carry on. */
  settings: Partial<Settings>;
  verify?: string[];
}

/** Drives a stored run to its next stop. */
export function resumeRun(run: StoredRun, request: ResumeRequest, runtime: Runtime): Promise<StoredRun> {
  const { journal, state, start } = run;
  const say = `\`agent-patterns say ${start.id} "…"\``;
  // People repeat their first command line, so the run's own verify commands are accepted.
  const added = request.verify?.find((command) => !start.verify.includes(command));
  const unknown = `This run did not begin with the verify command ${added}, and its verdicts so far were given without it.`;
  if (added) throw misuse(unknown, "Resume without it, or start a new run.");
  if (start.isSession)
    throw misuse("That was a session in Copilot's own interface.", `Go on from it with ${say}.`);
  return withClaim(run, async () => {
    refuseDiscarded(run);
    const voided = overridesBlockers(state, request.settings) && voidLastVerdict(state);
    if (state.stop && isFinished(state.stop.status) && !voided) {
      if (request.answer !== undefined || request.message !== undefined)
        throw misuse("This run has finished, so no role would get that message.", `Continue it with ${say}.`);
      const finished = { ...run, status: state.stop.status };
      queueWork(finished, { warn: runtime.ui.warn, pr: request.settings.pr });
      return finished;
    }
    // The watchdog has seen to this, unless it was killed too.
    await killMarked(`${RUN_VARIABLE}=${journal.folder}`);
    const catalog = compile(start.specs);
    const events = [...(voided || []), ...repliesAsEvents(journal, catalog, request)];
    const kept = { ...DEFAULT_SETTINGS, ...state.settings, ...request.settings };
    const { acts } = patternNamed(catalog, start.pattern);
    const settings = await askPermission(run.repo, { commands: [], acts, settings: kept }, runtime);
    replyToAttempts(journal, catalog, request);
    return drive({ ...run, settings, events }, runtime);
  });
}

/** Whether these settings accept something that ended the run, which can then go on although it has finished. */
export function overridesBlockers({ stop }: RunState, settings: Partial<Settings>): boolean {
  const { allowFailing, allowTestChanges } = settings;
  return flagsToGoOn(stop).some((flag) => (flag === "--allow-failing" ? allowFailing : allowTestChanges));
}

/** The last verdict was given under other terms, so its judge is asked again. */
function voidLastVerdict(state: RunState): NewEvent[] {
  const last = state.lastTurn(({ answer, step }) => answer && step !== "finally");
  const isAboutTheseFiles = last && state.checks.evidence.get(last.entry)?.tree === state.stop?.tree;
  if (!isAboutTheseFiles || last.answer?.passes) return [];
  return [{ type: "voided", key: last.entry, because: "person" }];
}
