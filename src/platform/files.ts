import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { pause } from "./async.ts";
import { groupBy, sum } from "./collections.ts";
import { errorMessage, FileError, orUndefined, systemCode, UserError } from "./errors.ts";
import { realPath } from "./paths.ts";
import { isWindows } from "./system.ts";

const MAX_BYTES = 5_000_000;
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** The file's exact text, BOM and line ends included, or undefined when it does not exist. */
export function readText(path: string, shownAs: string = path): string | undefined {
  const refuse = (message: string, fix: string): FileError =>
    new FileError("unreadable-file", [{ file: shownAs, line: 1, message, fix }]);

  if (!fs.existsSync(path)) return undefined;
  const stats = fs.statSync(path);
  if (!stats.isFile()) throw refuse("This is not a regular file.", "Move it out of the way.");
  if (stats.size > MAX_BYTES) throw refuse("The file is larger than 5 MB.", "Make it smaller.");
  const bytes = fs.readFileSync(path);
  try {
    return utf8.decode(bytes);
  } catch {
    throw refuse("The file is not UTF-8 text.", "Save it with the UTF-8 encoding.");
  }
}

/** A kill leaves the old text or the new, never a part. A link stays a link, and the mode is kept. */
export function writeText(path: string, text: string, { isVital = false } = {}): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  const existing = fs.statSync(path, { throwIfNoEntry: false });
  const target = existing ? fs.realpathSync(path) : path;
  // A fixed name, unlike the libraries' random ones, so that the next write clears what a kill left.
  const draft = join(dirname(target), `.${basename(target)}.agent-patterns-tmp`);
  // A power cut can empty it. That matters if it replaces text, or if later writes depend on it.
  fs.writeFileSync(draft, text, { flush: isVital || existing !== undefined });
  if (existing) fs.chmodSync(draft, existing.mode);
  fs.renameSync(draft, target);
}

export function isFolder(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path).isDirectory();
}

/** Sorted names, and none when there is no such folder. */
export function namesIn(folder: string): string[] {
  return isFolder(folder) ? fs.readdirSync(folder).sort() : [];
}

export function makePrivateFolder(path: string): string {
  fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

// Not Node's rmSync and cpSync. On Windows, many releases from 22 on crash or silently do nothing when a
// path is not ASCII (nodejs/node#61067, #61878). The calls that are used here have no such fault.

// The least that a file takes up.
const BLOCK = 4096;
// A process that is just ending may still write to a folder or, on Windows, hold a file open.
const PASSING_FAULTS = ["EBUSY", "ENOTEMPTY", "EPERM"];
const MAX_TRIES = 6;

/** Removes a file, a link or a whole folder, if it is there. A link is never followed. */
export function removeTree(path: string | Buffer): void {
  for (let tries = 1; ; tries++) {
    try {
      return removeOnce(Buffer.from(path));
    } catch (error) {
      if (tries === MAX_TRIES || !PASSING_FAULTS.includes(systemCode(error) ?? "")) throw error;
      pause(tries * 100);
    }
  }
}

function removeOnce(path: Buffer): void {
  try {
    const stats = fs.lstatSync(path);
    if (!stats.isDirectory()) return fs.unlinkSync(path);
    // Go's module cache, for one, is read-only.
    if ((stats.mode & 0o700) !== 0o700) fs.chmodSync(path, 0o700);
    for (const name of fs.readdirSync(path, "buffer")) removeOnce(below(path, name));
    fs.rmdirSync(path);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR"].includes(systemCode(error) ?? "")) throw error;
  }
}

/** Copies a file or a folder with its links, modes and times, copy-on-write where the file system has that. */
export function copyTree(from: string, to: string, { followLinks = false } = {}): void {
  fs.mkdirSync(dirname(to), { recursive: true });
  // cp is several times quicker than Node 20 on a folder of packages.
  const flags = { linux: ["-a", "--reflink=auto"], darwin: ["-a", "-c"] }[process.platform as string];
  const isTree = !followLinks && fs.lstatSync(from, { throwIfNoEntry: false })?.isDirectory();
  if (flags && isTree && spawnSync("cp", [...flags, "--", from, to]).status === 0) return;
  removeTree(to);
  try {
    copyEntry(Buffer.from(from), Buffer.from(to), followLinks);
  } catch (cause) {
    const message = `${from} could not be copied: ${errorMessage(cause)}`;
    throw new UserError("not-copied", message, "Check its permissions and the disk.", { cause });
  }
}

function copyEntry(from: Buffer, to: Buffer, followLinks: boolean): void {
  const stats = followLinks ? fs.statSync(from) : fs.lstatSync(from);
  if (stats.isDirectory()) {
    fs.mkdirSync(to, { recursive: true });
    for (const name of fs.readdirSync(from, "buffer"))
      copyEntry(below(from, name), below(to, name), followLinks);
    fs.chmodSync(to, stats.mode);
  } else if (stats.isSymbolicLink()) {
    fs.symlinkSync(fs.readlinkSync(from, "buffer"), to, linkKind(from));
  } else if (stats.isFile()) {
    fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE);
    fs.utimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  }
}

export function makeLink(target: string, path: string): void {
  fs.symlinkSync(target, path, linkKind(target));
}

/** Only Windows has kinds of link. It makes a junction without a privilege, and only to a folder. */
function linkKind(leadsTo: string | Buffer): "junction" | "file" {
  return isWindows() && fs.statSync(leadsTo, { throwIfNoEntry: false })?.isDirectory() ? "junction" : "file";
}

/** As bytes, since a name need not be UTF-8. */
function below(folder: Buffer, name: Buffer): Buffer {
  return Buffer.concat([folder, Buffer.from(sep), name]);
}

/** For files that are never written again. One that is there already, or has just gone, is passed over. */
export function linkOrCopy(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (["EEXIST", "ENOENT"].includes(systemCode(error) ?? "")) return;
    // A kill must not leave half a file under the real name.
    fs.copyFileSync(from, `${to}.part`, fs.constants.COPYFILE_FICLONE);
    fs.renameSync(`${to}.part`, to);
  }
}

/** For a file, or a folder with all that is in it. It stops counting at the limit. */
export function isSmallerThan(path: string, bytes: number): boolean {
  let room = bytes;
  const fits = (each: string): boolean => {
    const stats = fs.lstatSync(each, { throwIfNoEntry: false });
    room -= Math.max(stats?.size ?? 0, BLOCK);
    const names = room > 0 && stats?.isDirectory() ? fs.readdirSync(each) : [];
    return room > 0 && names.every((name) => fits(join(each, name)));
  };
  // It may be another user's.
  return orUndefined(() => fits(path)) ?? false;
}

/** The bytes that removing these paths gives back. A file that has a hard link elsewhere gives none. */
export function freeableBytes(paths: readonly string[]): number {
  const found = paths.flatMap((top) => [...stampsUnder(top).keys()].map((part) => top + part));
  const all = found.flatMap((path) => orUndefined(() => fs.lstatSync(path)) ?? []);
  const files = [...groupBy(all, ({ ino }) => ino).values()].filter((it) => it[0]?.nlink === it.length);
  return sum(files.map(([file]) => (file?.isFile() ? file.size : 0)));
}

/** For each file and folder, by its path from the top, something that any write to it changes. */
export type Stamps = Map<string, string>;

/** `skips` matches the names to pass over. */
export function stampsUnder(top: string, skips?: RegExp, from = "", stamps: Stamps = new Map()): Stamps {
  const stats = fs.lstatSync(top + from, { throwIfNoEntry: false });
  if (!stats) return stamps;
  // A move changes the ctime of the top, and a new entry changes that of its folder.
  const time = stats.isDirectory() ? 0 : from === "" ? stats.mtimeMs : stats.ctimeMs;
  stamps.set(from, `${stats.ino} ${stats.mode} ${time}`);
  // A name that is not UTF-8, or a folder that is closed to us, is left out.
  const names = stats.isDirectory() ? orUndefined(() => fs.readdirSync(top + from)) : undefined;
  for (const name of names ?? []) if (!skips?.test(name)) stampsUnder(top, skips, from + sep + name, stamps);
  return stamps;
}

/** Where we keep what belongs to the person, and to no one repository. */
export function stateHome(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "agent-patterns");
}

// A socket's path may have 104 bytes on macOS, where the usual TMPDIR alone takes 56.
const MAX_TEMP_LENGTH = 64;

/** A new private folder, by its real path: the system's own is behind a link on macOS, and a short name on Windows. */
export function makeTempFolder(prefix: string, parent: string = tmpdir()): string {
  return realPath(fs.mkdtempSync(join(parent, prefix)));
}

/** A new folder to give another program as its TMPDIR: short enough to hold a socket, where that can be had. */
export function makeShortTempFolder(): string {
  const usual = makeTempFolder("ap-");
  if (Buffer.byteLength(usual) <= MAX_TEMP_LENGTH || isWindows()) return usual;
  const short = orUndefined(() => makeTempFolder("ap-", "/tmp"));
  if (short) fs.rmdirSync(usual);
  return short ?? usual;
}

/** A folder of this user's that keeps its path. Unlike one in their home it lies below no dot folder, which globs skip. */
export function ownTempFolder(name: string): string {
  const uid = process.getuid?.();
  const folder = makePrivateFolder(join(tmpdir(), `${name}-${uid ?? ""}`));
  const stats = fs.lstatSync(folder);
  if (stats.isDirectory() && (uid === undefined || stats.uid === uid)) return realPath(folder);
  throw new UserError("no-folder", `${folder} is not a folder of yours.`, "Set TMPDIR to another folder.");
}

export function inScratchFolder<Value>(work: (folder: string) => Value): Value {
  const folder = makeTempFolder("agent-patterns-git-");
  try {
    return work(folder);
  } finally {
    removeTree(folder);
  }
}
