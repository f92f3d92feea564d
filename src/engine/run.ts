import type { Checkout } from "../git/checkout.ts";
import type { Guard } from "../guard/guard.ts";
import type { Evidence, RunStart, Settings } from "../journal/events.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunState } from "../journal/state.ts";
import type { Catalog, Pattern } from "../patterns/pattern.ts";
import type { Execute } from "../platform/execute.ts";
import type { Agent } from "./agent.ts";
import type { ChangeTracker } from "./changes.ts";
import type { RunUi } from "./ui.ts";

/** A run while it is being driven: from its start or a resume, to its next stop. */
export interface Run {
  journal: Journal;
  start: RunStart;
  settings: Settings;
  catalog: Catalog;
  checkout: Checkout;
  changes: ChangeTracker;
  /** Its folder goes when the run stops, however it stops. */
  guard: Pick<Guard, "folder" | "env">;
  agent: Agent;
  execute: Execute;
  ui: RunUi;
  signal: AbortSignal;
  /** For one of several attempts: the others, and the run that they belong to. */
  siblings?: readonly RunState[];
  /** Throws if the team may not start: it would edit, and has no permission or no work tree to itself. */
  authorize(pattern: Pattern): void;
}

export interface Outcome {
  status: "passed" | "unresolved";
  reason?: string;
  answer?: string;
  evidence?: Evidence;
}
