import type { Checker } from "../checks/checker.ts";
import type { Evidence } from "../checks/results.ts";
import type { Guard } from "../guard/guard.ts";
import type { RunStart, Settings } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import type { Catalog, Pattern } from "../patterns/pattern.ts";
import type { Execute } from "../platform/execute.ts";
import type { PrivateCopy } from "../workspace/private-copy.ts";
import type { Store } from "../workspace/store.ts";
import type { Agent } from "./agent.ts";
import type { RunUi } from "./ui.ts";

/** A run while it is being driven: from its start or a resume, to its next stop. */
export interface Run {
  journal: Journal;
  start: RunStart;
  settings: Settings;
  catalog: Catalog;
  store: Store;
  /** Both are absent for a team that can neither change nor run anything. */
  copy?: PrivateCopy;
  checker?: Checker;
  /** Where the roles work: the copy, or else the person's work tree. */
  root: string;

  /** Its folder goes when the run stops, however it stops. */
  guard: Pick<Guard, "folder" | "env">;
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

export interface Outcome {
  status: "passed" | "unresolved";
  reason?: string;
  answer?: string;
  evidence?: Evidence;
}

/** `--model` beats the model that the config or the pattern gives a role. */
export function modelFor({ start, settings }: Run, agent: string): string | undefined {
  return settings.model ?? start.agents[agent]?.model;
}
