// Reading a thousand journals takes seconds, so the report keeps what it has read of those that have stopped.

import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import type { Repo } from "../../git/repo.ts";
import { journalPath, runFolder } from "../../journal/folders.ts";
import { readableRuns, runIds } from "../../journal/store.ts";
import { version } from "../../package.ts";
import { systemCode } from "../../platform/errors.ts";
import { writeText } from "../../platform/files.ts";
import { redactDeep, redactor, secretsIn, secretsOf } from "../../platform/secrets.ts";
import { entryOf, entrySchema, type ReportEntry } from "./entry.ts";

const indexSchema = z.object({
  key: z.string(),
  runs: z.record(z.string(), z.object({ stamp: z.string(), entry: entrySchema })),
});

type Known = z.infer<typeof indexSchema>["runs"];

/** Every readable run, newest first. */
export function entriesOf(repo: Repo, env: NodeJS.ProcessEnv, warn: (text: string) => void): ReportEntry[] {
  const [path, key] = [join(repo.stateDir, "runs-index.json"), `${version} ${repo.root}`];
  const stored = readIndex(path, key);
  const known: Known = {};
  // Taken before the journal is read, so that what is added meanwhile is seen next time.
  const stamps = new Map(runIds(repo).map((id) => [id, stampOf(journalPath(runFolder(repo, id)))]));
  for (const [id, stamp] of stamps) if (stored[id]?.stamp === stamp) known[id] = stored[id];

  const reused = Object.values(known).map(({ entry }) => entry);
  const fresh = readableRuns(repo, env, (id) => !known[id], warn).map((run) => {
    const [id, entry] = [basename(run.journal.folder), entryOf(run)];
    // With no stop, its status depends on whether its process is alive.
    if (run.journal.state.stop || entry.status === "discarded")
      known[id] = { stamp: stamps.get(id) ?? "", entry };
    return entry;
  });
  const { length } = Object.keys(known);
  if (length !== reused.length || length !== Object.keys(stored).length)
    writeIndex(path, { key, runs: known });

  const hasSecrets = secretsIn(secretsOf(env), reused).length > 0;
  return [...fresh, ...(hasSecrets ? redactDeep(redactor(env), reused) : reused)].sort(
    (a, b) => Date.parse(b.startedAt) - Date.parse(a.startedAt),
  );
}

function stampOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}

/** The journals have it all, so an index that cannot be read or written costs only time. */
function readIndex(path: string, key: string): Known {
  try {
    const index = indexSchema.parse(JSON.parse(readFileSync(path, "utf8")));
    return index.key === key ? index.runs : {};
  } catch {
    return {};
  }
}

function writeIndex(path: string, index: z.infer<typeof indexSchema>): void {
  try {
    writeText(path, JSON.stringify(index));
  } catch (error) {
    if (!systemCode(error)) throw error;
  }
}
