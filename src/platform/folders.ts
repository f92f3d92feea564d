import { spawnSync } from "node:child_process";
import {
  constants,
  copyFileSync,
  cpSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { systemCode, UserError } from "./errors.ts";

// The least that a file takes up.
const BLOCK = 4096;

/** Where we keep what belongs to the person, and to no one repository. */
export function stateHome(env: NodeJS.ProcessEnv): string {
  return join(env.XDG_STATE_HOME || join(homedir(), ".local", "state"), "agent-patterns");
}

/** A folder counts as inside itself. */
export function isInside(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest.split(sep)[0] !== ".." && !isAbsolute(rest);
}

/** Copies a file or a folder with its links and times, copy-on-write where the file system has that. */
export function copyTree(from: string, to: string): void {
  mkdirSync(dirname(to), { recursive: true });
  // cp is several times quicker than Node 20 on a folder of packages.
  const flags = { linux: ["-a", "--reflink=auto"], darwin: ["-a", "-c"] }[process.platform as string];
  if (flags && spawnSync("cp", [...flags, "--", from, to]).status === 0) return;
  removeTree(to);
  try {
    cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  } catch (cause) {
    const message = `${from} could not be copied: ${(cause as Error).message}`;
    throw new UserError({ code: "not-copied", message, hint: "Check its permissions and the disk.", cause });
  }
}

/** For files that are never written again. One that is there already, or has just gone, is passed over. */
export function linkOrCopy(from: string, to: string): void {
  try {
    linkSync(from, to);
  } catch (error) {
    if (["EEXIST", "ENOENT"].includes(systemCode(error) ?? "")) return;
    // A kill must not leave half a file under the real name.
    copyFileSync(from, `${to}.part`, constants.COPYFILE_FICLONE);
    renameSync(`${to}.part`, to);
  }
}

export function removeTree(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    // A tool may have left a read-only folder, as Go's module cache is.
    spawnSync("chmod", ["-R", "u+rwX", folder]);
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** For a file, or a folder with all that is in it. It stops counting at the limit. */
export function isSmallerThan(path: string, bytes: number): boolean {
  let room = bytes;
  const fits = (each: string): boolean => {
    const stats = lstatSync(each, { throwIfNoEntry: false });
    room -= Math.max(stats?.size ?? 0, BLOCK);
    return room > 0 && (!stats?.isDirectory() || readdirSync(each).every((name) => fits(join(each, name))));
  };
  try {
    return fits(path);
  } catch {
    return false; // It is another user's.
  }
}
