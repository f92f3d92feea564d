// Git prints C:/Users/me where Node has C:\Users\me, and Windows ignores case. So paths are never compared as text.
import { posix, win32 } from "node:path";
import { isWindows } from "./system.ts";

const rules = (): typeof posix => (isWindows() ? win32 : posix);

/** A path that git printed, as Node would write it. */
export function nativePath(path: string): string {
  return rules().normalize(path);
}

/** A path as git and a POSIX shell read it. */
export function withSlashes(path: string): string {
  return path.replaceAll(rules().sep, "/");
}

/** The way down from `folder` to `path`, with slashes. Empty for the folder itself, and undefined outside it. */
export function pathWithin(folder: string, path: string): string | undefined {
  const way = rules().relative(folder, path);
  return rules().isAbsolute(way) || way.split(rules().sep)[0] === ".." ? undefined : withSlashes(way);
}

export function isWithin(folder: string, path: string): boolean {
  return pathWithin(folder, path) !== undefined;
}

export function isSamePath(one: string, other: string): boolean {
  return pathWithin(one, other) === "";
}
