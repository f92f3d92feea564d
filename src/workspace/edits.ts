import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { mergeBytes } from "../git/merge.ts";
import { inScratchFolder, isSubmodule, type TreeChange } from "../git/trees.ts";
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
  const { from, to } = withLineEndsOf(now, edit);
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

/** Git may store LF for a file that the person keeps with CRLF, or the other way round. That is no edit of theirs. */
function withLineEndsOf(now: FileVersion | undefined, edit: Edit): Edit {
  const [ends, edited] = [lineEndIn(now), lineEndIn(edit.from)];
  if (!ends || !edited || ends === edited) return edit;
  const convert = (file: FileVersion | undefined): FileVersion | undefined =>
    file && lineEndIn(file)
      ? { ...file, bytes: Buffer.from(file.bytes.toString("latin1").replace(/\r?\n/g, ends), "latin1") }
      : file;
  return { ...edit, from: convert(edit.from), to: convert(edit.to) };
}

/** Undefined unless it is text whose lines all end alike. */
function lineEndIn(file: FileVersion | undefined): string | undefined {
  if (!file || file.isLink || file.bytes.includes(0)) return undefined;
  const ends = new Set(file.bytes.toString("latin1").match(/\r?\n/g));
  return ends.size === 1 ? [...ends][0] : undefined;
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
