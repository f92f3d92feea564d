import { lstatSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { HOOK_PROGRAM } from "../package.ts";
import { orUndefined } from "../platform/errors.ts";
import { isSmallerThan, makeTempFolder, removeTree } from "../platform/files.ts";
import { runUnattended } from "../platform/processes.ts";

/** For each file and folder, by its path from the top, something that any write to it changes. */
export type Stamps = Map<string, string>;

/** `skips` matches the names to pass over. */
export function stampsUnder(top: string, skips?: RegExp, from = "", stamps: Stamps = new Map()): Stamps {
  const stats = lstatSync(top + from, { throwIfNoEntry: false });
  if (!stats) return stamps;
  // A move changes the ctime of the top, and a new entry changes that of its folder.
  const time = stats.isDirectory() ? 0 : from === "" ? stats.mtimeMs : stats.ctimeMs;
  stamps.set(from, `${stats.ino} ${stats.mode} ${time}`);
  // A name that is not UTF-8, or a folder that is closed to us, is left out.
  const names = stats.isDirectory() ? orUndefined(() => readdirSync(top + from)) : undefined;
  for (const name of names ?? []) if (!skips?.test(name)) stampsUnder(top, skips, from + sep + name, stamps);
  return stamps;
}

/** Writes one file or folder anew, by its path from the top. */
type Restore = (part: string) => void;

/** A folder of packages that serves trial after trial. Finding what one has changed is far cheaper than a new copy. */
export class PackageFolder {
  readonly #stamps: Stamps;
  #isShelved = false;

  /** It waits at `shelf` between trials. What a set-up has installed has no `restore`, and is lost if it changes. */
  constructor(
    readonly path: string,
    private shelf: string,
    private restore?: Restore,
  ) {
    this.#stamps = stampsUnder(path);
  }

  shelve(): void {
    // Another folder at this path may be the person's own, behind a link that a trial has made.
    const inode = orUndefined(() => lstatSync(this.path).ino);
    if (this.#isShelved || !this.#stamps.get("")?.startsWith(`${inode} `)) return;
    mkdirSync(dirname(this.shelf), { recursive: true });
    renameSync(this.path, this.shelf);
    this.#isShelved = true;
  }

  /** Puts it back as it first was. False if that cannot be done, and then it is gone. */
  putBack(): boolean {
    const isTaken = (): unknown => lstatSync(this.path, { throwIfNoEntry: false });
    const isFree = orUndefined(() => lstatSync(dirname(this.path)).isDirectory() && !isTaken());
    if (!this.#isShelved || !isFree) return false;
    renameSync(this.shelf, this.path);
    this.#isShelved = false;
    if (this.#repair()) return true;
    removeTree(this.path);
    return false;
  }

  #repair(): boolean {
    const [first, now] = [this.#stamps, stampsUnder(this.path)];
    let repaired: string | undefined;
    // Both list a folder just before what is in it.
    const isTop = (part: string): boolean => repaired === undefined || !part.startsWith(repaired + sep);
    for (const part of now.keys())
      if (!first.has(part) && isTop(part)) {
        removeTree(this.path + part);
        repaired = part;
      }
    repaired = undefined;
    for (const [part, stamp] of [...first]) {
      if (now.get(part) === stamp || !isTop(part)) continue;
      if (!this.restore) return false;
      removeTree(this.path + part);
      this.restore(part);
      stampsUnder(this.path, undefined, part, first);
      repaired = part;
    }
    return true;
  }
}

const MAX_REMOVED_AT_ONCE = 8_000_000;

/** Removing many files takes seconds, for which nobody should wait. So they are moved below `parent`, and go from there. */
export function removeSoon(paths: string[], parent: string): void {
  const large = paths.filter((path) => !isSmallerThan(path, MAX_REMOVED_AT_ONCE));
  const trash = large.length > 0 && makeTempFolder("agent-patterns-trash-", parent);
  for (const [index, path] of paths.entries())
    if (trash && large.includes(path)) renameSync(path, join(trash, String(index)));
    else removeTree(path);
  if (trash) runUnattended([process.execPath, HOOK_PROGRAM, "remove", trash]);
}
