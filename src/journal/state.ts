import type {
  Answer,
  CheckResult,
  Command,
  CommandResult,
  Edited,
  JournalEvent,
  Place,
  RunStart,
  Settings,
  Stop,
  Usage,
} from "./events.ts";

export interface TurnState extends Place {
  askedAt: number;
  answeredAt?: number;
  usage: Usage;
  conversation?: string;
  /** What the role set going in this turn, by tool call. No output means that it is in doubt. */
  actions: Map<string, { action: string; output?: string }>;
  answer?: Answer;
  /** The role's question for a person, and the person's reply. */
  blocked?: string;
  told?: string;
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
  checks: Map<string, CheckResult[]>;
  effects: Map<string, Effect>;
  edited?: Edited;
  secrets: Set<string>;
  usage: Usage;
  /** Time spent running. The time between a stop and a resume does not count. */
  elapsedMs: number;
  lastAt: number;
  /** Absent while the run is being driven, and after a kill. */
  stop?: Stop;
}

export function emptyState(): RunState {
  return {
    turns: new Map(),
    checks: new Map(),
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

/** The time spent running, if the run is still being driven at `at`. */
export function elapsedAt({ elapsedMs, lastAt }: RunState, at: number): number {
  return elapsedMs + Math.max(0, at - lastAt);
}

export function apply(state: RunState, event: JournalEvent): void {
  if (state.settings && event.type !== "driven") state.elapsedMs = elapsedAt(state, event.at);
  state.lastAt = event.at;
  for (const secret of event.secrets ?? []) state.secrets.add(secret);

  switch (event.type) {
    case "started":
      state.start = event;
      return;
    case "driven":
      state.settings = event;
      state.stop = undefined;
      return;
    case "stopped":
      state.stop = event;
      return;
    case "edited":
      state.edited = event;
      return;
    case "verified":
      state.checks.set(event.key, event.checks);
      return;
    case "intended":
    case "completed":
    case "settled":
      return applyToEffect(state.effects, event);
    case "asked":
      if (state.turns.has(event.key)) return;
      state.turns.set(event.key, { ...event, askedAt: event.at, usage: noUsage(), actions: new Map() });
      return;
    default:
      return applyToTurn(state, event);
  }
}

function applyToTurn(state: RunState, event: Extract<JournalEvent, { key: string }>): void {
  const turn = state.turns.get(event.key);
  if (!turn) return;
  if (event.type === "opened") turn.conversation = event.conversation;
  if (event.type === "tool-started") turn.actions.set(event.id, { action: event.action });
  if (event.type === "tool-finished")
    Object.assign(turn.actions.get(event.id) ?? {}, { output: event.output });
  if (event.type === "blocked") Object.assign(turn, { blocked: event.question, told: undefined });
  if (event.type === "told") turn.told = event.text;
  if (event.type === "answered")
    Object.assign(turn, { answer: event, answeredAt: event.at, actions: new Map() });
  if (event.type !== "spent") return;
  for (const total of [turn.usage, state.usage]) {
    total.inputTokens += event.usage.inputTokens;
    total.outputTokens += event.usage.outputTokens;
  }
}

function applyToEffect(effects: Map<string, Effect>, event: Extract<JournalEvent, { name: string }>): void {
  const { name } = event;
  const effect = effects.get(name);
  if (event.type === "intended") {
    const { command, cwd, idempotent, variables } = event;
    effects.set(name, { name, command, cwd, idempotent, variables });
  } else if (event.type === "completed") {
    if (effect) effect.result = { exitCode: event.exitCode, stdout: event.stdout, stderr: event.stderr };
  } else if (event.happened) {
    if (effect) Object.assign(effect, { result: { exitCode: 0, stdout: "", stderr: "" }, confirmed: true });
  } else {
    effects.delete(name);
  }
}

function noUsage(): Usage {
  return { inputTokens: 0, outputTokens: 0 };
}
