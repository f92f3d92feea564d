// The two ways in which a session begins and ends: under `run`, and under a plain `copilot`.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { evidenceView } from "../../checks/report.ts";
import { checkCopilotLaunch, copilotCommand, runInForeground } from "../../copilot/command.ts";
import type { HostOptions } from "../../copilot/host.ts";
import type { Setup } from "../../copilot/limits/hooks.ts";
import * as limits from "../../copilot/limits/hooks.ts";
import { limitHooks, writeSetup } from "../../copilot/limits/setup.ts";
import { type Account, readAccount } from "../../copilot/limits/transcript.ts";
import { evidenceVetoes } from "../../engine/evidence.ts";
import type { RunStart } from "../../engine/journal/events.ts";
import { type NewEvent, newRunId, RUN_VARIABLE, runFolder, startedAt } from "../../engine/journal/journal.ts";
import { sumUsage } from "../../engine/journal/state.ts";
import type { CheckUi, StoredRun } from "../../engine/run.ts";
import { parseReply, vetoText, withVetoes } from "../../engine/turns/reply.ts";
import { Branches, findMergeBase } from "../../git/branches.ts";
import { ownRecordsFolder, type Repo } from "../../git/git.ts";
import { changedFiles } from "../../git/patches.ts";
import { notePriorTips } from "../../git/prior-commits.ts";
import { changedPaths, resolveTree } from "../../git/trees.ts";
import { installGuard } from "../../guard/guard.ts";
import { isSandboxed } from "../../guard/sandbox.ts";
import { withCleanup } from "../../platform/async.ts";
import { compact } from "../../platform/collections.ts";
import { readLoosely } from "../../platform/data-files.ts";
import { errorMessage, orUserError } from "../../platform/errors.ts";
import { SIGNALLED } from "../../platform/execute.ts";
import { makePrivateFolder, removeTree } from "../../platform/files.ts";
import { passLock, takeLock } from "../../platform/lock.ts";
import { inline } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { quote, quoteForPowerShell } from "../../platform/shell.ts";
import { fill } from "../../platform/templates.ts";
import { joinParts } from "../../platform/text.ts";
import { fittedBody, withoutClosing } from "../../review/drafts/body.ts";
import { staleness } from "../../review/drafts/changes.ts";
import { FROM_SESSION } from "../../review/drafts/waits.ts";
import { type Draft, now } from "../../review/events.ts";
import { openQueue } from "../../review/queue.ts";
import { leadModel } from "../../teams/config.ts";
import { frozenPattern } from "../../teams/patterns/compile.ts";
import { SCRIBE } from "../../teams/patterns/pattern.ts";
import { installedPattern, openProject } from "../../teams/project.ts";
import { recordStop } from "../finish.ts";
import { claimRun, driverLock } from "../store.ts";
import { openTeam, type Team } from "../team.ts";
import type { Session } from "./session.ts";
import * as sessions from "./session.ts";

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
    orUserError(() => sessions.beginSession(team, setup.run, options.isTrusted, options.sandbox));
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
  if (event !== "end")
    return limits.answerHook(setup, payload, (question) => sessions.answerSession(setup, question));
  await closeSession(setup);
  for (const path of [folder, driverLock(setup.run)]) removeTree(path);
  return undefined;
}

/** Copilot has asked whether the folder is trusted, and that covers any command that its hooks run. */
function beginPlainSession(repo: Repo, name: string, folder: string, copilot: number): Setup {
  const found = openProject(repo, [name]);
  // Hooks write nothing in the person's files, not even a record.
  const project = { ...found, config: { ...found.config, records: ownRecordsFolder(repo) } };
  const team = openTeam(project, installedPattern(project, name), () => {});
  const run = runFolder(repo, newRunId());
  sessions.beginSession(team, run, true);
  passLock(makePrivateFolder(driverLock(run)), copilot);
  return writeSetup(folder, run, team);
}

/** Ends the session, and leaves nothing of one that did nothing. */
async function closeSession(setup: Setup, ui?: CheckUi): Promise<StoredRun | undefined> {
  // Only a call to another agent can change a file.
  const hasWorked =
    limits.listTranscripts(setup).length > 0 && existsSync(join(setup.run, sessions.SESSION_FILE));
  const run = hasWorked
    ? await sessions.withSession(setup, (session) => endSession(session, setup), ui)
    : undefined;
  if (!run) removeTree(setup.run);
  return run;
}

/** Makes a run of what the session has done so far. Undefined if it has done nothing. */
export async function endSession(session: Session, setup: Setup): Promise<StoredRun | undefined> {
  const { journal, store } = session;
  const account = readAccount(limits.listTranscripts(setup), startedAt(session.start.id));
  const closers = [setup.finalRole?.agent, SCRIBE.agent];
  const replies = account.replies.filter(({ agent }) => setup.roles[agent] && !closers.includes(agent));
  const baseline = session.start.workspace?.baseline;
  const isUntouched = (): boolean => !baseline || sessions.treeOfSession(session) === baseline;
  if (replies.length === 0 && !journal.state.start && isUntouched()) return undefined;

  sessions.journalSession(session, account.requests[0]);
  const { start } = session;
  journal.record(...turnEvents(start, account).filter((event) => !journal.state.turns.has(event.key)));
  const found = await sessions.findingsOfWork(session).catch(errorMessage);
  const [failure, findings] = typeof found === "string" ? [found] : [undefined, found];
  const tree = baseline && sessions.treeOfSession(session);
  const files = baseline && tree ? changedFiles(store, baseline, tree) : [];
  const gathered = [...journal.state.checks.evidence.values()];
  // A team that changed nothing may have reviewed the person's change.
  const current = findings?.evidence.tree === tree ? findings?.evidence : undefined;
  const evidence = files.length > 0 ? current : gathered.at(-1);
  // The team wrote in the person's files at once.
  if (baseline && tree) {
    const inPlace = { from: baseline, paths: changedPaths(store, baseline, tree) };
    journal.record({ type: "applied", tree, inPlace });
  }

  const vetoes = evidence && files.length > 0 ? evidenceVetoes(session, evidence, true) : [];
  const verdict = journal.state.lastTurn(({ answer }) => answer?.passes !== undefined);
  const isUnchecked = !evidence || (!session.isTrusted && start.verify.length > 0);
  const advice = failure ?? "To check it: agent-patterns check";
  const [reason] = compact([
    vetoes.length > 0 && `The work is in your files, and does not pass. ${vetoText(vetoes)}`,
    files.length > 0 && isUnchecked && `The work is in your files, and was not checked. ${advice}`,
    verdict?.answer?.passes === false && `The last verdict of ${verdict.role} was ${verdict.answer.choice}.`,
    limits.stepProgress(setup, replies) !== "ended" && "The lead stopped before the team's last step.",
  ]);
  const status = reason ? "unresolved" : "passed";
  await describeDrafts(session, reason);
  recordStop(session, { status, reason, answer: account.leadSaid, evidence, files, tree });
  return { ...session, status };
}

type TurnEvent = Extract<NewEvent, { type: "asked" | "answered" | "spent" }>;

/** The replies of the team's roles, as the turns of a run. All tokens go to the last, since Copilot gives only a total. */
function turnEvents(start: RunStart, { replies, usages }: Account): TurnEvent[] {
  const { patterns, allRoles: roles } = frozenPattern(start);
  const steps = patterns.flatMap(({ askSteps }) => askSteps);
  const events = replies.flatMap(({ agent, text }, index): TurnEvent[] => {
    const role = roles.find((each) => each.agent === agent);
    if (!role) return [];
    const step = steps.find((each) => each.roles.includes(role));
    const round = replies.slice(0, index + 1).filter((reply) => reply.agent === agent).length;
    const key = `${agent}#${round}`;
    const parsed = step && parseReply(text, step, role);
    const answer =
      step && parsed && "answer" in parsed ? withVetoes(parsed.answer, step, role, []) : { text, vetoes: [] };
    const isVerdict = step?.judges || step?.choices.has("pass");
    const passes = isVerdict && "passes" in answer ? answer.passes : undefined;
    const place = { key, entry: key, role: role.name, agent, step: step?.name ?? "finally", round };
    return [
      { ...place, type: "asked" },
      { ...answer, type: "answered", key, passes },
    ];
  });
  const key = events.at(-1)?.key;
  return key && usages.length > 0 ? [...events, { type: "spent", key, usage: sumUsage(usages) }] : events;
}

const MARK = "<!-- agent-patterns verdict -->";

/** Gives each draft that a role has queued the session's verdict, and the evidence for that very commit. */
async function describeDrafts(session: Session, reason: string | undefined): Promise<void> {
  const { journal, start, store } = session;
  const { root } = store.repo;
  const queue = openQueue(store.repo);
  // Under a plain `copilot`, gh does not know its session.
  const isOurs = ({ launch, imported, at }: Draft): boolean =>
    launch ? launch === start.id : !imported && Date.parse(at) >= startedAt(start.id);
  for (const { id, state, draft } of queue.drafts) {
    if (state !== "pending" || !isOurs(draft) || staleness(root, draft)) continue;
    const tree = resolveTree(store, draft.commit);
    const target = new Branches(root).baseCommit(draft.branch, draft.base);
    const base = resolveTree(store, target && findMergeBase(root, target, draft.commit));
    const evidence =
      session.state.checks.evidenceFor(tree) ??
      (await sessions.weighSession(session, base, tree).catch(() => undefined))?.evidence;
    const vetoes = evidence ? vetoText(evidenceVetoes(session, evidence, true)) : "";
    const passed = !reason && evidence !== undefined && vetoes === "";
    const facts = redactDeep(journal.redact, { reason: reason ?? vetoes, evidence });
    const shown = facts.evidence ? { ...evidenceView(facts.evidence), tree: false } : false;
    const view = { passed, reason: inline(facts.reason), evidence: shown };
    const verdict = fill(`${start.language}/session-draft.md`, view).trim();
    const body = joinParts([withoutClosing(draft).split(MARK)[0]?.trim(), MARK, verdict], "\n\n");
    queue.log.append({
      ...{ type: "amended", id, at: now(), passed: passed ? draft.commit : undefined },
      body: fittedBody(body, draft.closes, draft.staysOpen),
      concerns: facts.evidence?.concerns ?? [],
      needsPerson: joinParts([FROM_SESSION, facts.reason], " "),
    });
  }
}
