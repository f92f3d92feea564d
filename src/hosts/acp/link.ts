import type { NewSessionResponse, SessionUpdate } from "@agentclientprotocol/sdk";
import type { Language } from "../../platform/templates.ts";
import type { Connection } from "./connection.ts";

/** A live connection, and what the protocol leaves to each host. */
export interface AcpLink extends Connection {
  cwd: string;
  /** A folder outside `cwd` that the roles may read. */
  readable?: string;
  language: Language;
  /** What the host puts before the names of our agents. */
  agentPrefix: string;
  /** False once --yolo has been given in vain, or a policy is known to forbid it. */
  mayAdviseYolo: boolean;
  /** Throws if a conversation that opens with these options is of no use. */
  checkSession(opened: Pick<NewSessionResponse, "configOptions">): void;
  /** Call before a prompt. */
  watch(conversation: string): PromptWatch;
}

export interface PromptWatch {
  take(update: SessionUpdate): void;
  /** Whether the model has finished since the prompt. */
  hasFinished(): Promise<boolean>;
  /** Whether it has, and only a command in the background keeps the turn open. */
  isHeldOpen(): Promise<boolean>;
  /** The provider's latest Retry-After since the prompt. */
  retryAfterMs(): number | undefined;
}
