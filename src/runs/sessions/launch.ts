// The two ways in which a session begins and ends: under `run`, and under a plain `copilot`.

import { join } from "node:path";
import * as z from "zod";
import { checkCopilotLaunch, copilotCommand, runInForeground } from "../../copilot/command.ts";
import type { HostOptions } from "../../copilot/host.ts";
import * as limits from "../../copilot/limits/hooks.ts";
import { limitHooks, writeSetup } from "../../copilot/limits/setup.ts";
import { newRunId, RUN_VARIABLE, runFolder } from "../../engine/journal/journal.ts";
import type { CheckUi, StoredRun } from "../../engine/run.ts";
import { ownRecordsFolder, type Repo } from "../../git/git.ts";
import { notePriorTips } from "../../git/prior-commits.ts";
import { installGuard } from "../../guard/guard.ts";
import { isSandboxed } from "../../guard/sandbox.ts";
import { withCleanup } from "../../platform/async.ts";
import { readLoosely } from "../../platform/data-files.ts";
import { orUserError } from "../../platform/errors.ts";
import { SIGNALLED } from "../../platform/execute.ts";
import { makePrivateFolder, removeTree } from "../../platform/files.ts";
import { passLock, takeLock } from "../../platform/lock.ts";
import { quote, quoteForPowerShell } from "../../platform/shell.ts";
import { leadModel } from "../../teams/config.ts";
import { installedPattern, openProject } from "../../teams/project.ts";
import { claimRun, driverLock } from "../store.ts";
import { openTeam, type Team } from "../team.ts";
import { answerSession, beginSession, closeSession } from "./session.ts";

/** `launch` is the folder that its drafts name, and `conversation` the id of its last one. */
type Launched = { exitCode: number; launch: string; conversation?: string; run?: StoredRun };
type Opened = HostOptions & { isTrusted: boolean; sandbox?: boolean };
export type WithUi = <Value>(work: (ui: CheckUi) => Promise<Value>) => Promise<Value>;

const ended = z.object({ sessionId: z.string() });

/** Hands the terminal to the team's lead. `withUi` gives it to the last checks, once Copilot has exited. */
export function openInCopilot(team: Team, options: Opened, withUi: WithUi): Promise<Launched> {
  const [{ pattern, servers }, { repo, config }] = [team, team.project];
  const { env } = process;
  const id = newRunId();
  // Where `once` keeps its journal.
  const launch = join(repo.stateDir, "launches", id);
  return withCleanup(async (defer) => {
    const marked = { ...env, [RUN_VARIABLE]: launch };
    checkCopilotLaunch(repo.root, env);
    if (options.sandbox) isSandboxed(true, env);
    const guard = installGuard(repo.root, marked, config.gh.allow);
    defer(guard.dispose);
    notePriorTips(repo.root, guard.folder);
    const setup = writeSetup(join(guard.folder, "limits"), runFolder(repo, id), team, options.model);
    const last = join(guard.folder, "last-session");
    const powershell = `$input | Set-Content -LiteralPath ${quoteForPowerShell(last)}`;
    const sessionEnd = [{ type: "command", bash: `cat > ${quote(last)}`, powershell }];
    const hooks = { ...limitHooks(setup), sessionEnd };
    const model = leadModel(options.model, options.passed);
    const command = copilotCommand(guard, ["--agent", pattern.name], { ...options, model, servers, hooks });
    defer(claimRun(setup.run));
    // The snapshot is taken while Copilot starts. Its first call to a role waits for it.
    const release = takeLock(limits.startingLock(setup), 0);
    defer(() => release?.());
    const running = runInForeground(command, repo.root, guard);
    // If it fails, each judge is told that there is no evidence.
    orUserError(() => beginSession(team, setup.run, options.isTrusted, options.sandbox));
    release?.();
    const exitCode = await running;
    const checks = limits.listTranscripts(setup).length > 0 && exitCode <= SIGNALLED;
    const run = await (checks ? withUi((ui) => closeSession(setup, ui)) : closeSession(setup));
    return { exitCode, launch, run, conversation: ended.safeParse(readLoosely(last)).data?.sessionId };
  });
}

/** A hook of a lead that plain Copilot started, as the process `copilot`. Each conversation is a session of its own. */
export async function onPlainHook(repo: Repo, words: string[], payload: unknown): Promise<unknown> {
  const [name = "", event, copilot] = words;
  const { sessionId, parentAgentId = sessionId } = limits.hookPayload.parse(payload);
  const folder = join(repo.stateDir, "launches", parentAgentId);
  // A Copilot that was killed has left its session, and the work since then is not the team's.
  if (event === "start") removeTree(folder);
  const setup =
    limits.readSetup(folder) ?? (event !== "end" && beginPlainSession(repo, name, folder, Number(copilot)));
  if (!setup) return undefined;
  if (event === "start") return { additionalContext: setup.handsOn };
  if (event !== "end") return limits.answerHook(setup, payload, (question) => answerSession(setup, question));
  await closeSession(setup);
  for (const path of [folder, driverLock(setup.run)]) removeTree(path);
  return undefined;
}

/** Copilot has asked whether the folder is trusted, and that covers any command that its hooks run. */
function beginPlainSession(repo: Repo, name: string, folder: string, copilot: number): limits.Setup {
  const found = openProject(repo, [name]);
  // Hooks write nothing in the person's files, not even a record.
  const project = { ...found, config: { ...found.config, records: ownRecordsFolder(repo) } };
  const team = openTeam(project, installedPattern(project, name), () => {});
  const run = runFolder(repo, newRunId());
  beginSession(team, run, true);
  passLock(makePrivateFolder(driverLock(run)), copilot);
  return writeSetup(folder, run, team);
}
