import type { Repo } from "../git/repo.ts";
import { newRunId, runFolder } from "../journal/folders.ts";
import type { Journal } from "../journal/journal.ts";
import { openJournal } from "../journal/journal.ts";
import type { StoredRun } from "../journal/store.ts";
import { claimRun } from "../journal/store.ts";
import { canAct, patternNamed, patternsUnder, rolesUnder, routes, teamActs } from "../patterns/pattern.ts";
import { route } from "../patterns/route.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { removeTree } from "../platform/folders.ts";
import { copyPath } from "../workspace/workspace.ts";
import { withDefaults } from "./defaults.ts";
import { drive } from "./drive.ts";
import { copiesOf } from "./open.ts";
import { askPermission, authorizer } from "./permission.ts";
import { makeRecordsFolder, prepareStart } from "./prepare.ts";
import type { RunRequest } from "./request.ts";
import { withReviewChecks } from "./review-checks.ts";
import type { Runtime } from "./runtime.ts";
import { commandsOfProject, commandsOfTeam } from "./trust.ts";

/** Asks what has to be asked, and starts the run. Every refusal comes before any model call. */
export async function startRun(given: RunRequest, runtime: Runtime): Promise<StoredRun> {
  const request = await withReviewChecks(withDefaults(given, runtime.env), runtime);
  const { team, source, text } = request;
  const { repo, catalog } = team.project;
  const routed = routes(team.pattern) && route(text, patternsUnder(catalog, team.pattern)).pattern;
  const likely = routed ? patternNamed(catalog, routed) : undefined;
  const commands = [...commandsOfTeam(team), ...commandsOfProject(team), ...(source.untrusted ?? [])];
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

/** Drives a new run to its first stop. The caller has settled trust. */
export function beginRun(request: RunRequest, runtime: Runtime): Promise<StoredRun> {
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
