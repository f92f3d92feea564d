import { prepareLaunch } from "../hosts/launch.ts";
import { newRunId, runFolder } from "../journal/folders.ts";
import { openJournal } from "../journal/journal.ts";
import { claimRun, type StoredRun } from "../journal/store.ts";
import { RUN_VARIABLE } from "../journal/variable.ts";
import { patternNamed, patternsUnder, routes } from "../patterns/pattern.ts";
import { route } from "../patterns/route.ts";
import { withCleanup } from "../platform/cleanup.ts";
import { authorizer } from "./authorize.ts";
import { drive } from "./drive.ts";
import { prepareStart } from "./prepare.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import { commandsOfProject, commandsOfTeam, requireTrust } from "./trust.ts";

/** Starts a run, and drives it to its first stop. Every refusal comes before any model call. */
export async function startRun(request: RunRequest, runtime: Runtime): Promise<StoredRun> {
  const { team, settings, source } = request;
  const { project, pattern } = team;
  const { repo, catalog } = project;
  const { env, host, ui } = runtime;
  const commands = [...commandsOfTeam(team), ...commandsOfProject(team), ...(source.untrusted ?? [])];
  await requireTrust(repo, commands, request.trust, runtime);

  return withCleanup(async (defer) => {
    const sharedRoot = request.worktree || request.attempts ? undefined : repo.root;
    const authorize = authorizer(runtime, { catalog, settings, sharedRoot }, defer);
    authorize(pattern);
    const likely = routes(pattern) && route(request.text, patternsUnder(catalog, pattern)).pattern;
    if (likely) authorize(patternNamed(catalog, likely));

    const id = newRunId();
    const folder = runFolder(repo, id);
    const guard = prepareLaunch(
      host,
      repo.root,
      { ...env, [RUN_VARIABLE]: folder },
      defer,
      project.config.gh.allow,
    );
    defer(claimRun(folder));
    const journal = openJournal(folder, env);
    const { start, events, files } = prepareStart(request, id, journal);
    journal.listener = (event) => ui.onEvent(event, journal);
    journal.record({ type: "started", ...start }, { ...settings, type: "driven" }, ...events);
    return drive({ journal, start, settings, catalog, guard, authorize, files }, runtime);
  });
}
