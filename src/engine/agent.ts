import { UserError } from "../platform/errors.ts";
import type { Outage, Usage } from "./journal/events.ts";

export interface AgentRequest {
  /** The turn's place in the pattern: `build#1/model/executor#1`. */
  key: string;
  /** The agent file that speaks. */
  agent: string;
  model?: string;
  /** Where the role works, if not where the host was started. */
  cwd?: string;
  /** All that a fresh conversation needs. */
  prompt: string;
  /** An earlier conversation to go on with, if it can be loaded, and what to say there in place of `prompt`. */
  continuing?: { conversation: string; prompt: string };
  /** If it throws, the turn is cancelled and fails with that error. */
  observe(event: AgentEvent): void;
  /** Asks a person whether a tool may run. Without this, every request is refused. `detail` is a command, diff or URL. */
  permit?(request: { title: string; detail: string }, signal: AbortSignal): Promise<Permission>;
}

export const PERMISSIONS = ["yes", "always", "no"] as const;
/** Other `words` are a "no", and the role is told them. */
export type Permission = (typeof PERMISSIONS)[number] | { words: string };

export interface ToolStarted {
  type: "tool-started";
  id: string;
  title: string;
  /** Set for a tool that may change something. */
  action?: string;
  /** Set for a tool that edits files. They are absolute. */
  paths?: string[];
  /** Equal for two calls with the same arguments. */
  digest?: string;
  /** The tool waits for something, as in polling. */
  waits?: boolean;
}

export type AgentEvent =
  /** Sent before the model is called. */
  | { type: "opened"; conversation: string }
  | ToolStarted
  | { type: "tool-finished"; id: string; output: string }
  /** A guess at the tokens used so far in this exchange. The real count comes only at its end. */
  | { type: "estimate"; tokens: number }
  /** The provider has refused a call for now, and the host will try again by itself. */
  | { type: "delayed"; fault: Outage }
  /** Sent at the end of every exchange that was counted, a failed one too. */
  | { type: "spent"; usage: Usage };

export type Turn = { text: string; conversation: string };

/** The engine's one seam. It rejects unless the model itself gave the text. */
export type Agent = (request: AgentRequest, signal: AbortSignal) => Promise<Turn>;

export type ModelFault = Outage | "quota" | "context" | "cut-off" | "empty" | "unknown";

/** The model gave a role no answer. `retryAfterMs` is how long the provider has asked us to stay away. */
export class ModelFailure extends UserError {
  constructor(
    readonly fault: ModelFault,
    message: string,
    hint: string,
    readonly retryAfterMs?: number,
  ) {
    super("model-failed", message, hint);
  }
}
