// In any language, a file that no process has read was not tested. Its access time tells, at no cost.
import { lstatSync, readFileSync, utimesSync } from "node:fs";
import { join } from "node:path";

const LONG_AGO = new Date("2001-01-01");

/** Gives a function that lists those of the files that nothing has read since. */
export function watchReads(root: string, files: readonly string[]): () => string[] {
  const stat = (file: string) => lstatSync(join(root, file), { throwIfNoEntry: false });
  const isUnread = (file: string): boolean => stat(file)?.atimeMs === LONG_AGO.getTime();
  // The new modification time makes a build tool read the file, and not its cache.
  const reset = (file: string): void => utimesSync(join(root, file), LONG_AGO, new Date());
  const watched = files.filter((file) => stat(file)?.isFile() && stat(file)?.size);
  const [sample] = watched;
  if (!sample) return () => [];
  reset(sample);
  readFileSync(join(root, sample));
  // This file system keeps no access times.
  if (isUnread(sample)) return () => [];
  watched.forEach(reset);
  return () => watched.filter(isUnread);
}
