import type { Command } from "../platform/execute.ts";
import { applyToChecks, type ChecksState, emptyChecksState } from "./checks-state.ts";
import type {
  Answer,
  AttemptResult,
  CommandResult,
  JournalEvent,
  Message,
  Place,
  RunStart,
  Settings,
  Stop,
  Usage,
} from "./events.ts";
import { applyToFiles, emptyFilesState, type FilesState } from "./files-state.ts";

export interface TurnState extends Place {
  askedAt: number;
  /** The role can change files. */
  acts?: boolean;
  /** The files when it was first asked, and when it was last asked. */
  firstTree?: string;
  tree?: string;
  /** How many of the person's messages it has been given. */
  heard?: number;
  answeredAt?: number;
  usage: Usage;
  conversation?: string;
  /** What the role set going in this turn, by tool call. No output means that it is in doubt. */
  actions: Map<string, { action: string; output?: string }>;
  answer?: Answer;
  /** The role's question for a person, and the person's reply. */
  blocked?: string;
  told?: string;
  /** The person's objection to the plan that it gave. */
  correction?: string;
}

/** A command under `once` or a `run:` step. No result means that it is running, or in doubt. */
export interface Effect {
  name: string;
  command: Command;
  cwd: string;
  idempotent: boolean;
  /** What the role had set, for the engine to run it again with. */
  variables?: Record<string, string>;
  result?: CommandResult;
  /** The result is a person's word that it happened. */
  confirmed?: boolean;
}

/** A run as its journal tells it. */
export interface RunState {
  start?: RunStart & { at: number };
  settings?: Settings;
  turns: Map<string, TurnState>;
  checks: ChecksState;
  files: FilesState;
  effects: Map<string, Effect>;
  /** Entries whose answers no longer stand, and why. */
  voided: Map<string, "files" | "person">;
  approved: Set<string>;
  attempts?: { results: AttemptResult[]; adopted: boolean };
  /** All that the person has said since the request. */
  messages: Message[];
  /** What the person should know when the run stops. */
  notices: string[];
  secrets: Set<string>;
  usage: Usage;
  /** Time spent running. The time between a stop and a resume does not count. */
  elapsedMs: number;
  lastAt: number;
  /** Set for good once it has been run in the background: it then works only in one of that many places. */
  jobs?: number;
  /** Until it has a place. `stoppedAt` is the tree of its last stop. */
  queued?: { stoppedAt?: string };
  hasBeenDriven?: boolean;
  isDiscarded?: boolean;
  isRejected?: boolean;
  /** The wait for the provider, until a role is heard from again. */
  delay?: Extract<JournalEvent, { type: "delayed" }>;
  /** Absent while the run is being driven, and after a kill. */
  stop?: Stop;
}

export function emptyState(): RunState {
  return {
    turns: new Map(),
    checks: emptyChecksState(),
    files: emptyFilesState(),
    voided: new Map(),
    approved: new Set(),
    messages: [],
    notices: [],
    effects: new Map(),
    secrets: new Set(),
    usage: noUsage(),
    elapsedMs: 0,
    lastAt: 0,
  };
}

export function tokensOf({ inputTokens, outputTokens }: Usage): number {
  return inputTokens + outputTokens;
}

/** The attempts whose turns are not in this journal. */
export function otherAttempts({ attempts }: RunState): AttemptResult[] {
  return attempts?.results.filter(({ taken }) => !taken) ?? [];
}

/** What the run has cost, every attempt included. */
export function totalUsage(state: RunState): Usage {
  const total = noUsage();
  for (const { usage } of [state, ...otherAttempts(state)]) addUsage(total, usage);
  return total;
}

function addUsage(total: Usage, { inputTokens, outputTokens, cachedTokens = 0, credits }: Usage): void {
  if (credits) total.credits = (total.credits ?? 0) + credits;
  total.inputTokens += inputTokens;
  total.outputTokens += outputTokens;
  total.cachedTokens = (total.cachedTokens ?? 0) + cachedTokens;
}

/** The time spent running, if the run is still being driven at `at`. */
export function elapsedAt({ elapsedMs, lastAt, queued }: RunState, at: number): number {
  return elapsedMs + (queued ? 0 : Math.max(0, at - lastAt));
}

export function apply(state: RunState, event: JournalEvent): void {
  // `say` writes from another process, and is no sign that the run is alive.
  if (event.type !== "said" && !event.past) {
    if (
      state.settings &&
      !state.stop &&
      !state.queued &&
      !["driven", "queued", "discarded"].includes(event.type)
    )
      state.elapsedMs = elapsedAt(state, event.at);
    state.lastAt = event.at;
  }
  for (const secret of event.secrets ?? []) state.secrets.add(secret);
  if (event.type !== "said") state.delay = event.type === "delayed" ? event : undefined;

  applyToChecks(state.checks, event);
  applyToFiles(state.files, event);

  switch (event.type) {
    case "started":
      state.start = event;
      return;
    case "queued":
      state.queued ??= { stoppedAt: state.stop?.tree };
      Object.assign(state, { settings: event, jobs: event.jobs, stop: undefined });
      return;
    case "driven":
      Object.assign(state, { settings: event, hasBeenDriven: true, queued: undefined, stop: undefined });
      return;
    case "rejected":
      state.isRejected = true;
      return;
    case "discarded":
      state.isDiscarded = true;
      return;
    case "stopped":
      state.queued = undefined;
      state.stop = event;
      return;
    case "noted":
      if (!state.notices.includes(event.text)) state.notices.push(event.text);
      return;
    case "attempted":
      state.attempts = { results: event.results, adopted: event.adopted !== undefined };
      if (state.start && event.adopted) state.start = { ...state.start, workspace: event.adopted };
      return;
    case "moved":
      if (state.start) state.start = { ...state.start, workspace: event.workspace };
      return;
    case "voided":
      state.voided.set(event.key, event.because);
      return;
    case "said":
    case "told":
    case "corrected":
    case "approved":
      return applyPersonsWords(state, event);
    case "intended":
    case "completed":
    case "settled":
      return applyToEffect(state.effects, event);
    case "asked": {
      const { at: askedAt, tree, heard } = event;
      const turn = state.turns.get(event.key) ?? {
        ...event,
        askedAt,
        firstTree: tree,
        usage: noUsage(),
        actions: new Map(),
      };
      state.turns.set(event.key, Object.assign(turn, { tree, heard }));
      return;
    }
    default:
      if ("key" in event) applyToTurn(state, event);
  }
}

/** Whatever the person says or answers is for every later role, and not just for the one that asked. */
function applyPersonsWords(
  state: RunState,
  event: Extract<JournalEvent, { type: "said" | "told" | "corrected" | "approved" }>,
): void {
  if (event.type === "approved") return void state.approved.add(event.key);
  const turn = state.turns.get(event.key ?? "");
  const { text } = event;
  if (event.type === "told" && turn) turn.told = text;
  if (event.type === "corrected" && turn) turn.correction = text;
  // The name of a team, for a router that was unsure, says nothing to the team itself.
  if (event.type === "told" && turn?.answer) return;
  if (event.type === "said" && turn?.heard === state.messages.length) turn.heard += 1;
  state.messages.push({
    text,
    about: event.type === "said" ? event.about : event.type === "told" ? turn?.blocked : undefined,
  });
}

function applyToTurn(state: RunState, event: Extract<JournalEvent, { key: string }>): void {
  const turn = state.turns.get(event.key);
  if (!turn) return;
  if (event.type === "opened") turn.conversation = event.conversation;
  if (event.type === "tool-started") turn.actions.set(event.id, { action: event.action });
  if (event.type === "tool-finished")
    Object.assign(turn.actions.get(event.id) ?? {}, { output: event.output });
  if (event.type === "blocked") Object.assign(turn, { blocked: event.question, told: undefined });
  if (event.type === "answered")
    Object.assign(turn, { answer: event, answeredAt: event.at, actions: new Map() });
  if (event.type !== "spent") return;
  for (const total of [turn.usage, state.usage]) addUsage(total, event.usage);
}

function applyToEffect(effects: Map<string, Effect>, event: Extract<JournalEvent, { name: string }>): void {
  const { name } = event;
  const effect = effects.get(name);
  if (event.type === "intended") {
    const { command, cwd, idempotent, variables } = event;
    effects.set(name, { name, command, cwd, idempotent, variables });
  } else if (event.type === "completed") {
    if (effect)
      effect.result = {
        exitCode: event.exitCode,
        stdout: event.stdout,
        stderr: event.stderr,
        bytes: event.bytes,
      };
  } else if (event.happened) {
    if (effect) Object.assign(effect, { result: { exitCode: 0, stdout: "", stderr: "" }, confirmed: true });
  } else {
    effects.delete(name);
  }
}

function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0, cachedTokens: 0 };
}
