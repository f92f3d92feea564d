import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { UserError } from "./errors.ts";
import { makePrivateFolder } from "./files.ts";
import { realPath } from "./paths.ts";
import { isWindows } from "./system.ts";

// A socket's path may have 104 bytes on macOS, where the usual TMPDIR alone takes 56.
const LONGEST_TEMP = 64;

/** A new private folder, by its real path: the system's own is behind a link on macOS, and a short name on Windows. */
export function makeTempFolder(prefix: string, parent: string = tmpdir()): string {
  return realPath(fs.mkdtempSync(join(parent, prefix)));
}

/** A new folder to give another program as its TMPDIR: short enough to hold a socket, where that can be had. */
export function makeShortTempFolder(): string {
  const usual = makeTempFolder("ap-");
  if (Buffer.byteLength(usual) <= LONGEST_TEMP || isWindows()) return usual;
  try {
    const short = makeTempFolder("ap-", "/tmp");
    fs.rmdirSync(usual);
    return short;
  } catch {
    return usual;
  }
}

/** A folder of this user's that keeps its path. Unlike one in their home it lies below no dot folder, which globs skip. */
export function ownTempFolder(name: string): string {
  const uid = process.getuid?.();
  const folder = makePrivateFolder(join(tmpdir(), `${name}-${uid ?? ""}`));
  const stats = fs.lstatSync(folder);
  if (stats.isDirectory() && (uid === undefined || stats.uid === uid)) return realPath(folder);
  throw new UserError({
    code: "no-folder",
    message: `${folder} is not a folder of yours.`,
    hint: "Set TMPDIR to another folder.",
  });
}
