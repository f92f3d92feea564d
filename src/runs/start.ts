import type { Repo } from "../git/repo.ts";
import { newRunId, runFolder } from "../journal/folders.ts";
import { type Journal, openJournal } from "../journal/journal.ts";
import { claimRun, type StoredRun } from "../journal/store.ts";
import {
  canAct,
  onlyReviews,
  patternNamed,
  patternsUnder,
  rolesUnder,
  routes,
  teamActs,
} from "../patterns/pattern.ts";
import { route } from "../patterns/route.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { UserError } from "../platform/errors.ts";
import { removeTree } from "../platform/folders.ts";
import { copyPath } from "../workspace/workspace.ts";
import { drive } from "./drive.ts";
import { copiesOf } from "./open.ts";
import { askPermission, authorizer } from "./permission.ts";
import type { RunPlan } from "./plan.ts";
import { makeRecordsFolder, prepareStart } from "./prepare.ts";
import type { Runtime } from "./runtime.ts";
import { commandsOfProject, commandsOfTeam, requireTrust } from "./trust.ts";

/** Asks what has to be asked, and starts the run. Every refusal comes before any model call. */
export async function startRun(plan: RunPlan, runtime: Runtime): Promise<StoredRun> {
  const request = await withTrustedReview(plan, runtime);
  const { team, source, text } = request;
  const { repo, catalog } = team.project;
  const routed = routes(team.pattern) && route(text, patternsUnder(catalog, team.pattern)).pattern;
  const likely = routed ? patternNamed(catalog, routed) : undefined;
  const commands = [
    ...commandsOfTeam(team),
    ...request.supplied,
    ...commandsOfProject(team),
    ...(source.untrusted ?? []),
  ];
  const acts = likely ? teamActs(catalog, likely) : rolesUnder(catalog, team.pattern).some(canAct);
  const settings = await askPermission(
    repo,
    { commands, isTrusted: request.trust, acts },
    request.settings,
    runtime,
  );
  for (const pattern of [team.pattern, likely ?? team.pattern])
    authorizer(runtime, catalog, settings)(pattern);
  return beginRun({ ...request, settings }, runtime);
}

/** A review's checks run the change's code. Untrusted, it goes on without them, unless the person has asked for them. */
async function withTrustedReview(plan: RunPlan, runtime: Runtime): Promise<RunPlan> {
  const { team, supplied, checks, trust, prove, verify } = plan;
  if (!onlyReviews(team.project.catalog, team.pattern)) return plan;
  try {
    await requireTrust(team.project.repo, supplied, trust, runtime);
    return plan;
  } catch (error) {
    if (prove || verify.length > 0 || !(error instanceof UserError) || error.code !== "untrusted")
      throw error;
    runtime.ui.warn("The review goes on without running the tests. To run them, add --trust.");
    return { ...plan, checks: { ...checks, verify: [], setup: [] }, supplied: [] };
  }
}

/** Drives a new run to its first stop. The caller has settled trust. */
export function beginRun(request: RunPlan, runtime: Runtime): Promise<StoredRun> {
  const { repo } = request.team.project;
  return withNewRun(repo, runtime, (id, journal) => {
    const { start, events } = prepareStart(request, id, journal, copyPath(copiesOf(repo, runtime), repo, id));
    makeRecordsFolder(request.team.project);
    return drive(repo, { journal, start, settings: request.settings, events }, runtime);
  });
}

/** Claims a new id. If the run is refused before it has a journal, nothing of it is left. */
export function withNewRun(
  repo: Repo,
  { env }: Runtime,
  work: (id: string, journal: Journal) => Promise<StoredRun>,
): Promise<StoredRun> {
  const id = newRunId();
  const journal = openJournal(runFolder(repo, id), env);
  return withCleanup(async (defer) => {
    defer(() => journal.state.start ?? removeTree(journal.folder));
    defer(claimRun(journal.folder));
    return work(id, journal);
  });
}
