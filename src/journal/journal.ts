import { AppendLog } from "../platform/append-log.ts";
import { type Redact, redactor, secretsIn, secretsOf } from "../platform/secrets.ts";
import { JOURNAL_FORMAT, type JournalEvent } from "./events.ts";
import { journalPath } from "./folders.ts";
import { apply, emptyState, type RunState } from "./state.ts";

type Unstamped<Each> = Each extends unknown ? Omit<Each, "at"> : never;

export type NewEvent = Unstamped<JournalEvent>;

export interface Journal {
  /** Its last part is the run's id. */
  folder: string;
  state: RunState;
  /** On disk, and in `state`, when this returns. */
  record(...events: NewEvent[]): void;
  /** As `record`, for an event whose time has already been written elsewhere. */
  recordAt(at: number, event: NewEvent): void;
  /** For events that another journal has stamped. */
  recordPast(events: JournalEvent[]): void;
  /** Records what `decide` returns. It sees every earlier event, and no other process writes meanwhile. */
  transact(decide: () => NewEvent[]): void;
  /** Takes in what `once` and `say` have recorded from other processes. */
  refresh(): void;
  /** Secrets that are not in the environment, such as those of the person's .env file. */
  addSecrets(values: readonly string[]): void;
  /** Blanks out the secrets of this environment, and of every one that the run has had. */
  redact: Redact;
  /** Called for each event from now on. */
  listener?: (event: JournalEvent) => void;
}

export function readEvents(folder: string): JournalEvent[] {
  const events: JournalEvent[] = [];
  new AppendLog(journalPath(folder), JOURNAL_FORMAT, (event) => events.push(event));
  return events;
}

/** `env` is where the secrets are known from. `replay` is called for every event, the stored ones too. */
export function openJournal(
  folder: string,
  env: NodeJS.ProcessEnv,
  replay?: (event: JournalEvent, journal: Journal) => void,
): Journal {
  const watched = new Set(secretsOf(env));
  const stamped = (at: number, event: NewEvent): JournalEvent => {
    const secrets = [...new Set([...secretsIn(watched, event), ...(event.secrets ?? [])])];
    return { ...event, at, secrets: secrets.length > 0 ? secrets : undefined };
  };
  let blank: Redact | undefined;
  const journal: Journal = {
    folder,
    state: emptyState(),
    record: (...events) => log.append(...events.map((event) => stamped(Date.now(), event))),
    recordAt: (at, event) => log.append(stamped(at, event)),
    recordPast: (events) => log.transact(() => events),
    transact: (decide) => log.transact(() => decide().map((event) => stamped(Date.now(), event))),
    refresh: () => log.refresh(),
    addSecrets(values) {
      for (const value of values) watched.add(value);
      blank = undefined;
    },
    redact(text) {
      blank ??= redactor({}, [...watched, ...journal.state.secrets]);
      return blank(text);
    },
  };
  const log = new AppendLog(journalPath(folder), JOURNAL_FORMAT, (event) => {
    if (event.secrets) blank = undefined;
    apply(journal.state, event);
    replay?.(event, journal);
    journal.listener?.(event);
  });
  return journal;
}
