// The session's side of the lead's hooks, in the process that has the whole CLI.

import { join } from "node:path";
import { installedPattern, openProject } from "../config/project.ts";
import type { RunUi } from "../engine/ui.ts";
import type { Repo } from "../git/repo.ts";
import { ownRecordsFolder } from "../git/repo.ts";
import { accountOf } from "../hosts/copilot/account.ts";
import type { AskSession } from "../hosts/copilot/limits/answer.ts";
import { answerHook } from "../hosts/copilot/limits/answer.ts";
import { writeSetup } from "../hosts/copilot/limits/hooks.ts";
import { hookPayload } from "../hosts/copilot/limits/payload.ts";
import type { Setup } from "../hosts/copilot/limits/tally.ts";
import { readSetup, transcriptsOf } from "../hosts/copilot/limits/tally.ts";
import { newRunId, runFolder, startedAt } from "../journal/folders.ts";
import { driverLock, type StoredRun } from "../journal/store.ts";
import { makePrivateFolder } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { passLock } from "../platform/lock.ts";
import { openTeam } from "../runs/team.ts";
import { endSession } from "./end.ts";
import { factsFor, reasonToGoOn } from "./facts.ts";
import { beginSession, hasBegun, journalSession, withSession } from "./session.ts";

/** What the hooks ask of a session, answered in this process. */
export function sessionAnswers(setup: Setup, env: NodeJS.ProcessEnv): AskSession {
  const ui = { signal: AbortSignal.timeout(setup.patienceMs), onActivity: () => {} };
  return (question) =>
    withSession(
      setup.run,
      env,
      (session) => {
        journalSession(session, accountOf(transcriptsOf(setup), startedAt(session.start.id)).request);
        return "shown" in question
          ? factsFor(session, question.shown, question.prompt, ui, env)
          : reasonToGoOn(session, question, ui, env);
      },
      ui.signal,
    );
}

/** A hook of a lead that plain Copilot started, as the process `copilot`. Each conversation is a session of its own. */
export async function onPlainHook(
  repo: Repo,
  { pattern, event, copilot }: { pattern: string; event: string; copilot: number },
  payload: unknown,
  env: NodeJS.ProcessEnv,
): Promise<object | undefined> {
  const { sessionId, parentAgentId = sessionId } = hookPayload.parse(payload);
  const folder = join(repo.stateDir, "launches", parentAgentId);
  // A Copilot that was killed has left its session, and the work since then is not the team's.
  if (event === "start") removeTree(folder);
  const setup =
    readSetup(folder) ??
    (event === "end" ? undefined : beginPlainSession(repo, pattern, folder, copilot, env));
  if (!setup || event === "start") return undefined;
  if (event !== "end") return answerHook(setup, payload, sessionAnswers(setup, env));
  await closeSession(setup, undefined, env);
  for (const path of [folder, driverLock(setup.run)]) removeTree(path);
  return undefined;
}

/** Copilot has asked whether the folder is trusted, and that covers any command that its hooks run. */
function beginPlainSession(
  repo: Repo,
  name: string,
  folder: string,
  copilot: number,
  env: NodeJS.ProcessEnv,
): Setup {
  const found = openProject(repo, [name]);
  // Hooks write nothing in the person's files, not even a record.
  const project = { ...found, config: { ...found.config, records: ownRecordsFolder(repo) } };
  const team = openTeam(project, installedPattern(project, name), () => {});
  const run = runFolder(repo, newRunId());
  beginSession(team, run, true, env);
  passLock(makePrivateFolder(driverLock(run)), copilot);
  return writeSetup(folder, run, project, team.pattern);
}

/** Ends the session, and leaves nothing of one that did nothing. */
export async function closeSession(
  setup: Setup,
  ui: Pick<RunUi, "signal" | "onActivity"> | undefined,
  env: NodeJS.ProcessEnv,
): Promise<StoredRun | undefined> {
  // Only a call to another agent can change a file.
  const run =
    transcriptsOf(setup).length > 0 && hasBegun(setup.run)
      ? await withSession(setup.run, env, (session) => endSession(session, setup, ui, env), ui?.signal)
      : undefined;
  if (!run) removeTree(setup.run);
  return run;
}
