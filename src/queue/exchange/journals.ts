import { join } from "node:path";
import { JOURNAL_FORMAT, type JournalEvent } from "../../journal/events.ts";
import { journalPath } from "../../journal/folders.ts";
import { AppendLog } from "../../platform/append-log.ts";
import { namesIn } from "../../platform/files.ts";
import { redactDeep, redactor } from "../../platform/secrets.ts";

const JOURNALS = "runs";

/** A journal holds whatever a command printed, and an artifact is open to all who can read the repository. */
export function copyJournals(stateDir: string, exported: string): void {
  for (const id of namesIn(join(stateDir, JOURNALS))) {
    const open = (base: string, take: (event: JournalEvent) => void): AppendLog<JournalEvent> =>
      new AppendLog(journalPath(join(base, JOURNALS, id)), JOURNAL_FORMAT, take);
    const events: JournalEvent[] = [];
    open(stateDir, (event) => events.push(event));
    const secrets = events.flatMap((event) => event.secrets ?? []);
    // A role's variables are of use only to a resume, and may be secrets that it read from a file.
    const shared = events.map((event) => ({ ...event, secrets: undefined, variables: undefined }));
    // Written again, because blanking the file's text would break its checksums.
    open(exported, () => {}).transact(() => redactDeep(redactor(process.env, secrets), shared));
  }
}
