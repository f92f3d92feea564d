// Not Node's rmSync and cpSync. On Windows, many releases from 22 on crash or silently do nothing when a
// path is not ASCII (nodejs/node#61067, #61878). The calls that are used here have no such fault.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, sep } from "node:path";
import { messageOf, systemCode, UserError } from "./errors.ts";
import { isWindows } from "./system.ts";
import { pause } from "./waiting.ts";

// The least that a file takes up.
const BLOCK = 4096;
// A process that is just ending may still write to a folder or, on Windows, hold a file open.
const PASSING_FAULTS = ["EBUSY", "ENOTEMPTY", "EPERM"];
const MOST_TRIES = 6;

/** Removes a file, a link or a whole folder, if it is there. A link is never followed. */
export function removeTree(path: string | Buffer): void {
  for (let tries = 1; ; tries++) {
    try {
      return removeOnce(Buffer.from(path));
    } catch (error) {
      if (tries === MOST_TRIES || !PASSING_FAULTS.includes(systemCode(error) ?? "")) throw error;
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
  const isFolder = !followLinks && fs.lstatSync(from, { throwIfNoEntry: false })?.isDirectory();
  if (flags && isFolder && spawnSync("cp", [...flags, "--", from, to]).status === 0) return;
  removeTree(to);
  try {
    copyEntry(Buffer.from(from), Buffer.from(to), followLinks);
  } catch (cause) {
    const message = `${from} could not be copied: ${messageOf(cause)}`;
    throw new UserError({ code: "not-copied", message, hint: "Check its permissions and the disk.", cause });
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
    return (
      room > 0 && (!stats?.isDirectory() || fs.readdirSync(each).every((name) => fits(join(each, name))))
    );
  };
  try {
    return fits(path);
  } catch {
    return false; // It is another user's.
  }
}

/** Where we keep what belongs to the person, and to no one repository. */
export function stateHome(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "agent-patterns");
}
