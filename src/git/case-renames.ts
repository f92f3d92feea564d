// Where the disk ignores case, git does too, and its status does not show that Notes.md has become notes.md.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeName } from "../platform/file-names.ts";
import { isSpelledOnDisk } from "../platform/file-versions.ts";
import { type GitContext, git } from "./git.ts";
import type { Repo } from "./repo.ts";

/** Git writes the setting when it makes a repository. Reading the file spares a process in every snapshot. */
export function ignoresCase({ commonDir }: Repo): boolean {
  return /^\s*ignorecase\s*=\s*true/im.test(readFileSync(join(commonDir, "config"), "latin1"));
}

/** The files in `root` that the index has under another spelling: by the old path, the new one. */
export function caseRenames(files: GitContext, root: string): Map<string, string> {
  const list = (...flags: string[]): string[] =>
    git(files, ["-c", "core.ignoreCase=false", "ls-files", "-z", ...flags], { encoding: "latin1" })
      .split("\0")
      .filter(Boolean)
      .map(decodeName);
  const others = list("--others", "--exclude-standard");
  const indexed = others.length > 0 ? list("--cached") : [];
  const byLowerCase = new Map(indexed.map((path) => [path.toLowerCase(), path]));
  const renames = new Map<string, string>();
  for (const to of others) {
    const from = byLowerCase.get(to.toLowerCase());
    if (!from || isSpelledOnDisk(root, from)) continue;
    // An index with both Lib/a and lib/b gets one folder for the two, and nobody has renamed anything.
    const [old, parts] = [from.split("/"), to.split("/")];
    const changed = parts.slice(0, parts.findIndex((part, at) => part !== old[at]) + 1).join("/");
    if (!indexed.some((path) => path.startsWith(`${changed}/`))) renames.set(from, to);
  }
  return renames;
}
