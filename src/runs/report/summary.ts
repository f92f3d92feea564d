import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { noEvidence } from "../../checks/results.ts";
import { pendingEffects } from "../../engine/effects.ts";
import type { Outage } from "../../engine/journal/events.ts";
import { journalPath, runFolder } from "../../engine/journal/journal.ts";
import { MERGED_CHECK, type RunState } from "../../engine/journal/state.ts";
import type { StoredRun } from "../../engine/run.ts";
import { issueOf, runTitle } from "../../engine/title.ts";
import { findVeto } from "../../engine/turns/reply.ts";
import type { Repo } from "../../git/git.ts";
import { version } from "../../package.ts";
import { pick, toArray, unique } from "../../platform/collections.ts";
import { orUndefined, type Warn } from "../../platform/errors.ts";
import { writeText } from "../../platform/files.ts";
import { envSecrets, redactDeep, redactor, secretsIn } from "../../platform/secrets.ts";
import { quote } from "../../platform/shell.ts";
import { formatDuration, hash, oneLine, parseJson, shorten } from "../../platform/text.ts";
import { behindBase } from "../../review/drafts/changes.ts";
import { reasonsToWait, type WaitReason } from "../../review/drafts/waits.ts";
import { openQueue } from "../../review/queue.ts";
import { isFinished, isInProgress, readableRuns, runIds } from "../store.ts";

/** The one view of a run: the JSON of `run`, `resume`, `say` and `runs show`. Keys may be added, but never taken away. */
export type Summary = ReturnType<typeof summarize>;

export function summarize(run: StoredRun) {
  const { journal, state, start, status } = run;
  const { stop, files, elapsedMs } = state;
  const { id, pattern, request, workspace } = start;
  const { reason, hint, answer, question, work, notices = [] } = stop ?? {};
  const { tree = stop?.tree, protected: _, untried, needs, ...evidence } = stop?.evidence ?? noEvidence();
  const turns = [...state.turns.values()].flatMap(({ key, role, answer }) =>
    answer ? { key, role, choice: answer.choice ?? null, scores: answer.scores, vetoed: answer.said } : [],
  );
  const attempts = state.attempts?.results.map(({ taken, usage, turns, ...attempt }) => ({
    ...attempt,
    chosen: taken && attempt.status === "passed",
  }));
  const late = isFinished(status) ? unheard(run) : [];
  const remarks = { notes: judgesNotes(state), notices: [...notices, ...late] };
  const words = { request, reason, answer, question, ...evidence, attempts, ...remarks };
  const branch = workspace?.branch && (files.committed?.branch ?? workspace.branch);
  return {
    ...{ id, parent: start.parent?.id, pattern, status, title: runTitle(journal) },
    issue: issueOf(start),
    ...redactDeep(journal.redact, words),
    ...{ hint, tree, turns, elapsedMs, work, files: stop?.files, usage: state.totalUsage },
    startedAt: new Date(state.start?.at ?? 0).toISOString(),
    /** From the repo's root. A run that was killed has none until it is resumed. */
    record: start.record,
    worktree: workspace && !start.isSession ? { path: workspace.root, branch } : undefined,
    /** Whether the person's files hold the run's work. */
    applied: workspace && files.delivered !== undefined && files.delivered === files.tree,
    sandboxed: state.sandboxed ?? false,
    inDoubt: pendingEffects(journal).map(({ name }) => name),
  };
}

const MAX_NOTES = 10;

/** Those of each role's latest verdict on each task. */
export function judgesNotes({ turns }: RunState): string[] {
  const all = [...turns.values()];
  const latest = new Map(all.map(({ agent, task, answer }) => [`${agent} ${task}`, answer?.notes]));
  return unique([...latest.values()].flatMap(toArray)).slice(0, MAX_NOTES);
}

interface Objections {
  role: string;
  text: string;
  /** Why code refused the pass that the text gives. */
  veto?: string;
  /** False for an author who only passed the work on. */
  isVerdict: boolean;
}

/** What the judge still wanted, which is what the person has to act on. */
export function lastObjections(state: RunState): Objections | undefined {
  const { role, answer, acts } =
    state.lastTurn((turn) => turn.answer?.choice !== undefined || turn.answer?.said) ?? {};
  if (!role || !answer || !(answer.text || answer.said)) return undefined;
  return { role, text: answer.text, veto: findVeto(answer), isVerdict: answer.passes === false && !acts };
}

/** The person's words that came too late for any role that could act on them. */
export function unheard({ state: { turns, messages }, start }: StoredRun): string[] {
  const heard = [...turns.values()].map(({ step, heard = 0 }) => (step === "finally" ? 0 : heard));
  const late = start.onlyChecks ? [] : messages.slice(Math.max(0, ...heard));
  const advice = `To have it acted on: agent-patterns say ${start.id} "Do as I said"`;
  const quotes = late.map(({ text }) => shorten(oneLine(text), 200));
  return quotes.map((text) => `This came after the team's last turn: "${text}". ${advice}`);
}

/** The one command that comes next, if any does. */
export function nextCommand({ journal, start }: StoredRun, summary: Summary): string | undefined {
  const { id, status, question, inDoubt, files = [] } = summary;
  const resume = `agent-patterns resume ${id}${journal.state.jobs === undefined ? "" : " --background"}`;
  if (status === "discarded") return undefined;
  if (isInProgress(status)) return `agent-patterns runs watch ${id}`;
  // Without a larger budget, the run would stop again at once.
  if (status === "budget") return `${resume} ${journal.state.stop?.subject ?? "--max-turns"} <more>`;
  if (status === "waiting" && inDoubt[0]) return `${resume} --happened ${quote(inDoubt[0])}`;
  if (journal.state.stop?.subject === MERGED_CHECK) return `agent-patterns say ${id} "Merge my edits"`;
  if (question?.kind === "conflict") return `agent-patterns runs apply ${id}`;
  if (question) return `${resume} ${question.kind === "plan" ? "--approve" : '--answer "…"'}`;
  if (!isFinished(status) && !start.isSession) return resume;
  if (status === "unresolved") return `agent-patterns say ${id} "…"`;
  return `agent-patterns runs ${files.length > 0 ? "diff" : "show"} ${id}`;
}

const CAUSES: Record<Outage, string> = {
  "rate-limit": "The provider's rate limit was reached.",
  server: "The provider failed.",
  network: "The provider cannot be reached.",
};

/** Why a run stands still at `now`. */
export function delayText({ fault, until }: { fault: Outage; until?: number }, now: number): string {
  const wait =
    until !== undefined && until > now ? ` ${formatDuration(Math.ceil((until - now) / 1000) * 1000)}` : "";
  return `${CAUSES[fault]} Waiting${wait} to try again.`;
}

type Entry = ReturnType<typeof runEntry>;

/** A run in the JSON of `runs`. */
export interface ListedRun extends Omit<Entry, "lastAt" | "isUndone"> {
  draft?: { id: string; state: string; url?: string; waits: WaitReason[]; behind?: string };
  /** Where it stands in the report. `earlier` is all that needs no more attention. */
  group: "waiting" | "passed" | "working" | "earlier";
}

/** Newest first. `from` leaves out the runs that have been still since before then. */
export function listRuns(repo: Repo, warn: Warn, from = 0): ListedRun[] {
  const entries = listEntries(repo, warn).sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  const drafts = new Map(openQueue(repo).drafts.map((item) => [item.draft.launch, item]));
  const standing = entries.filter(({ status, isUndone }) => status !== "discarded" && !isUndone);
  const continued = new Set(standing.map(({ parent }) => parent));
  return entries.flatMap(({ lastAt, isUndone, ...entry }): ListedRun[] => {
    const { id, status } = entry;
    if (isInProgress(status)) return [{ ...entry, group: "working" }];
    if (lastAt < from) return [];
    const item = drafts.get(id);
    const waits = item?.state === "pending" ? reasonsToWait(repo.root, item) : [];
    const [url, behind] = [item?.note?.match(/^http.*/)?.[0], item && behindBase(repo.root, item)];
    const draft = item && { id: item.id, state: item.state, url, waits, behind };
    const isOver =
      continued.has(id) || isUndone || status === "discarded" || (item && item.state !== "pending");
    if (isOver) return [{ ...entry, draft, next: undefined, group: "earlier" }];
    if (status !== "passed") return [{ ...entry, draft, group: "waiting" }];
    // A reason to wait is to be read before the draft is published.
    const verb = waits.length > 0 ? "show" : "approve";
    const next = item ? `agent-patterns review ${verb} ${item.id}` : entry.next;
    return [{ ...entry, draft, next, group: "passed" }];
  });
}

function runEntry(run: StoredRun) {
  const summary = summarize(run);
  const { concerns, proven, files = [], applied, turns, work, worktree, status } = summary;
  const { delay, lastAt } = run.state;
  const turn = run.state.lastTurn(({ answer }) => !answer);
  const atWork = turn && `The ${turn.role} is at work, in round ${turn.round}.`;
  const doing = delay ? delayText(delay, Date.now()) : atWork;
  return {
    ...pick(summary, ["id", "parent", "pattern", "status", "reason", "request", "title", "issue"]),
    ...pick(summary, ["startedAt", "elapsedMs", "usage", "record"]),
    ...{ concerns, proven, files, applied, lastAt },
    turns: turns.length,
    isUndone: Boolean(run.state.files.undone),
    branch: work?.branch ?? (isFinished(status) ? undefined : worktree?.branch),
    doing: status === "running" ? doing : undefined,
    next: nextCommand(run, summary),
  };
}

/** Reading a thousand journals takes seconds, so the entries of stopped runs are kept. Losing them costs only time. */
function listEntries(repo: Repo, warn: Warn): Entry[] {
  const path = join(repo.stateDir, "runs-index.json");
  const text = orUndefined(() => readFileSync(path, "utf8")) ?? "";
  // The hash of its content shows that this very version wrote the file, for this folder.
  const { key, runs } = Object(parseJson(text));
  const stored: Record<string, Entry> = key === hash([version, repo.root, runs]) ? runs : {};
  const kept: typeof stored = {};
  const entries = runIds(repo).flatMap((id) => {
    // Before the journal is read, so that what is added meanwhile is seen next time.
    const stats = statSync(journalPath(runFolder(repo, id)), { throwIfNoEntry: false });
    const stamp = `${id} ${stats?.size} ${stats?.mtimeMs}`;
    const [run] = stored[stamp] ? [] : readableRuns(repo, [id], warn);
    const entry = stored[stamp] ?? (run && runEntry(run));
    // With no stop, its status depends on whether its process is alive.
    if (entry && (!run || run.state.stop || run.state.isDiscarded)) kept[stamp] = entry;
    return entry ?? [];
  });
  const index = JSON.stringify({ key: hash([version, repo.root, kept]), runs: kept });
  if (index !== text && (text || entries.length > 0)) orUndefined(() => writeText(path, index));
  return secretsIn(envSecrets(process.env), entries).length > 0 ? redactDeep(redactor(), entries) : entries;
}
