import type { Repo } from "../git/repo.ts";
import type { JournalEvent } from "../journal/events.ts";
import { runFolder } from "../journal/folders.ts";
import { type Journal, openJournal } from "../journal/journal.ts";
import { isDriven, runIds } from "../journal/store.ts";
import { sleep } from "../platform/waiting.ts";
import { attemptJournals } from "./attempts/attempt.ts";

const LOOK_EVERY_MS = 200;

export interface Watcher {
  signal: AbortSignal;
  onEvent(event: JournalEvent, journal: Journal, id: string): void;
}

/**
 * Tells of all that a run has done and then does, until no process drives it. With no `id` it follows every run in
 * progress, those that start meanwhile too. Gives the ids that it has followed.
 */
export async function watchRuns(
  repo: Repo,
  id: string | undefined,
  env: NodeJS.ProcessEnv,
  { signal, onEvent }: Watcher,
): Promise<string[]> {
  const followed = new Map<string, Journal[]>();
  const open = (folder: string, id: string): Journal =>
    openJournal(folder, env, (event, journal) => (event.past ? undefined : onEvent(event, journal, id)));
  // A follow-up holds the lock of the run that it continues, too.
  const isAtWork = (each: string): boolean => {
    if (!isDriven(runFolder(repo, each))) return false;
    const { start, stop } = (followed.get(each)?.[0] ?? openJournal(runFolder(repo, each), env)).state;
    return start !== undefined && !stop;
  };
  for (;;) {
    // Before the journals are read, so that a run's last events are not missed.
    const live = (id ? [id] : runIds(repo)).filter(isAtWork);
    for (const each of (id ? [id] : live.toReversed()).filter((each) => !followed.has(each))) {
      const journal = open(runFolder(repo, each), each);
      followed.set(each, [journal, ...attemptJournals(journal, env).map(({ folder }) => open(folder, each))]);
    }
    for (const journal of [...followed.values()].flat()) journal.refresh();
    if (live.length === 0) return [...followed.keys()];
    await sleep(LOOK_EVERY_MS, signal);
  }
}
