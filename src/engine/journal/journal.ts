import { randomBytes } from "node:crypto";
import { join, posix } from "node:path";
import type { Repo } from "../../git/git.ts";
import { AppendLog } from "../../platform/append-log.ts";
import { unique } from "../../platform/collections.ts";
import { envSecrets, type Redact, redactor, secretsIn } from "../../platform/secrets.ts";
import { JOURNAL_FORMAT, type JournalEvent, type Message } from "./events.ts";
import { RunState } from "./state.ts";

type Unstamped<Each> = Each extends unknown ? Omit<Each, "at"> : never;

/** `stamp` is for an event whose time has already been written elsewhere. */
export type NewEvent = Unstamped<JournalEvent> & { stamp?: number };

export class Journal {
  readonly state = new RunState();
  /** Called for each event from now on. */
  listener?: (event: JournalEvent) => void;
  /** For an attempt: the run that it belongs to. It also takes in what the person says there. */
  leader?: Journal;
  readonly #log: AppendLog<JournalEvent>;
  readonly #secrets = new Set(envSecrets(process.env));
  #redact?: Redact;

  /** The folder's last part is the run's id. `replay` is called for every event, the stored ones too. */
  constructor(
    readonly folder: string,
    replay?: (event: JournalEvent, journal: Journal) => void,
  ) {
    this.#log = new AppendLog(journalPath(folder), JOURNAL_FORMAT, (event) => {
      if (event.secrets) this.#redact = undefined;
      this.state.apply(event);
      replay?.(event, this);
      this.listener?.(event);
    });
  }

  /** On disk, and in `state`, when this returns. */
  record = (...events: NewEvent[]): void => {
    this.transact(() => events);
  };

  /** Records what `decide` returns. It sees every earlier event, and no other process writes meanwhile. */
  transact(decide: () => NewEvent[]): void {
    const stamp = (event: NewEvent): JournalEvent => {
      const secrets = unique([...secretsIn(this.#secrets, event), ...(event.secrets ?? [])]);
      return { ...event, at: event.stamp ?? Date.now(), secrets: secrets.length > 0 ? secrets : undefined };
    };
    this.#log.transact(() => decide().map(stamp));
  }

  /** Takes in what `once` and `say` have recorded from other processes. */
  refresh(): void {
    this.#log.refresh();
    this.leader?.refresh();
    const isNew = ({ text }: Message): boolean => !this.state.messages.some((heard) => heard.text === text);
    const unheard = this.leader?.state.messages.filter(isNew) ?? [];
    if (unheard.length > 0)
      this.record(...unheard.map((message): NewEvent => ({ ...message, type: "said" })));
  }

  /** Secrets that are not in the environment, such as those of the person's .env file. */
  addSecrets(secrets: readonly { value: string }[]): void {
    for (const { value } of secrets) this.#secrets.add(value);
    this.#redact = undefined;
  }

  /** Blanks out the secrets of this environment, and of every one that the run has had. */
  readonly redact: Redact = (text) => {
    this.#redact ??= redactor([...this.#secrets, ...this.state.secrets]);
    return this.#redact(text);
  };
}

/** Ids sort by time: `20261225-170301-9f2c41`, in UTC. */
export function newRunId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${time}-${randomBytes(3).toString("hex")}`;
}

/** The second in which the id was made, in milliseconds. */
export function startedAt(id: string): number {
  return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5:$6Z"));
}

export function runFolder(repo: Repo, id: string): string {
  return join(repo.stateDir, "runs", id);
}

export function journalPath(folder: string): string {
  return join(folder, "journal.jsonl");
}

const RECORD_NAME = /^\d{8}-\d{6}-.*\.md$/;

/** Records, this run's or another's, are no part of the work. */
export function isRecord(path: string, { record = "", records }: RecordPlace): boolean {
  const folder = posix.dirname(records ? posix.join(records, "a") : record);
  return posix.dirname(path) === folder && RECORD_NAME.test(posix.basename(path));
}

export type RecordPlace = { record?: string; records?: string };

/** Holds the run's folder in every process of the run. It is how `once` finds the journal. */
export const RUN_VARIABLE = "AGENT_PATTERNS_RUN";
