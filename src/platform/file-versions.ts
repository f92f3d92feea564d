// Files byte for byte, whatever their names hold.

import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { basename, dirname, join } from "node:path";

// A file's name is bytes, and need not be UTF-8. As in Python, a stray byte becomes a lone surrogate, so that
// the name survives being a string.

const ESCAPE = 0xdc00;

/** `raw` holds one byte in each character, as `latin1` reads them. */
export function decodeName(raw: string): string {
  const bytes = Buffer.from(raw, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  return String.fromCharCode(...[...bytes].map((byte) => (byte < 0x80 ? byte : ESCAPE + byte)));
}

export function encodeName(name: string): Buffer {
  const parts = name.split(/([\uDC80-\uDCFF])/u);
  return Buffer.concat(
    parts.map((part, index) => (index % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE) : Buffer.from(part))),
  );
}

/** A file exactly as it is on disk. For a link, `bytes` is its target. */
export type FileVersion = { bytes: Buffer; mode: number; isLink: boolean };

// A fixed name, so that the next write clears what a kill left.
const DRAFT = ".agent-patterns-tmp";

export function kindAt(root: string, path: string): "none" | "file" | "folder" | "other" {
  const parent = dirname(path);
  if (parent !== "." && kindAt(root, parent) !== "folder") return "none";
  const stats = fs.lstatSync(encodeName(join(root, path)), { throwIfNoEntry: false });
  if (!stats) return "none";
  return stats.isDirectory() ? "folder" : stats.isFile() || stats.isSymbolicLink() ? "file" : "other";
}

/** Whether the path is there in this very case. On macOS and Windows any other case would open it too. */
export function isSpelledOnDisk(root: string, path: string): boolean {
  const parent = dirname(path);
  if (parent !== "." && !(kindAt(root, parent) === "folder" && isSpelledOnDisk(root, parent))) return false;
  // macOS may store an accent apart from its letter.
  const name = basename(path).normalize();
  return fs.readdirSync(encodeName(join(root, parent))).some((each) => each.normalize() === name);
}

/** It follows no link, also not on the way to the file. */
export function readVersion(root: string, path: string): FileVersion | undefined {
  if (kindAt(root, path) !== "file") return undefined;
  const file = encodeName(join(root, path));
  const stats = fs.lstatSync(file);
  const isLink = stats.isSymbolicLink();
  const bytes = isLink ? fs.readlinkSync(file, "buffer") : fs.readFileSync(file);
  return { bytes, mode: stats.mode & 0o7777, isLink };
}

export function sameContent(one: FileVersion | undefined, other: FileVersion | undefined): boolean {
  return one && other ? one.isLink === other.isLink && one.bytes.equals(other.bytes) : one === other;
}

/** A kill leaves the old file or the new, never a part. `canWrite` is asked at the last moment, and its answer is returned. */
export function writeVersion(root: string, path: string, to: FileVersion, canWrite: () => boolean): boolean {
  const { bytes, mode, isLink } = to;
  const [file, draft] = [encodeName(join(root, path)), encodeName(join(root, dirname(path), DRAFT))];
  fs.mkdirSync(encodeName(join(root, dirname(path))), { recursive: true });
  removeDraft(root, path);
  if (isLink) fs.symlinkSync(bytes, draft);
  else {
    fs.writeFileSync(draft, bytes, { mode, flush: true });
    fs.chmodSync(draft, mode);
  }
  if (kindAt(root, path) === "folder") fs.rmdirSync(file);
  const isFree = canWrite();
  if (isFree) fs.renameSync(draft, file);
  else fs.unlinkSync(draft);
  return isFree;
}

/** Removes what a write of this file may have left when it was killed. */
export function removeDraft(root: string, path: string): void {
  const draft = join(dirname(path), DRAFT);
  if (kindAt(root, draft) === "file") fs.unlinkSync(encodeName(join(root, draft)));
}

/** Removes the folders that this leaves empty too, as git does. */
export function removeFile(root: string, path: string): void {
  if (kindAt(root, path) === "file") fs.unlinkSync(encodeName(join(root, path)));
  try {
    for (let rest = dirname(path); rest !== "."; rest = dirname(rest))
      fs.rmdirSync(encodeName(join(root, rest)));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}
