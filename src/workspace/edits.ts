import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { git } from "../git/git.ts";
import { mergeBytes } from "../git/merge.ts";
import { inScratchFolder, isSubmodule, type TreeChange, withEntries } from "../git/trees.ts";
import {
  type FileVersion,
  isSpelledOnDisk,
  kindAt,
  readVersion,
  sameContent,
} from "../platform/file-versions.ts";
import { exportFiles, type Store } from "./store.ts";

// Works out what applying a change would write. It writes nothing itself.

/** One file, before and after. Undefined is no file. */
export interface Edit {
  path: string;
  from?: FileVersion;
  to?: FileVersion;
}

export interface EditPlan {
  /** Each `from` is the file as it is on disk. */
  edits: Edit[];
  conflicts: string[];
}

const CONFLICT = "conflict";
const LINE = /(?<=^|\n)([^\n]*?)(\r?\n)/g;

/** These changes between two trees, as a checkout would have the files. */
export function editsOf(store: Store, from: string, to: string, changes: readonly TreeChange[]): Edit[] {
  const files = changes.filter((change) => !isSubmodule(change));
  return inScratchFolder((folder) => {
    const versions = (side: "before" | "after", tree: string): (FileVersion | undefined)[] => {
      const paths = files.flatMap((change) => (change[side] ? change.path : []));
      exportFiles(store, tree, paths, join(folder, side), join(folder, "index"));
      return files.map((change) => (change[side] ? readVersion(join(folder, side), change.path) : undefined));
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
  const byPath = new Map<string, Edit[]>();
  for (const edit of options) byPath.set(edit.path, [...(byPath.get(edit.path) ?? []), edit]);
  return [...byPath].flatMap(([path, edits]) => {
    if (edits.length === 1 && due.has(path)) return edits;
    const now = readVersion(root, path);
    const exact = edits.find(({ from }) => sameContent(now, from));
    if (exact || !due.has(path)) return exact ?? [];
    return edits.find((edit) => mergeVersions(now, edit) !== CONFLICT) ?? edits.slice(0, 1);
  });
}

export function reversedEdits(edits: readonly Edit[]): Edit[] {
  return edits.map(({ path, from, to }) => ({ path, from: to, to: from })).reverse();
}

/** Merges the edits, in order, with the files in `root` as they are now. */
export function planEdits(root: string, wanted: readonly Edit[]): EditPlan {
  const planned = new Map<string, Edit>();
  const conflicts = new Set<string>();
  const spellings = new Map(wanted.map(({ path }) => [path.toLowerCase(), path]));
  const renamed = new Set(
    wanted.flatMap(({ path }) => (spellings.get(path.toLowerCase()) === path ? [] : path.toLowerCase())),
  );
  for (const edit of wanted) {
    const { path } = edit;
    // After a rename that changes only the case, both names may open the one file.
    const isOtherName = renamed.has(path.toLowerCase()) && !isSpelledOnDisk(root, path);
    const onDisk = isOtherName ? undefined : readVersion(root, path);
    const soFar = planned.get(path) ?? { path, from: onDisk, to: onDisk };
    const merged = mergeVersions(soFar.to, edit);
    if (merged === CONFLICT) conflicts.add(path);
    else planned.set(path, { ...soFar, to: merged });
  }
  const edits = [...planned.values()].filter(
    ({ from, to }) => !sameContent(from, to) || from?.mode !== to?.mode,
  );
  const removed = new Set(edits.flatMap(({ path, to }) => (to ? [] : path)));
  for (const { path, to } of edits) if (to && isBlocked(root, path, removed)) conflicts.add(path);
  return { edits: edits.filter(({ path }) => !conflicts.has(path)), conflicts: [...conflicts] };
}

function mergeVersions(now: FileVersion | undefined, edit: Edit): FileVersion | undefined | typeof CONFLICT {
  const [ends, edited] = [lineEndsIn(now), lineEndsIn(edit.from)];
  const [usual] = edited;
  if (!now || !usual || edited.length > 1 || ends.every((end) => end === usual))
    return mergeContents(now, edit);

  // Git may store LF for a file that the person keeps with CRLF, or with both. That is no edit of theirs.
  const merged = mergeContents(
    withLineEnds(now, () => usual),
    edit,
  );
  if (merged === CONFLICT || !merged || lineEndsIn(merged).length === 0) return merged;
  const theirs = new Map(
    [...now.bytes.toString("latin1").matchAll(LINE)].map(([, line, end]) => [line, end]),
  );
  return withLineEnds(merged, (line) => theirs.get(line) ?? ends[0] ?? usual);
}

function mergeContents(
  now: FileVersion | undefined,
  { from, to }: Edit,
): FileVersion | undefined | typeof CONFLICT {
  if (!now || !from || !to || now.isLink || from.isLink || to.isLink)
    return sameContent(now, from) ? to : sameContent(now, to) ? now : CONFLICT;
  // Only the bits that the edit changes, so that a private file stays private.
  const changed = from.mode ^ to.mode;
  const mode = (now.mode & ~changed) | (to.mode & changed);
  if (sameContent(now, from)) return { ...to, mode };
  if (sameContent(now, to) || sameContent(from, to)) return { ...now, mode };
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
    if (kindAt(root, each) !== "folder") return removed.has(each);
    const names = readdirSync(join(root, each));
    return names.length === 0 ? each === path : names.every((name) => goes(`${each}/${name}`));
  };
  if (["folder", "other"].includes(kindAt(root, path)) && !goes(path)) return true;
  for (let parent = dirname(path); parent !== "."; parent = dirname(parent))
    if (["file", "other"].includes(kindAt(root, parent)) && !removed.has(parent)) return true;
  return false;
}

/** The tree that a snapshot would give once these edits are written. */
export function withEdits(store: Store, tree: string, edits: readonly Edit[]): string {
  const changes = edits.map(({ path, to }) => {
    if (!to) return { path };
    const id = git(store, ["hash-object", "-w", "--stdin", ...(to.isLink ? [] : [`--path=${path}`])], {
      input: to.bytes,
    });
    return { path, after: `${to.isLink ? "120000" : to.mode & 0o100 ? "100755" : "100644"} ${id}` };
  });
  return withEntries(store, tree, changes);
}
