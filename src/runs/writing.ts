// Changes the person's files, all or none. A note in git's folder lets the next command finish after a kill.

import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Repo } from "../git/repo.ts";
import type { TreeChange } from "../git/trees.ts";
import { isSubmodule, treeChanges } from "../git/trees.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import type { StoredRun } from "../journal/store.ts";
import { readableRuns } from "../journal/store.ts";
import { UserError } from "../platform/errors.ts";
import { readText, writeText } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { takeLock } from "../platform/lock.ts";
import { someOf } from "../platform/text.ts";
import { loadEdits, saveEdits, writeEdits } from "../workspace/apply.ts";
import type { Edit } from "../workspace/edits.ts";
import { chooseEdits, editsOf, planEdits } from "../workspace/edits.ts";
import type { Store } from "../workspace/store.ts";

type Run = Pick<StoredRun, "journal" | "start">;
type Done = Extract<NewEvent, { type: "applied" | "undone" }>;

const backup = z.string().regex(/^\w+$/);
const pending = z.object({
  id: z.string(),
  done: z.discriminatedUnion("type", [
    z.object({ type: z.literal("applied"), tree: z.string(), backup }),
    z.object({ type: z.literal("undone"), keptCommit: z.boolean().optional(), backup }),
  ]),
});

export interface Written {
  files: string[];
  /** If there are any, nothing was written. */
  conflicts: string[];
}

/** Gives the person's files the run's work up to `tree`, merged with what they have done meanwhile. */
export function applyWork(run: Run, store: Store, tree: string): Written {
  const { journal, start } = run;
  const { ending, baseline = tree, found = baseline } = start.workspace ?? {};
  const { delivered } = journal.state.files;
  const changesFrom = (from: string): TreeChange[] => treeChanges(store, from, tree);
  // The person's files may hold what was applied before, or the work of the run that this one continues.
  const bases = [...new Set([delivered, ending === "branch" ? start.parent?.tree : undefined, found])].filter(
    (base) => base !== undefined,
  );
  const changes = changesFrom(delivered ?? found);
  const due = new Set(changes.map(({ path }) => path));
  const edits = chooseEdits(
    start.origin,
    bases.flatMap((from) => editsOf(store, from, tree, changesFrom(from))),
    due,
  );
  const written = writeFiles(store.repo, run, edits, { type: "applied", tree });
  const submodules = changes.filter(isSubmodule).map(({ path }) => path);
  if (submodules.length > 0 && written.conflicts.length === 0)
    journal.record({
      type: "noted",
      text: `The change also moves these submodules, which stay as you have them: ${someOf(submodules)}`,
    });
  return written;
}

/** Journals `done` once all of the edits are written. */
export function writeFiles(
  repo: Repo,
  { start, journal }: Run,
  wanted: readonly Edit[],
  done: Done,
): Written {
  return exclusively(repo, () => {
    finishPending(repo);
    const { edits, conflicts } = planEdits(start.origin, wanted);
    if (conflicts.length > 0) return { files: [], conflicts };
    const note = { id: start.id, done: { ...done, backup: randomBytes(4).toString("hex") } };
    saveEdits(backupFolder(journal, note.done.backup), edits);
    writeText(notePath(repo), JSON.stringify(note));
    return {
      files: edits.map(({ path }) => path),
      conflicts: complete(repo, { start, journal }, edits, note.done),
    };
  });
}

/** Every command that is about runs begins with this. */
export function finishInterruptedWrite(repo: Repo): void {
  if (existsSync(notePath(repo))) exclusively(repo, () => finishPending(repo));
}

export function backupFolder({ folder }: Journal, name: string): string {
  return join(folder, "backups", name);
}

function finishPending(repo: Repo): void {
  const text = readText(notePath(repo));
  if (text === undefined) return;
  const { id, done } = pending.parse(JSON.parse(text));
  const [run] = readableRuns(repo, {}, (each) => each === id);
  if (!run || run.journal.state.files.backups.has(done.backup)) return removeTree(notePath(repo));
  complete(repo, run, loadEdits(backupFolder(run.journal, done.backup)), done);
}

function complete(repo: Repo, { start, journal }: Run, edits: readonly Edit[], done: Done): string[] {
  try {
    const conflicts = writeEdits(start.origin, edits);
    if (conflicts.length === 0) journal.record(done);
    return conflicts;
  } finally {
    removeTree(notePath(repo));
  }
}

function exclusively<Value>({ stateDir }: Repo, work: () => Value): Value {
  const release = takeLock(join(stateDir, "writing"), 600_000);
  if (!release)
    throw new UserError({
      code: "busy",
      message: "Another run is writing your files.",
      hint: "Let it finish.",
    });
  try {
    return work();
  } finally {
    release();
  }
}

function notePath({ stateDir }: Repo): string {
  return join(stateDir, "writing.json");
}
