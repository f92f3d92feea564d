import { createHash } from "node:crypto";
import { cpSync, type Dirent, existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { git } from "./git.ts";

// Installed packages and tools' caches. A set-up makes them again, so they are nobody's work.
const DEPENDENCY =
  /(^|\/)(node_modules|\.venv|venv|vendor|target|obj|__pycache__|\.(tox|nox|gradle|cache|yarn|pnpm-store|\w+_cache)|[^/]+\.egg-info)(\/|$)|\.pyc$/;
const MOST_LISTED = 2000;

export function isDependency(path: string): boolean {
  return DEPENDENCY.test(path);
}

/** For each path, a text that changes when the path is written to. */
export function fingerprints(root: string, paths: readonly string[]): Map<string, string> {
  const stamp = (path: string): string => {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    return `${path} ${stats?.size} ${stats?.mtimeMs}`;
  };
  const ofFolder = (path: string): string =>
    createHash("sha256").update(filesUnder(root, path).map(stamp).join("\n")).digest("hex");
  return new Map(
    paths.map((path) => [path, path.endsWith("/") && !isDependency(path) ? ofFolder(path) : stamp(path)]),
  );
}

/** The paths that are new or were written to between two sets of fingerprints. */
export function writtenBetween(before: Map<string, string>, after: Map<string, string>): string[] {
  return [...after].flatMap(([path, print]) => (before.get(path) === print ? [] : path));
}

/** The first files below a folder, or the file itself. */
export function filesUnder(root: string, path: string): string[] {
  const files: string[] = [];
  const queue = [path];
  for (const next of queue) {
    if (files.length >= MOST_LISTED) break;
    if (!next.endsWith("/")) files.push(next);
    else
      for (const entry of entriesOf(join(root, next)))
        queue.push(next + entry.name + (entry.isDirectory() ? "/" : ""));
  }
  return files;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !isDependency(name));
  } catch {
    return []; // It is gone, or is another user's.
  }
}

/** The untracked files that these paths or globs name. */
export function untrackedMatching(root: string, globs: readonly string[]): string[] {
  if (globs.length === 0) return [];
  const specs = globs.map((glob) => `:(glob)${glob.replace(/^\.\//, "")}`);
  return git(root, ["ls-files", "--others", "-z", "--", ...specs])
    .split("\0")
    .filter(Boolean);
}

export function copyPaths(from: string, to: string, paths: readonly string[]): void {
  for (const path of paths.filter((each) => existsSync(join(from, each))))
    cpSync(join(from, path), join(to, path), { recursive: true, verbatimSymlinks: true });
}
