import type { Checker } from "../checks/checker.ts";
import type { Evidence } from "../checks/results.ts";
import type { Repo } from "../git/git.ts";
import type { Guard } from "../guard/guard.ts";
import type { Sandbox } from "../guard/sandbox.ts";
import { withDeadline } from "../platform/async.ts";
import { sum } from "../platform/collections.ts";
import type { Confinement } from "../platform/confine.ts";
import { UserError } from "../platform/errors.ts";
import type { Execute } from "../platform/execute.ts";
import { count, formatDuration } from "../platform/text.ts";
import type { Catalog, Pattern } from "../teams/patterns/pattern.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Store } from "../workspace/store.ts";
import type { Agent } from "./agent.ts";
import type { JournalEvent, RunStart, Settings, Stop } from "./journal/events.ts";
import type { Journal, NewEvent } from "./journal/journal.ts";
import { type RunState, totalTokens } from "./journal/state.ts";

/** A run that has been started, as any command can read it. */
export interface StoredRun {
  repo: Repo;
  journal: Journal;
  state: RunState;
  start: RunStart;
  /** As it was when the run was read. */
  status: Status;
}

export type Status = Stop["status"] | "running" | "queued" | "discarded";

/** A run while it is being driven: from its start or a resume, to its next stop. */
export interface Run extends StoredRun {
  settings: Settings;
  catalog: Catalog;
  store: Store;
  /** Both are absent for a team that can neither change nor run anything. */
  copy?: PrivateCopy;
  checker?: Checker;
  /** Where the roles work: the copy, or else the person's work tree. */
  root: string;
  /** Its folder goes when the run stops, however it stops. */
  guard: Guard;
  sandbox?: Sandbox;
  /** Where the roles' commands, the set-up and `run:` steps run. */
  confinement?: Confinement;
  /** The agents that only read, and are given a shell to try things in. */
  shells: ReadonlySet<string>;
  agent: Agent;
  execute: Execute;
  /** The evidence for the files as they are. It journals the checks under `key`. */
  assess(run: Run, key: string): Promise<Evidence>;
  ui: RunUi;
  signal: AbortSignal;
  /** For one of several attempts: the others, and the run that they belong to. */
  siblings?: readonly RunState[];
  /** Throws if the team may not start: it would edit, and has no permission. */
  authorize(pattern: Pattern): void;
}

export interface Outcome extends Pick<Stop, "reason" | "answer" | "evidence"> {
  status: "passed" | "unresolved";
}

/** `--model` beats the model that the config or the pattern gives a role. */
export function modelFor({ start, settings }: Run, agent: string): string | undefined {
  return settings.model ?? start.agents[agent]?.model;
}

export const DEFAULT_SETTINGS: Settings = {
  maxTurns: 100,
  turnTimeoutMs: 30 * 60_000,
  yolo: false,
  passed: [],
  pr: false,
};

type Limited<Value> = (signal: AbortSignal) => Promise<Value>;

export function requireTurn({ state, settings: { maxTurns }, siblings }: Run, key: string): void {
  // All attempts of a run draw on one budget.
  const others = siblings?.map(({ turns }) => turns.size) ?? state.otherAttempts.map(({ turns }) => turns);
  // A turn that was begun before has its place already.
  if (!state.turns.has(key) && state.turns.size + sum(others) >= maxTurns)
    throw spent(count(maxTurns, "turn"), "--max-turns");
}

export function requireTokens({ state, settings: { maxTokens }, siblings }: Run, inFlight = 0): void {
  const used = sum([state, ...(siblings ?? state.otherAttempts)].map(({ usage }) => totalTokens(usage)));
  if (maxTokens !== undefined && used + inFlight >= maxTokens)
    throw spent(count(maxTokens, "token"), "--max-tokens");
}

/** Runs `work` with a signal that also aborts when the run's time is up. */
export function withinRunTime<Value>({ state, settings, signal }: Run, work: Limited<Value>): Promise<Value> {
  const { timeoutMs } = settings;
  if (timeoutMs === undefined) return work(signal);
  const reason = (): UserError => spent(formatDuration(timeoutMs), "--timeout");
  return withDeadline(timeoutMs - state.elapsedMs, reason, signal, work);
}

/** The same for one turn, or one command. */
export function withinTurnTime<Value>({ settings, signal }: Run, work: Limited<Value>): Promise<Value> {
  const budget = `${formatDuration(settings.turnTimeoutMs)} for one turn or command`;
  return withDeadline(settings.turnTimeoutMs, () => spent(budget, "--turn-timeout"), signal, work);
}

function spent(budget: string, flag: string): UserError {
  const hint = `Resume with a larger ${flag}.`;
  return new UserError("budget", `The budget of ${budget} is spent.`, hint, { subject: flag });
}

/** Progress out, answers in. */
export interface RunUi {
  /** Aborts with an `interrupted` error when the person stops the run. */
  signal: AbortSignal;
  onEvent(event: JournalEvent, journal: Journal): void;
  /** What a role or a command is doing just now. It is shown, and not kept. */
  onActivity(key: string, title: string, attempt?: number): void;
  note(text: string): void;
  warn(text: string): void;
  /** Absent when there is nobody to ask. An undefined answer means "not now". */
  ask?(question: Question, signal: AbortSignal): Promise<string | undefined>;
}

/** Anything that a run asks a person. */
export interface Question {
  kind: WaitingKind | "permission" | "trust" | "start";
  /** The key of the turn that asks, or the name of the command in doubt. */
  id: string;
  text: string;
  /** The answers that there are. Without them, any text is one. */
  choices?: readonly string[];
  /** A command or a diff, to be shown exactly. */
  detail?: string;
}

/** The kinds of question whose answer can come later. */
type WaitingKind = "plan" | "blocked" | "route" | "in-doubt";
type Deferrable = Question & { kind: WaitingKind };

export const YES = "yes";
export const NO = "no";

/** Stops a run until its question is answered. */
export class Waiting extends UserError {
  readonly question: Stop["question"];

  constructor({ kind, id, text, detail }: Deferrable, hint: string) {
    const whole = [text, detail].filter(Boolean).join("\n  ");
    super("waiting", kind === "plan" ? "The plan waits for your approval." : whole, hint, { subject: id });
    this.question = { kind, text: whole };
  }
}

/** How an answer is journaled, whether it comes from a terminal, from `resume` or from `say`. */
export function answerEvent({ kind, id }: Pick<Question, "kind" | "id">, answer: string): NewEvent {
  if (kind === "in-doubt") return { type: "settled", name: id, happened: answer === YES };
  if (kind !== "plan") return { type: "told", key: id, text: answer };
  return answer === YES ? { type: "approved", key: id } : { type: "corrected", key: id, text: answer };
}

/** Asks now, and journals the answer. With no answer the run stops as `waiting`, and `resume` gives one. */
export async function askOrWait(run: Run, question: Deferrable, hint: string): Promise<string> {
  const [{ journal, ui, signal }, { text, detail }] = [run, question];
  const shown = { ...question, text: journal.redact(text), detail: detail && journal.redact(detail) };
  const answer = await ui.ask?.(shown, signal);
  if (answer === undefined) throw new Waiting(question, hint);
  journal.record(answerEvent(question, answer));
  return answer;
}

/** All that the checks need of it. */
export type CheckUi = Pick<RunUi, "signal" | "onActivity">;
