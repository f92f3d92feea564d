import { join } from "node:path";
import { readText, writeText } from "../../../platform/files.ts";
import { takeLock } from "../../../platform/lock.ts";
import type { LimitRules } from "./rules.ts";

/** What a launch leaves for its hooks. */
export interface Setup extends LimitRules {
  /** For the tallies and their lock. */
  folder: string;
  /** Where Copilot keeps each conversation's transcript. */
  sessions: string;
}

/** The piece of work that a conversation has in hand. */
export interface Tally {
  /** Every call that was let through, in order, with its time in milliseconds. */
  calls: { agent: string; at: number }[];
  /** A limit has ended it. */
  refused?: boolean;
  reminded?: boolean;
}

export const FRESH: Tally = { calls: [] };

// Under Copilot's 30 seconds, because a hook that times out lets the call through.
const PATIENCE_MS = 20_000;

/** It does not exist until a role is called. */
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
