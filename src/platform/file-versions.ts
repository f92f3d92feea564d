import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { encodeName } from "./file-names.ts";

/** A file exactly as it is on disk. For a link, `bytes` is its target. */
export interface FileVersion {
  bytes: Buffer;
  mode: number;
  isLink: boolean;
}

// A fixed name, so that the next write clears what a kill left.
const DRAFT = ".agent-patterns-tmp";

export function kindAt(root: string, path: string): "none" | "file" | "folder" | "other" {
  const parent = dirname(path);
  if (parent !== "." && kindAt(root, parent) !== "folder") return "none";
  const stats = lstatSync(encodeName(join(root, path)), { throwIfNoEntry: false });
  if (!stats) return "none";
  return stats.isDirectory() ? "folder" : stats.isFile() || stats.isSymbolicLink() ? "file" : "other";
}

/** Whether the path is there in this very case. On macOS and Windows any other case would open it too. */
export function isSpelledOnDisk(root: string, path: string): boolean {
  const parent = dirname(path);
  if (parent !== "." && !(kindAt(root, parent) === "folder" && isSpelledOnDisk(root, parent))) return false;
  // macOS may store an accent apart from its letter.
  const name = basename(path).normalize();
  return readdirSync(encodeName(join(root, parent))).some((each) => each.normalize() === name);
}

/** It follows no link, also not on the way to the file. */
export function readVersion(root: string, path: string): FileVersion | undefined {
  if (kindAt(root, path) !== "file") return undefined;
  const file = encodeName(join(root, path));
  const stats = lstatSync(file);
  const isLink = stats.isSymbolicLink();
  return {
    bytes: isLink ? readlinkSync(file, "buffer") : readFileSync(file),
    mode: stats.mode & 0o7777,
    isLink,
  };
}

export function sameContent(one: FileVersion | undefined, other: FileVersion | undefined): boolean {
  return one && other ? one.isLink === other.isLink && one.bytes.equals(other.bytes) : one === other;
}

/** A kill leaves the old file or the new, never a part. `mayReplace` is asked at the last moment, and its answer is returned. */
export function writeVersion(
  root: string,
  path: string,
  { bytes, mode, isLink }: FileVersion,
  mayReplace: () => boolean,
): boolean {
  const [file, draft] = [encodeName(join(root, path)), encodeName(join(root, dirname(path), DRAFT))];
  mkdirSync(encodeName(join(root, dirname(path))), { recursive: true });
  removeDraft(root, path);
  if (isLink) symlinkSync(bytes, draft);
  else {
    writeFileSync(draft, bytes, { mode, flush: true });
    chmodSync(draft, mode);
  }
  if (kindAt(root, path) === "folder") rmdirSync(file);
  const isFree = mayReplace();
  if (isFree) renameSync(draft, file);
  else unlinkSync(draft);
  return isFree;
}

/** Removes what a write of this file may have left when it was killed. */
export function removeDraft(root: string, path: string): void {
  const draft = join(dirname(path), DRAFT);
  if (kindAt(root, draft) === "file") unlinkSync(encodeName(join(root, draft)));
}

/** Removes the folders that this leaves empty too, as git does. */
export function removeFile(root: string, path: string): void {
  if (kindAt(root, path) === "file") unlinkSync(encodeName(join(root, path)));
  try {
    for (let rest = dirname(path); rest !== "."; rest = dirname(rest))
      rmdirSync(encodeName(join(root, rest)));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}
