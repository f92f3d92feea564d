// Reads a run's events one by one: afterwards for its commands, or live.

import type { JournalEvent } from "../../engine/journal/events.ts";
import { Journal, runFolder } from "../../engine/journal/journal.ts";
import type { StoredRun } from "../../engine/run.ts";
import type { Repo } from "../../git/git.ts";
import { sleep } from "../../platform/async.ts";
import { redactDeep } from "../../platform/secrets.ts";
import { commandLine } from "../../platform/shell.ts";
import { attemptJournals, isDriven, runIds } from "../store.ts";

/** A command that a role or the run itself has started. */
export interface LoggedCommand {
  at: string;
  attempt?: number;
  /** The turn, or the entry that a check served. */
  key: string;
  /** A role's name, or `check` or `once`. */
  by: string;
  command: string;
  /** Absent while it runs, and if it was cut short. */
  output?: string;
  exitCode?: number;
}

/** Oldest first. */
export function commandsOfRun({ journal }: StoredRun): LoggedCommand[] {
  const commands: LoggedCommand[] = [];
  for (const { folder } of [journal, ...attemptJournals(journal)]) {
    const own = new Map<unknown, LoggedCommand>();
    const { redact } = new Journal(folder, (event, { state }) => {
      // The attempt's own journal has these.
      if (event.past) return;
      const when = { at: new Date(event.at).toISOString(), attempt: state.start?.attempt };
      const { type } = event;
      if (type === "tool-started") {
        const { key, id, action } = event;
        own.set(`${key} ${id}`, { ...when, key, by: state.turns.get(key)?.role ?? key, command: action });
      }
      if (type === "tool-finished")
        Object.assign(own.get(`${event.key} ${event.id}`) ?? {}, { output: event.output });
      if (type === "intended")
        own.set(event, { ...when, key: event.name, by: "once", command: commandLine(event.command) });
      if (type === "completed") {
        const begun = [...own.values()].findLast(({ key }) => key === event.name);
        Object.assign(begun ?? {}, { output: event.stdout + event.stderr, exitCode: event.exitCode });
      }
      if (type !== "verified" || event.reused) return;
      for (const { command, output, exitCode } of event.checks)
        own.set({}, { ...when, key: event.key, by: "check", command, output, exitCode });
    });
    commands.push(...redactDeep(redact, [...own.values()]));
  }
  return commands.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

const LOOK_EVERY_MS = 200;

type Watcher = { signal: AbortSignal; onEvent(event: JournalEvent, journal: Journal, id: string): void };

/**
 * Tells of all that a run has done and then does, until no process drives it. With no `id` it follows every run in
 * progress, those that start meanwhile too. Gives the ids that it has followed.
 */
export async function watchRuns(repo: Repo, { signal, onEvent }: Watcher, id?: string): Promise<string[]> {
  const followed = new Map<string, Journal[]>();
  const open = (folder: string, id: string): Journal =>
    new Journal(folder, (event, journal) => (event.past ? undefined : onEvent(event, journal, id)));
  // A follow-up holds the lock of the run that it continues, too.
  const isAtWork = (each: string): boolean => {
    if (!isDriven(runFolder(repo, each))) return false;
    const { start, stop } = (followed.get(each)?.[0] ?? new Journal(runFolder(repo, each))).state;
    return start !== undefined && !stop;
  };
  for (;;) {
    // Before the journals are read, so that a run's last events are not missed.
    const live = (id ? [id] : runIds(repo)).filter(isAtWork);
    for (const each of (id ? [id] : live.toReversed()).filter((each) => !followed.has(each))) {
      const journal = open(runFolder(repo, each), each);
      followed.set(each, [journal, ...attemptJournals(journal).map(({ folder }) => open(folder, each))]);
    }
    for (const journal of [...followed.values()].flat()) journal.refresh();
    if (live.length === 0) return [...followed.keys()];
    await sleep(LOOK_EVERY_MS, signal);
  }
}
