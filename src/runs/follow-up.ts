import { basename, join, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { allSucceed } from "../checks/results.ts";
import type { Answer, Material, RunStart, Settings } from "../engine/journal/events.ts";
import type { Journal, NewEvent } from "../engine/journal/journal.ts";
import { BASELINE } from "../engine/journal/state.ts";
import { DEFAULT_SETTINGS, type StoredRun } from "../engine/run.ts";
import { runTitle } from "../engine/title.ts";
import { branchFor } from "../git/branch-names.ts";
import { requirePerson } from "../guard/variables.ts";
import { compact } from "../platform/collections.ts";
import { misuse } from "../platform/errors.ts";
import { joinParts, slug } from "../platform/text.ts";
import { UNSURE } from "../teams/patterns/pattern.ts";
import { linkObjects } from "../workspace/store.ts";
import { pinnedObjects } from "../workspace/workspace.ts";
import { followUpPoint, type StartingPoint } from "./carry.ts";
import { holdDrafts, wasCorrected } from "./drafts.ts";
import { drive } from "./drive.ts";
import { recordStop } from "./finish.ts";
import { lastObjections } from "./report/summary.ts";
import type { Runtime } from "./runtime.ts";
import { type NewRun, resumeRun, withNewRun } from "./start.ts";
import * as runs from "./store.ts";
import { commandsOfSession, requireTrust } from "./trust.ts";

type Said = { text: string; settings: Partial<Settings> };

/**
 * Gives a run the person's words, whatever its state. One that is running or queued hears them at its next turn,
 * and nothing is returned. A stopped one goes on, and a finished one gets a follow-up.
 */
export async function sayTo(named: StoredRun, said: Said, runtime: Runtime): Promise<StoredRun | undefined> {
  const { text, settings } = said;
  requirePerson();
  runs.refuseDiscarded(named);
  const [run = named] = runs.findFollowUps(named);
  const { repo, journal, state, start } = run;
  if (runs.isInProgress(run.status)) {
    if (start.isSession) throw misuse("That session is still open in Copilot.", "Say it there.");
    journal.transact(() => (state.stop ? [] : [{ type: "said", text }]));
    holdDrafts(run);
    // It may have stopped just now.
    return state.stop && sayTo(runs.findRun(repo, start.id), said, runtime);
  }
  if (runs.hasEnded(run)) journal.record({ type: "rejected", past: true });
  holdDrafts(run);
  // Copilot asked about the repo's hooks during a session, and would not now.
  if (start.isSession) await requireTrust(repo, commandsOfSession(run), runtime);
  else if (!runs.hasEnded(run)) return resumeRun(run, { settings, message: text }, runtime);
  return withFollowUp(run, text, runtime, (next) => driveFollowUp(run, { ...next, text, settings }, runtime));
}

/** A new run that continues a finished one, with the same work, branch and draft, and with fresh limits. */
export interface FollowUp {
  journal: Journal;
  point?: StartingPoint;
  /** How it differs from the run that it continues. */
  start: Partial<RunStart>;
  settings?: Partial<Settings>;
  /** What the team is told to do. */
  text?: string;
  /** The work is now on another base, so the earlier run's files are nothing to compare it with. */
  isRebased?: boolean;
}

type Next<Value> = (next: FollowUp) => Promise<Value>;

/** Finds where the work stands. The finished run is claimed meanwhile, so that two follow-ups never share its files. */
export function withFollowUp<T>(run: StoredRun, words: string, runtime: Runtime, work: Next<T>): Promise<T> {
  const topic = slug(run.journal.redact(words)) || run.start.pattern;
  const begin: NewRun<T> = (journal, root) => {
    const id = basename(journal.folder);
    const start = { id, record: posix.join(posix.dirname(run.start.record), `${id}-${topic}.md`) };
    return work({ journal, start, point: followUpPoint(run, root, branchFor(id, topic)) });
  };
  return runs.withClaim(run, () => withNewRun(run.repo, runtime, begin));
}

export function driveFollowUp(parent: StoredRun, next: FollowUp, runtime: Runtime): Promise<StoredRun> {
  const { state } = parent;
  const { stop, files, checks } = state;
  const { journal, point, text } = next;
  // A role's request for a draft stands, as `--pr` does.
  const pr = Boolean(state.settings?.pr || (files.requestedDraft && stop?.work));
  const settings = { ...DEFAULT_SETTINGS, ...state.settings, pr, title: undefined, ...next.settings };
  const start = followUpStart(parent, next);
  linkObjects(runs.runStore(parent).objects, join(journal.folder, "objects"));
  if (parent.start.workspace && point)
    linkObjects(pinnedObjects(parent.start.workspace.root), pinnedObjects(point.workspace.root));
  const tree = point?.workspace.baseline;
  const known = checks.byTree.get(tree ?? "")?.at(-1);
  // What failed then may pass now, and must not excuse the change.
  const isReusable = known && allSucceed(known) && isDeepStrictEqual(start.verify, parent.start.verify);
  const messages = compact([...state.messages, text && { text }]);
  const events = compact<NewEvent>([
    ...messages.map((message): NewEvent => ({ ...message, type: "said", secrets: [...state.secrets] })),
    // A rebase does not answer a correction.
    next.isRebased && wasCorrected(parent) && { type: "rejected" },
    { type: "set-up", commands: [], wrote: [...files.byproducts].filter((path) => files.isByproduct(path)) },
    isReusable && { type: "verified", key: BASELINE, tree, checks: known },
  ]);
  // Its conflict is now the follow-up's to resolve.
  if (stop?.question?.kind === "conflict")
    recordStop(parent, { ...stop, status: "unresolved", hint: undefined, question: undefined });
  return drive({ ...runs.storedRun(parent.repo, journal, start), settings, events, point }, runtime);
}

function followUpStart(parent: StoredRun, { point, isRebased, start: own }: FollowUp): RunStart {
  const { start, journal, state, status } = parent;
  const { stop, files } = state;
  const { workspace, tree, work } = point ?? {};
  const isDiscarded = Boolean(files.undone || (stop?.files.length && tree === start.workspace?.baseline));
  // A judge has passed the change, although it then met a conflict, or a try at moving it to another base failed.
  const hasOnlyMoved = start.onlyChecks || (files.wasMovedBack && stop?.tree === start.parent?.tree);
  const wasJudged = stop?.question?.kind === "conflict" || (hasOnlyMoved && start.parent?.passed);
  const passed = status === "passed" || Boolean(isRebased && wasJudged);
  const answers = standingAnswers(parent);
  // The objections to a run before this one have been answered.
  const earlier = (start.material ?? []).filter(({ kind }) => kind !== "findings");
  return {
    ...start,
    ...{ workspace, plan: false, onlyChecks: undefined, isSession: undefined, attempts: undefined },
    // The person may have committed the change under review since.
    reviewBase: start.reviewBase ?? (workspace ? undefined : start.head),
    subject: work ? runTitle(journal) : start.subject,
    parent: { id: start.id, passed, tree: isRebased ? undefined : tree, work, isDiscarded, answers },
    ...own,
    material: [...earlier, ...accountOfRun(parent), ...(own.material ?? [])],
  };
}

/** What a follow-up's roles are told of the run before. */
function accountOfRun({ start: { id }, state, status }: StoredRun): Material[] {
  const { reason = "", answer, files = [] } = state.stop ?? {};
  const tasks = state.lastTurn(({ answer }) => answer?.tasks)?.answer?.tasks;
  const done = [`${status}. ${reason}`.trim(), answer, files.map(({ path }) => path).join("\n")];
  const { role, text = "", veto, isVerdict } = (status === "unresolved" && lastObjections(state)) || {};
  const kind = isVerdict ? "findings" : undefined;
  return compact([
    tasks && { from: `run ${id}: its tasks`, text: JSON.stringify(tasks) },
    { from: `run ${id}: what was done`, text: joinParts(done, "\n\n") },
    role && { from: `run ${id}: the last objections, by ${role}`, text, veto, kind },
  ]);
}

/** The routing and the design that led to an author's work. A list of tasks does not stand, since those have been done. */
function standingAnswers({ start, state }: StoredRun): Record<string, Answer> {
  const turns = [...state.turns.values()];
  const firstWork = turns.findIndex(({ acts, answer }) => acts || answer?.tasks);
  const entries = turns.slice(0, Math.max(0, firstWork)).flatMap(({ key, answer, told }) => {
    // A revised design takes the place of the first, and a person's choice that of an unsure router.
    const place = key.replace(/\/(again|revised)#\d+/g, "");
    return answer ? [[place, answer.choice === UNSURE ? { ...answer, choice: told } : answer]] : [];
  });
  return { ...start.parent?.answers, ...Object.fromEntries(entries) };
}
