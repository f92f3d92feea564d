// An attempt is a run of its own inside the run's folder, with its own journal, copy and host.

import { noEvidence } from "../checks/results.ts";
import { runEngine } from "../engine/engine.ts";
import type { Answer, AttemptResult, RunStart } from "../engine/journal/events.ts";
import { Journal, type NewEvent } from "../engine/journal/journal.ts";
import { diffView } from "../engine/prompts/diff.ts";
import { type Run, type RunUi, withinRunTime } from "../engine/run.ts";
import { answerTurn } from "../engine/turns/turn.ts";
import { plainStep, Walk } from "../engine/walk/state.ts";
import { branchFor } from "../git/branch-names.ts";
import { filePatches } from "../git/patches.ts";
import { allFinished, withCleanup } from "../platform/async.ts";
import { uniqueBy } from "../platform/collections.ts";
import { fill, type Language } from "../platform/templates.ts";
import { hash } from "../platform/text.ts";
import { withFrontmatter } from "../teams/agents/agent-file.ts";
import { type Role, SCRIBE } from "../teams/patterns/pattern.ts";
import { copiesFolder, copyPath, removeCopy } from "../workspace/workspace.ts";
import { fromCommit } from "./carry.ts";
import { type Ending, errorToEnding, finish } from "./finish.ts";
import { type OpenRun, openRun, withHost } from "./open.ts";
import type { Runtime } from "./runtime.ts";
import { attemptJournals, isFinished, storedRun } from "./store.ts";

/** Runs the attempts side by side, and makes the best one the run's own work. Gives the stop if that comes first. */
export async function chooseAttempt(run: OpenRun, runtime: Runtime): Promise<Ending | undefined> {
  const { journal } = run;
  const all = attemptJournals(journal);
  const driving = all.map((each) => driveAttempt(run, each, all, runtime));
  const failure = await allFinished(driving).then(() => undefined, errorToEnding);
  journal.record({ type: "attempted", results: all.map((attempt) => attemptResult(attempt, false)) });
  const ending = failure ?? sharedStop(all);
  if (ending) return ending;

  let [winner, ...others] = bestAttempts(all);
  if (winner && others.length > 0 && winner.state.stop?.status === "passed") {
    const rivals = [winner, ...others];
    const compared = await withHost(run, runtime.host, async (hosted) => {
      winner = await compareAttempts(hosted, rivals);
      return { status: "passed" };
    });
    if (compared.status !== "passed") return compared;
  }
  if (winner) adopt(run, winner, all);
  return undefined;
}

/** An attempt that failed or waits holds the run up only if no other has passed. A budget or a signal stops them all. */
function sharedStop(all: Journal[]): Ending | undefined {
  const stops = all.flatMap(({ state }) => state.stop ?? []);
  const hasPass = stops.some(({ status }) => status === "passed");
  const order = ["interrupted", "budget", ...(hasPass ? [] : ["waiting", "failed"])];
  const stop = order.map((status) => stops.find((each) => each.status === status)).find(Boolean);
  return stop && { ...stop, answer: undefined, evidence: undefined };
}

/** The attempts that code cannot tell apart, less those with the same files as another. */
function bestAttempts(all: Journal[]): Journal[] {
  const rank = ({ state: { stop } }: Journal): number => {
    const { checks = [], concerns = [], proven } = stop?.evidence ?? {};
    // In order of weight. A proof is worth little beside a concern, such as a test that was weakened.
    const merits = [
      stop?.status === "passed",
      checks.length > 0 && checks.every(({ after }) => after === 0),
      Boolean(stop?.files.length),
      concerns.length === 0,
      proven === true,
    ];
    return merits.reduce((sum, merit) => 2 * sum + Number(merit), 0);
  };
  const finished = all.filter(({ state }) => isFinished(state.stop?.status));
  const top = Math.max(...finished.map(rank));
  const best = finished.filter((attempt) => rank(attempt) === top);
  return uniqueBy(best, ({ state }) => state.stop?.tree);
}

/** The winner's turns and copy become the run's. The others' trees stay in the store. */
function adopt({ repo, journal, state }: OpenRun, winner: Journal, all: Journal[]): void {
  const events: NewEvent[] = [];
  new Journal(winner.folder, (event) => {
    const isKnown = event.type === "said" && state.messages.some(({ text }) => text === event.text);
    if (!isKnown && !["started", "driven", "stopped", "moved"].includes(event.type))
      events.push({ ...event, past: true, stamp: event.at });
  });
  const results = all.map((attempt) => attemptResult(attempt, attempt === winner));
  journal.record(...events, { type: "attempted", results, adopted: winner.state.start?.workspace });
  for (const { state } of all.filter((attempt) => attempt !== winner))
    if (state.start?.workspace) removeCopy(repo, state.start.workspace.root);
}

function attemptResult({ state: { stop, usage, turns } }: Journal, taken: boolean): AttemptResult {
  const { proven, concerns } = stop?.evidence ?? noEvidence();
  const { status = "failed", tree } = stop ?? {};
  return { status, taken, usage, turns: turns.size, tree, proven, concerns };
}

/** Drives one attempt to its next stop. */
async function driveAttempt(parent: OpenRun, own: Journal, all: Journal[], runtime: Runtime): Promise<void> {
  if (isFinished(own.state.stop?.status)) return;
  const number = all.indexOf(own) + 1;
  const { start: begun } = own.state;
  const start = begun ? { ...begun, origin: parent.start.origin } : attemptStart(parent, number, runtime);
  const ui: RunUi = { ...runtime.ui, onActivity: (key, title) => runtime.ui.onActivity(key, title, number) };
  const siblings = [parent.journal, ...all].filter((other) => other !== own).map(({ state }) => state);
  const group = { folder: parent.journal.folder, siblings };
  own.leader = parent.journal;
  await withCleanup(async (defer) => {
    const opening = { ...storedRun(parent.repo, own, start), settings: parent.settings, group };
    const run = openRun(opening, { ...runtime, ui }, defer);
    finish(run, await withHost(run, runtime.host, runEngine));
  });
}

function attemptStart({ start: whole, store }: OpenRun, attempt: number, runtime: Runtime): RunStart {
  const { attempts: { commit = "HEAD", topic = "" } = {}, ...start } = whole;
  const id = `${start.id}-${attempt}`;
  const root = copyPath(runtime.copies ?? copiesFolder(store.repo), store.repo, id);
  const { workspace } = fromCommit(store, { root, head: commit, branch: branchFor(id, topic) });
  // The Scribe speaks once, about the attempt that wins.
  const specs = start.specs.map((it) => (it.finally === SCRIBE.name ? { ...it, finally: undefined } : it));
  return { ...start, id, attempt, specs, workspace };
}

export const COMPARER: Role = { ...SCRIBE, name: "comparer", agent: "team-comparer" };

const KEY = "compare#1";

export function comparerFile(language: Language): string {
  const { agent, tools } = COMPARER;
  const data = { name: agent, description: "Picks the best of several attempts.", tools };
  return withFrontmatter({ data, body: fill(`${language}/comparer.md`, { agent }) });
}

/** Has a fresh judge pick one. It sees only their changes, in an order that says nothing of the attempts. */
async function compareAttempts(given: Run, rivals: Journal[]): Promise<Journal | undefined> {
  // Sort by hash, not at random, so that the order survives a resume.
  const lot = ({ state }: Journal): string => hash(`${given.start.id} ${state.stop?.tree}`);
  const sorted = rivals.toSorted((a, b) => (lot(a) < lot(b) ? -1 : 1));
  const labelled = new Map(sorted.map((rival, index) => [String.fromCharCode(65 + index), rival]));
  const notes = [...labelled].map(([label, { state }]) => {
    const { tree = "", evidence } = state.stop ?? {};
    const diff = diffView(filePatches(given.store, state.start?.workspace?.baseline ?? tree, tree)).text;
    const concerns = (evidence?.concerns ?? []).map(({ code, message }) => `${code}: ${message}`);
    return { from: `candidate ${label}`, text: [...concerns, diff].join("\n") };
  });
  const [role, step] = [COMPARER, plainStep("compare", COMPARER, [...labelled.keys()])];
  const place = { key: KEY, entry: KEY, role: role.name, agent: role.agent, step: step.name, round: 1 };
  const ask = (signal: AbortSignal): Promise<Answer> =>
    answerTurn(new Walk({ ...given, signal }), { place, role, step, notes });
  return labelled.get((await withinRunTime(given, ask)).choice ?? "");
}
