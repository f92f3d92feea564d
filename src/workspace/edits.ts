// The one place where a run writes the person's files. Both versions of each file are saved first. That is what
// `runs undo` puts back, and what lets the next command finish after a kill.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { isSubmodule, mergeBytes, type TreeChange, withEntries, writeBlob } from "../git/trees.ts";
import { groupBy, unique } from "../platform/collections.ts";
import type { FileVersion } from "../platform/file-versions.ts";
import * as disk from "../platform/file-versions.ts";
import { inScratchFolder, makePrivateFolder } from "../platform/files.ts";
import { exportFiles, type Store } from "./store.ts";

/** One file, before and after. Undefined is no file. */
export type Edit = { path: string; from?: FileVersion; to?: FileVersion };

const CONFLICT = "conflict";
type Merged = FileVersion | undefined | typeof CONFLICT;
const LINE = /(?<=^|\n)([^\n]*?)(\r?\n)/g;

/** These changes between two trees, as a checkout would have the files. */
export function changesToEdits(store: Store, from: string, to: string, changes: TreeChange[]): Edit[] {
  const files = changes.filter((change) => !isSubmodule(change));
  return inScratchFolder((folder) => {
    const versions = (side: "before" | "after", tree: string): (FileVersion | undefined)[] => {
      const paths = files.flatMap((change) => (change[side] ? change.path : []));
      exportFiles(store, tree, paths, join(folder, side));
      return files.map((change) =>
        change[side] ? disk.readVersion(join(folder, side), change.path) : undefined,
      );
    };
    const [before, after] = [versions("before", from), versions("after", to)];
    return files.map(({ path }, index) => ({ path, from: before[index], to: after[index] }));
  });
}

/**
 * Of several edits that lead to the same file, the one that fits what is on disk. A path that is not `due` has
 * been written before, and is written again only if the person has taken exactly that back.
 */
export function chooseEdits(root: string, options: readonly Edit[], due: ReadonlySet<string>): Edit[] {
  return [...groupBy(options, ({ path }) => path)].flatMap(([path, edits]) => {
    if (edits.length === 1 && due.has(path)) return edits;
    const now = disk.readVersion(root, path);
    const exact = edits.find(({ from }) => disk.sameContent(now, from));
    if (exact || !due.has(path)) return exact ?? [];
    return edits.find((edit) => mergeVersions(now, edit) !== CONFLICT) ?? edits.slice(0, 1);
  });
}

export function reversedEdits(edits: readonly Edit[]): Edit[] {
  return edits.map(({ path, from, to }) => ({ path, from: to, to: from })).reverse();
}

/** Merges the edits, in order, with the files in `root`. Each `from` that it gives is the file as it is on disk. */
export function planEdits(root: string, wanted: readonly Edit[]): { edits: Edit[]; conflicts: string[] } {
  const planned = new Map<string, Edit>();
  const conflicts = new Set<string>();
  const spellings = groupBy(unique(wanted.map(({ path }) => path)), (path) => path.toLowerCase());
  for (const edit of wanted) {
    const { path } = edit;
    // After a rename that changes only the case, both names may open the one file.
    const isOtherName = spellings.get(path.toLowerCase())?.[1] && !disk.isSpelledOnDisk(root, path);
    const onDisk = isOtherName ? undefined : disk.readVersion(root, path);
    const soFar = planned.get(path) ?? { path, from: onDisk, to: onDisk };
    const merged = mergeVersions(soFar.to, edit);
    if (merged === CONFLICT) conflicts.add(path);
    else planned.set(path, { ...soFar, to: merged });
  }
  const differs = ({ from, to }: Edit): boolean => !disk.sameContent(from, to) || from?.mode !== to?.mode;
  const edits = [...planned.values()].filter(differs);
  const removed = new Set(edits.flatMap(({ path, to }) => (to ? [] : path)));
  for (const { path, to } of edits) if (to && isBlocked(root, path, removed)) conflicts.add(path);
  return { edits: edits.filter(({ path }) => !conflicts.has(path)), conflicts: [...conflicts] };
}

function mergeVersions(now: FileVersion | undefined, edit: Edit): Merged {
  const [ends, edited] = [lineEndsIn(now), lineEndsIn(edit.from)];
  const [usual] = edited;
  if (!now || !usual || edited.length > 1 || ends.every((end) => end === usual))
    return mergeContents(now, edit);

  // Git may store LF for a file that the person keeps with CRLF, or with both. That is no edit of theirs.
  const converted = withLineEnds(now, () => usual);
  const merged = mergeContents(converted, edit);
  if (merged === CONFLICT || !merged || lineEndsIn(merged).length === 0) return merged;
  const lines = [...now.bytes.toString("latin1").matchAll(LINE)];
  const theirs = new Map(lines.map(([, line, end]) => [line, end]));
  return withLineEnds(merged, (line) => theirs.get(line) ?? ends[0] ?? usual);
}

function mergeContents(now: FileVersion | undefined, { from, to }: Edit): Merged {
  if (!now || !from || !to || now.isLink || from.isLink || to.isLink)
    return disk.sameContent(now, from) ? to : disk.sameContent(now, to) ? now : CONFLICT;
  // Only the bits that the edit changes, so that a private file stays private.
  const changed = from.mode ^ to.mode;
  const mode = (now.mode & ~changed) | (to.mode & changed);
  if (disk.sameContent(now, from)) return { ...to, mode };
  if (disk.sameContent(now, to) || disk.sameContent(from, to)) return { ...now, mode };
  const { bytes, isClean } = mergeBytes(now.bytes, from.bytes, to.bytes);
  return isClean ? { bytes, mode, isLink: false } : CONFLICT;
}

function withLineEnds(file: FileVersion, endOf: (line: string) => string): FileVersion {
  const text = file.bytes.toString("latin1").replace(LINE, (_, line: string) => line + endOf(line));
  return { ...file, bytes: Buffer.from(text, "latin1") };
}

/** None for a link or a binary file. */
function lineEndsIn(file: FileVersion | undefined): string[] {
  if (!file || file.isLink || file.bytes.includes(0)) return [];
  return [...new Set(file.bytes.toString("latin1").match(/\r?\n/g))];
}

/** Whether a folder stands where the file should go, or a file or a link where its folder should. */
function isBlocked(root: string, path: string, removed: ReadonlySet<string>): boolean {
  const goes = (each: string): boolean => {
    if (disk.kindAt(root, each) !== "folder") return removed.has(each);
    const names = readdirSync(join(root, each));
    return names.length === 0 ? each === path : names.every((name) => goes(`${each}/${name}`));
  };
  if (["folder", "other"].includes(disk.kindAt(root, path)) && !goes(path)) return true;
  for (let parent = dirname(path); parent !== "."; parent = dirname(parent))
    if (["file", "other"].includes(disk.kindAt(root, parent)) && !removed.has(parent)) return true;
  return false;
}

/** The tree that a snapshot would give once these edits are written. */
export function withEdits(store: Store, tree: string, edits: readonly Edit[]): string {
  const changes = edits.map(({ path, to }) => {
    if (!to) return { path };
    if (to.isLink) return { path, after: writeBlob(store, to.bytes, "120000") };
    const mode = to.mode & 0o100 ? "100755" : "100644";
    return { path, after: writeBlob(store, to.bytes, mode, `--path=${path}`) };
  });
  return withEntries(store, tree, changes);
}

const savedVersion = z.object({ mode: z.number(), isLink: z.boolean() }).optional();
const savedEdits = z.array(z.object({ path: z.string(), from: savedVersion, to: savedVersion }));
const LIST = "edits.json";

export function saveEdits(folder: string, edits: readonly Edit[]): void {
  makePrivateFolder(folder);
  const list = edits.map((edit, index) => {
    const save = (side: "from" | "to"): z.infer<typeof savedVersion> => {
      const file = edit[side];
      if (file) writeFileSync(join(folder, `${index}.${side}`), file.bytes, { flush: true });
      return file && { mode: file.mode, isLink: file.isLink };
    };
    return { path: edit.path, from: save("from"), to: save("to") };
  });
  writeFileSync(join(folder, LIST), JSON.stringify(list), { flush: true });
}

export function loadEdits(folder: string): Edit[] {
  return savedEdits.parse(JSON.parse(readFileSync(join(folder, LIST), "utf8"))).map((edit, index) => {
    const load = (side: "from" | "to"): FileVersion | undefined => {
      const file = edit[side];
      return file && { ...file, bytes: readFileSync(join(folder, `${index}.${side}`)) };
    };
    return { path: edit.path, from: load("from"), to: load("to") };
  });
}

/** Writes all of the saved edits, or takes back those that are written and gives the conflicts. It is safe to repeat. */
export function writeEdits(root: string, edits: readonly Edit[]): string[] {
  const rollBack = (): void => void writeUnlessChanged(root, planEdits(root, reversedEdits(edits)).edits);
  for (const { path } of edits) disk.removeDraft(root, path);
  try {
    for (;;) {
      const plan = planEdits(root, edits);
      if (plan.conflicts.length > 0) {
        rollBack();
        return plan.conflicts;
      }
      if (writeUnlessChanged(root, plan.edits)) return [];
    }
  } catch (error) {
    for (const { path } of edits) disk.removeDraft(root, path);
    rollBack();
    throw error;
  }
}

/** Passes over a file that the person has saved since it was read, and says whether there was none. */
function writeUnlessChanged(root: string, edits: readonly Edit[]): boolean {
  let isWhole = true;
  // Removals first, since a file may take the place of a folder.
  for (const { path, from, to } of edits.toSorted((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)))) {
    const isUnchanged = (): boolean => disk.sameContent(disk.readVersion(root, path), from);
    if (to) isWhole = disk.writeVersion(root, path, to, isUnchanged) && isWhole;
    else if (isUnchanged()) disk.removeFile(root, path);
    else isWhole = false;
  }
  return isWhole;
}
