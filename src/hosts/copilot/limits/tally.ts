import { join } from "node:path";
import { namesIn, readText, writeText } from "../../../platform/files.ts";
import { takeLock } from "../../../platform/lock.ts";
import type { LimitRules } from "./rules.ts";

/** What a launch leaves for its hooks. */
export interface Setup extends LimitRules {
  /** For the tallies and their lock. */
  folder: string;
  /** The session's folder among the runs. */
  run: string;
  /** Where Copilot keeps each conversation's transcript. */
  sessions: string;
  /** From `--model`, which beats the model in a role's file. */
  model?: string;
}

/** The piece of work that a conversation has in hand. */
export interface Tally {
  /** Every call that was let through, in order, with its time in milliseconds. */
  calls: { agent: string; at: number }[];
  /** A limit has ended it. */
  refused?: boolean;
  reminded?: boolean;
  /** The lead has called an agent, of the team or not, that can change files. */
  mayHaveEdited?: boolean;
  /** How often the evidence has sent the lead back. */
  sentBack?: number;
}

export const FRESH: Tally = { calls: [] };

const PATIENCE_MS = 20_000;

export function setupFile(folder: string): string {
  return join(folder, "setup.json");
}

export function readSetup(folder: string): Setup | undefined {
  const text = readText(setupFile(folder));
  return text === undefined ? undefined : JSON.parse(text);
}

/** It is held until the session has its snapshot. */
export function startingLock({ folder }: Setup): string {
  return join(folder, "starting");
}

/** Those of the conversations in which the lead has called an agent. */
export function transcriptsOf(setup: Setup): string[] {
  const ids = namesIn(talliesFolder(setup)).flatMap((name) => /^([\w-]+)\.json$/.exec(name)?.[1] ?? []);
  return ids.map((id) => join(setup.sessions, id, "events.jsonl"));
}

/** It does not exist until an agent is called. */
export function talliesFolder({ folder }: Setup): string {
  return join(folder, "tallies");
}

export function readTally(setup: Setup, session: string): Tally {
  const text = readText(join(talliesFolder(setup), `${session}.json`));
  return text === undefined ? FRESH : JSON.parse(text);
}

/** Replaces the tally and returns the reply that was decided with it. Hooks of parallel calls take turns. */
export function updateTally<Reply>(
  setup: Setup,
  session: string,
  decide: (tally: Tally) => { tally: Tally; reply?: Reply },
): Reply | undefined {
  const release = takeLock(join(setup.folder, "lock"), PATIENCE_MS);
  if (!release) throw new Error("Another hook holds the tally of calls.");
  try {
    const { tally, reply } = decide(readTally(setup, session));
    writeText(join(talliesFolder(setup), `${session}.json`), JSON.stringify(tally));
    return reply;
  } finally {
    release();
  }
}
