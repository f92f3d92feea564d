// Changes the person's files, all or none. A note in git's folder lets the next command finish after a kill.

import { randomBytes } from "node:crypto";
import { join } from "node:path";
import * as z from "zod";
import { currentRef } from "../git/branches.ts";
import { commitOf } from "../git/git.ts";
import { ignoredIn } from "../git/ignore-rules.ts";
import type { Repo } from "../git/repo.ts";
import { isSubmodule, type TreeChange, treeChanges } from "../git/trees.ts";
import type { Journal, NewEvent } from "../journal/journal.ts";
import { readableRuns, type StoredRun } from "../journal/store.ts";
import { namesIn, readText, writeText } from "../platform/files.ts";
import { removeTree } from "../platform/folders.ts";
import { type Release, takeLock, waitForLock } from "../platform/lock.ts";
import { count, someOf } from "../platform/text.ts";
import { loadEdits, saveEdits, writeEdits } from "../workspace/apply.ts";
import { chooseEdits, type Edit, editsOf, planEdits } from "../workspace/edits.ts";
import type { Store } from "../workspace/store.ts";

type Run = Pick<StoredRun, "journal" | "start">;
type Done = Extract<NewEvent, { type: "applied" | "undone" }>;

const backup = z.string().regex(/^\w+$/);
const pending = z.object({
  id: z.string(),
  /** The branch on which it began, or the commit where there was none. */
  place: z.string().optional(),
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

/** The edits that give the person's files the run's work up to `tree`. */
export function editsOfWork({ journal, start }: Run, store: Store, tree: string): Edit[] {
  const { ending, baseline = tree, found = baseline } = start.workspace ?? {};
  const { delivered } = journal.state.files;
  const isIgnored = ignoredIn(store, tree);
  // After `git rm --cached .env`, the file leaves the commit and stays on disk.
  const isUntracked = ({ path, after }: TreeChange): boolean => !after && isIgnored(path);
  const changesFrom = (from: string): TreeChange[] =>
    treeChanges(store, from, tree).filter((each) => !isUntracked(each));
  // The person's files may hold what was applied before, or the work of the run that this one continues.
  const bases = [delivered, ending === "branch" ? start.parent?.tree : undefined, found].filter(
    (base) => base !== undefined,
  );
  const options = new Map([...new Set(bases)].map((from) => [from, changesFrom(from)]));
  const due = new Set(options.get(delivered ?? found)?.map(({ path }) => path));
  return chooseEdits(
    start.origin,
    [...options].flatMap(([from, changes]) => editsOf(store, from, tree, changes)),
    due,
  );
}

/** Writes those edits, merged with what the person has done meanwhile. */
export function applyWork(
  run: Run,
  store: Store,
  tree: string,
  edits = editsOfWork(run, store, tree),
): Written {
  const { journal, start } = run;
  const { baseline = tree, found = baseline } = start.workspace ?? {};
  const changes = treeChanges(store, journal.state.files.delivered ?? found, tree);
  const written = writeFiles(store.repo, run, edits, { type: "applied", tree });
  if (written.conflicts.length > 0) return written;
  const isIgnored = ignoredIn(store, tree);
  const ignored = changes.filter(({ path, before, after }) => !(before && after) && isIgnored(path));
  const left: [TreeChange[], string][] = [
    [changes.filter(isSubmodule), "The change also moves these submodules, which stay as you have them"],
    [
      ignored.filter(({ after }) => !after),
      "The change stops tracking these ignored files, which stay on disk. Run `git rm --cached` on",
    ],
    [
      ignored.filter(({ after }) => after),
      "The change adds these although git ignores them. Run `git add -f` on",
    ],
  ];
  for (const [files, text] of left)
    if (files.length > 0)
      journal.record({ type: "noted", text: `${text}: ${someOf(files.map(({ path }) => path))}` });
  return written;
}

/** Only its holder may write the person's files. */
export function lockFiles(repo: Repo, signal?: AbortSignal): Promise<Release> {
  return waitForLock(join(repo.stateDir, "writing"), signal);
}

/** Journals `done` once all of the edits are written. */
export function writeFiles(
  repo: Repo,
  { start, journal }: Run,
  wanted: readonly Edit[],
  done: Done,
): Written {
  for (const note of pendingNotes(repo)) finishPending(repo, note);
  const { edits, conflicts } = planEdits(start.origin, wanted);
  if (conflicts.length > 0) return { files: [], conflicts };
  const note = {
    id: start.id,
    place: placeOf(start.origin),
    done: { ...done, backup: randomBytes(4).toString("hex") },
  };
  saveEdits(backupFolder(journal, note.done.backup), edits);
  writeText(notePath(repo, start.id), JSON.stringify(note));
  return {
    files: edits.map(({ path }) => path),
    conflicts: complete(notePath(repo, start.id), { start, journal }, edits, note.done),
  };
}

/** Every command that is about runs begins with this. Gives what the person has to be told. */
export function finishInterruptedWrite(repo: Repo): string | undefined {
  // If the lock is taken, its holder is still at it.
  const release = pendingNotes(repo).length > 0 && takeLock(join(repo.stateDir, "writing"), 0);
  if (!release) return undefined;
  try {
    return pendingNotes(repo)
      .flatMap((note) => finishPending(repo, note) ?? [])
      .join("\n");
  } finally {
    release();
  }
}

export function backupFolder({ folder }: Journal, name: string): string {
  return join(folder, "backups", name);
}

function finishPending(repo: Repo, note: string): string | undefined {
  const text = readText(note);
  if (text === undefined) return undefined;
  const { id, place, done } = pending.parse(JSON.parse(text));
  const [run] = readableRuns(repo, {}, (each) => each === id);
  if (!run || run.journal.state.files.backups.has(done.backup)) return void removeTree(note);
  const command = `agent-patterns runs ${done.type === "applied" ? "apply" : "undo"} ${id}`;
  if (place !== placeOf(run.start.origin))
    return `Run ${id} was cut off while it wrote your files on ${place?.replace("refs/heads/", "") ?? "some branch"}. Nothing is written here unless you run: ${command}`;
  const edits = loadEdits(backupFolder(run.journal, done.backup));
  const conflicts = complete(note, run, edits, done);
  return conflicts.length === 0
    ? `Run ${id} was cut off while it wrote your files. That is now finished, for ${count(edits.length, "file")}.`
    : `Run ${id} was cut off while it wrote your files. That was taken back, since you have edited ${someOf(conflicts)}. To try again: ${command}`;
}

function placeOf(root: string): string {
  const ref = currentRef(root);
  return ref === "HEAD" ? (commitOf(root, ref) ?? ref) : ref;
}

function complete(note: string, { start, journal }: Run, edits: readonly Edit[], done: Done): string[] {
  try {
    const conflicts = writeEdits(start.origin, edits);
    if (conflicts.length === 0) journal.record(done);
    return conflicts;
  } finally {
    removeTree(note);
  }
}

/** One for each run, since a write that was cut off on another branch has to wait. */
function notePath({ stateDir }: Repo, id: string): string {
  return join(stateDir, `writing-${id}.json`);
}

function pendingNotes({ stateDir }: Repo): string[] {
  return namesIn(stateDir).flatMap((name) => (/^writing.*\.json$/.test(name) ? join(stateDir, name) : []));
}
