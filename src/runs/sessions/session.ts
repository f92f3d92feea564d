// A session is the work of a team in Copilot's own interface. It is a run that works in the person's own files.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { Checker, sourceFor } from "../../checks/checker.ts";
import { concern } from "../../checks/findings.ts";
import { evidenceView, listFailures } from "../../checks/report.ts";
import { resolveChecks } from "../../checks/resolve.ts";
import type { Evidence } from "../../checks/results.ts";
import type { SessionQuestion, Setup } from "../../copilot/limits/hooks.ts";
import { listTranscripts, stepProgress } from "../../copilot/limits/hooks.ts";
import { type Account, readAccount } from "../../copilot/limits/transcript.ts";
import { assessTrees, evidenceVetoes } from "../../engine/evidence.ts";
import { type RunStart, type Settings, startSchema } from "../../engine/journal/events.ts";
import { isRecord, Journal, type NewEvent, startedAt } from "../../engine/journal/journal.ts";
import { sumUsage } from "../../engine/journal/state.ts";
import { diffView } from "../../engine/prompts/diff.ts";
import { asLabel } from "../../engine/prompts/notes.ts";
import { formatOldFailures } from "../../engine/prompts/prompt.ts";
import { type CheckUi, DEFAULT_SETTINGS, type StoredRun } from "../../engine/run.ts";
import { firstLineTitle } from "../../engine/title.ts";
import { parseReply, vetoText, withVetoes } from "../../engine/turns/reply.ts";
import { Branches, findMergeBase } from "../../git/branches.ts";
import { openRepo } from "../../git/git.ts";
import { changedFiles, filePatches } from "../../git/patches.ts";
import { changedPaths, resolveTree } from "../../git/trees.ts";
import { guardCommands } from "../../guard/guard.ts";
import { openSandbox } from "../../guard/sandbox.ts";
import { withCleanup } from "../../platform/async.ts";
import { compact } from "../../platform/collections.ts";
import { errorMessage, misuse, UserError } from "../../platform/errors.ts";
import { failingPart } from "../../platform/excerpt.ts";
import { readText, removeTree, writeText } from "../../platform/files.ts";
import { waitForLock } from "../../platform/lock.ts";
import { inline } from "../../platform/markdown.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { fill } from "../../platform/templates.ts";
import { asText, formatDuration, joinParts, oneLine, shorten, slug } from "../../platform/text.ts";
import { fittedBody, withoutClosing } from "../../review/drafts/body.ts";
import { staleness } from "../../review/drafts/changes.ts";
import { FROM_SESSION } from "../../review/drafts/waits.ts";
import { type Draft, now } from "../../review/events.ts";
import { openQueue } from "../../review/queue.ts";
import { frozenPattern } from "../../teams/patterns/compile.ts";
import { SCRIBE } from "../../teams/patterns/pattern.ts";
import { knownSecrets } from "../../workspace/secrets.ts";
import { snapshotWorkTree } from "../../workspace/snapshot.ts";
import { openStore, type Store } from "../../workspace/store.ts";
import { findRange } from "../check.ts";
import { recordStop } from "../finish.ts";
import { planRun, prepareStart } from "../plan.ts";
import { storedRun } from "../store.ts";
import type { Team } from "../team.ts";

// `isTrusted` says that the person has trusted the commands that run the checks.
const sessionFile = z.object({ start: startSchema, isTrusted: z.boolean(), sandbox: z.boolean().optional() });

/** It becomes a run, with a journal on disk, only once the team has done something. With no `ui`, it starts no check. */
type Session = StoredRun & { isTrusted: boolean; store: Store; settings: Settings; ui?: CheckUi };

const SESSION_FILE = "session.json";

/** Takes the snapshot that the team's work is compared with. */
export function beginSession(team: Team, folder: string, isTrusted: boolean, sandbox?: boolean): void {
  const { repo } = team.project;
  // A team that only reviews is given the checks too.
  const plan = planRun({ team, text: "", checks: resolveChecks(repo, {}).config });
  const [start] = prepareStart(plan, new Journal(folder), repo.root);
  const frozen = { start: { ...start, isSession: true, needsPerson: FROM_SESSION }, isTrusted, sandbox };
  writeText(join(folder, SESSION_FILE), JSON.stringify(frozen));
}

/** Gives `work` the session to itself, since hooks of parallel calls run at the same time. */
function withSession<T>({ run }: Setup, work: (it: Session) => Promise<T>, ui?: CheckUi): Promise<T> {
  return withCleanup(async (defer) => {
    const text = readText(join(run, SESSION_FILE));
    if (!text) throw new UserError("no-session", "The files were not recorded when the session began.");
    defer(await waitForLock(join(run, "hook"), ui?.signal));
    const { start, isTrusted, sandbox } = sessionFile.parse(JSON.parse(text));
    const [repo, journal] = [openRepo(start.origin), new Journal(run)];
    // Before anything is recorded or shown: the request itself may hold one.
    journal.addSecrets(knownSecrets(start.origin));
    const stored = storedRun(repo, journal, journal.state.start ?? start);
    const settings = { ...DEFAULT_SETTINGS, sandbox };
    return work({ ...stored, isTrusted, ui, store: openStore(repo, run), settings });
  });
}

/** Makes the session a run, or takes up one that has stopped. `request` is the first thing that the person asked. */
function journalSession(session: Session, request = ""): void {
  const { journal } = session;
  if (!journal.state.start) {
    const { id, pattern, record } = session.start;
    const name = `${id}-${slug(journal.redact(firstLineTitle(request))) || pattern}.md`;
    session.start = { ...session.start, request, record: posix.join(posix.dirname(record), name) };
    journal.record({ type: "started", ...session.start });
  }
  if (!journal.state.settings || journal.state.stop) journal.record({ type: "driven", ...DEFAULT_SETTINGS });
}

/** The person's files as they are. */
function treeOfSession({ start, store, journal }: Session): string {
  const skips = (path: string): boolean => isRecord(path, start) || journal.state.files.byproducts.has(path);
  return snapshotWorkTree(store, skips).tree;
}

/** `key` is that under which the journal has the results of its checks. */
type Weighed = { evidence: Evidence; key: string };

/** The evidence for a change in the session. It is gathered once for each pair of trees, and never without a `ui`. */
function weighSession(session: Session, base: string, tree: string): Promise<Weighed | undefined> {
  const { journal, state, store, isTrusted, settings, ui } = session;
  const key = `${base.slice(0, 10)}..${tree.slice(0, 10)}`;
  return withCleanup(async (defer) => {
    const known = state.checks.evidence.get(key);
    if (known || !ui) return known && { evidence: known, key };
    const start = { ...session.start, verify: isTrusted ? session.start.verify : [] };
    const guard = guardCommands(start.origin, process.env, defer);
    const occupant = { repo: store.repo, ...start, needsPerson: undefined };
    const sandbox = openSandbox(guard, occupant, settings.sandbox);
    const origin = { head: start.head, ownTree: start.workspace?.baseline };
    const options = { ...origin, guard, sandbox, timeoutMs: settings.turnTimeoutMs };
    const checker = new Checker(sourceFor(store, start, process.env), start, options);
    defer(checker.checkouts.discard);
    journal.addSecrets(checker.secrets);
    const assessor = { ...session, start, checker, ui, signal: ui.signal };
    const evidence = await assessTrees(assessor, key, base, tree);
    if (start.verify.length === 0) evidence.concerns.push(concern(start.language, "noChecks"));
    journal.record({ type: "weighed", key, ...evidence });
    return { evidence, key };
  });
}

/** The evidence for the team's change so far. Undefined if no file has changed. */
async function findingsOfWork(session: Session): Promise<Weighed | undefined> {
  const base = session.start.workspace?.baseline;
  const tree = base && treeOfSession(session);
  if (!base || !tree || tree === base) return undefined;
  const findings = await weighSession(session, base, tree);
  // The checks have just shown which new files are only their output.
  const { byproducts } = session.state.files;
  const holdsOutput = changedPaths(session.store, base, tree).some((path) => byproducts.has(path));
  return holdsOutput && treeOfSession(session) !== tree ? findingsOfWork(session) : findings;
}

type Show = (text: string) => void;
type Answer = Promise<string | undefined>;

const LIMITS = { failures: 10, output: 3000 };

/** What a hook tells a judge, or a lead that is about to stop. */
export function answerSession(setup: Setup, question: SessionQuestion, show?: Show): Answer {
  const started = Date.now();
  let redact = (text: string): string => text;
  const onActivity = (key: string, command: string): void => {
    const step = key.includes("..") ? "the change" : key;
    const doing = shorten(oneLine(redact(command)), 100);
    show?.(`Checks, ${formatDuration(Date.now() - started)}: ${step}: ${doing}`);
  };
  const ui = { signal: AbortSignal.timeout(setup.patienceMs), onActivity };
  const answer = (session: Session): Answer => {
    redact = session.journal.redact;
    journalSession(session, readAccount(listTranscripts(setup), startedAt(session.start.id)).requests[0]);
    if ("shown" in question) return factsFor(session, question.shown, question.prompt);
    return reasonToGoOn(session, question);
  };
  return withSession(setup, answer, ui);
}

/** The diff and the evidence, for the prompt of a role that judges the team's work or reviews the person's. */
async function factsFor(session: Session, shown: "work" | "review", prompt: string): Promise<string> {
  const { start, store, journal, isTrusted } = session;
  const change = shown === "work" ? sessionWork(session) : await changeToReview(session, prompt);
  const say = (view: object): string => journal.redact(fill(`${start.language}/facts.md`, view).trim());
  if (change.base === change.tree) return say({ unchanged: true });

  const untrusted = start.verify.length > 0 && (!isTrusted || change.isForeign);
  const ofReview =
    shown === "review" && !untrusted ? weighSession(session, change.base, change.tree) : undefined;
  const gathering = shown === "work" ? findingsOfWork(session) : ofReview;
  // The diff is worth having without the evidence.
  const found = await gathering?.catch((error: unknown) => ({ error: asText(oneLine(errorMessage(error))) }));
  const findings = found && "evidence" in found ? found : undefined;
  const files = filePatches(store, change.base, findings?.evidence.tree ?? change.tree);
  const { text, isWhole } = diffView(files);
  const whole = join(journal.folder, "change.patch");
  if (!isWhole) writeText(whole, files.map(({ patch }) => patch).join(""));
  return say({
    diff: { text: asText(text), whole: !isWhole && whole },
    none: untrusted ? { untrusted } : !findings && found,
    ...(findings && {
      ...listComplaints(session, findings),
      evidence: evidenceView({ ...findings.evidence, tree: undefined }, (words) => asText(oneLine(words))),
      wasRed: asText(formatOldFailures(session, findings.evidence)),
    }),
  });
}

/** Why the lead may not stop yet, if there is a reason. A test that was failing before is none. */
async function reasonToGoOn(session: Session, rounds: object): Answer {
  const findings = await findingsOfWork(session);
  if (!findings) return undefined;
  const blockers = findings.evidence.blockers.filter(({ code }) => code !== "old-failures");
  const view = listComplaints(session, { ...findings, evidence: { ...findings.evidence, blockers } });
  const reason = fill(`${session.start.language}/sent-back.md`, { ...view, ...rounds });
  return view.vetoes ? session.journal.redact(reason.trim()) : undefined;
}

type Complaints = { vetoes: string; failures: object[] };

function listComplaints(session: Session, { evidence, key }: Weighed): Complaints {
  const failures = listFailures(session.journal.state.checks.byKey.get(key) ?? [], evidence);
  return {
    vetoes: asText(vetoText(evidenceVetoes(session, evidence, true))),
    failures: failures.slice(0, LIMITS.failures).map(({ name, output }) => ({
      name: asLabel(name),
      output: asText(failingPart(output, LIMITS.output)),
    })),
  };
}

interface Ends {
  base: string;
  tree: string;
  /** It holds somebody else's code, which nobody has agreed to run. */
  isForeign?: boolean;
}

function sessionWork(session: Session): Ends {
  const base = session.start.workspace?.baseline;
  if (!base) throw misuse("This session began with a team that does not edit.", "");
  return { base, tree: treeOfSession(session) };
}

/** The person's uncommitted work, unless the lead names a base or a pull request. */
async function changeToReview(session: Session, prompt: string): Promise<Ends> {
  const { store } = session;
  // Only the first line is the lead's order. The rest may quote code.
  const onPr = /^\W*Pull request:\W*(\d+)/.exec(prompt)?.[1];
  const base = /^\W*Base:[ `*]*([^\s`*]*[^\s`*.,])/.exec(prompt)?.[1] ?? "HEAD";
  const range = await findRange(store.repo, onPr ? { onPr } : { base });
  const tree = range.isWorkTree ? treeOfSession(session) : resolveTree(store, range.tip);
  return { base: resolveTree(store, range.base), tree, isForeign: range.foreign !== undefined };
}

/** Ends the session, and leaves nothing of one that did nothing. */
export async function closeSession(setup: Setup, ui?: CheckUi): Promise<StoredRun | undefined> {
  // Only a call to another agent can change a file.
  const hasWorked = listTranscripts(setup).length > 0 && existsSync(join(setup.run, SESSION_FILE));
  const run = hasWorked ? await withSession(setup, (session) => endSession(session, setup), ui) : undefined;
  if (!run) removeTree(setup.run);
  return run;
}

/** Makes a run of what the session has done so far. Undefined if it has done nothing. */
async function endSession(session: Session, setup: Setup): Promise<StoredRun | undefined> {
  const { journal, store } = session;
  const account = readAccount(listTranscripts(setup), startedAt(session.start.id));
  const closers = [setup.finalRole?.agent, SCRIBE.agent];
  const replies = account.replies.filter(({ agent }) => setup.roles[agent] && !closers.includes(agent));
  const baseline = session.start.workspace?.baseline;
  const isUntouched = (): boolean => !baseline || treeOfSession(session) === baseline;
  if (replies.length === 0 && !journal.state.start && isUntouched()) return undefined;

  journalSession(session, account.requests[0]);
  const { start } = session;
  journal.record(...turnEvents(start, account).filter((event) => !journal.state.turns.has(event.key)));
  const found = await findingsOfWork(session).catch(errorMessage);
  const [failure, findings] = typeof found === "string" ? [found] : [undefined, found];
  const tree = baseline && treeOfSession(session);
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
    stepProgress(setup, replies) !== "ended" && "The lead stopped before the team's last step.",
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
      (await weighSession(session, base, tree).catch(() => undefined))?.evidence;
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
