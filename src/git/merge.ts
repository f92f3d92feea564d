import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type GitContext, git, NO_REPOSITORY, runGit } from "./git.ts";
import { inScratchFolder, type TreeChange, type TreeEntry, treeChanges, withEntries } from "./trees.ts";

// `git merge-tree` can do this only since git 2.40.

const SIDES = ["the person", "before", "the team"];

/** A three-way merge of lines. Unless it is clean, `bytes` has conflict markers, or is `ours` for a binary file. */
export function mergeBytes(ours: Buffer, base: Buffer, theirs: Buffer): { bytes: Buffer; isClean: boolean } {
  return inScratchFolder((folder) => {
    for (const [index, bytes] of [ours, base, theirs].entries())
      writeFileSync(join(folder, `${index}`), bytes);
    const labels = SIDES.flatMap((side) => ["-L", side]);
    const { ok } = runGit({ cwd: folder, env: NO_REPOSITORY }, ["merge-file", ...labels, "0", "1", "2"]);
    return { bytes: readFileSync(join(folder, "0")), isClean: ok };
  });
}

export function hasConflictMarkers(text: string): boolean {
  return text.includes(`<<<<<<< ${SIDES[0]}`) || text.includes(`>>>>>>> ${SIDES[2]}`);
}

/** `ours` with the change from `base` to `theirs`. A conflict is marked in its file, or else ours stands. */
export function mergeTrees(
  repo: GitContext,
  ours: string,
  base: string,
  theirs: string,
): { tree: string; conflicts: string[] } {
  if (ours === base) return { tree: theirs, conflicts: [] };
  const own = new Map(treeChanges(repo, base, ours).map(({ path, after }) => [path, after]));
  const added = [...own].flatMap(([path, entry]) => (entry ? path : []));
  const conflicts: string[] = [];
  const merged = treeChanges(repo, base, theirs).flatMap((change): TreeChange[] => {
    const { path, before, after } = change;
    const entry = own.get(path);
    const isInTheWay = (other: string): boolean =>
      other.startsWith(`${path}/`) || path.startsWith(`${other}/`);
    if (!own.has(path) && !(after && added.some(isInTheWay))) return [change];
    if (entry === after) return [];
    if (!isFile(entry) || !isFile(after) || (before && !isFile(before))) {
      conflicts.push(path);
      return [];
    }
    const { bytes, isClean } = mergeBytes(bytesIn(repo, entry), bytesIn(repo, before), bytesIn(repo, after));
    if (!isClean) conflicts.push(path);
    const mode = (before?.slice(0, 6) === after.slice(0, 6) ? entry : after).slice(0, 6);
    return [{ path, after: `${mode} ${git(repo, ["hash-object", "-w", "--stdin"], { input: bytes })}` }];
  });
  return { tree: withEntries(repo, ours, merged), conflicts };
}

function isFile(entry: TreeEntry | undefined): entry is TreeEntry {
  return entry?.startsWith("100") === true;
}

function bytesIn(repo: GitContext, entry: TreeEntry | undefined): Buffer {
  if (!entry) return Buffer.alloc(0);
  // Unlike `cat-file blob`, this ends in a line end of its own, and so keeps the file's last one.
  const output = git(repo, ["cat-file", "--batch"], { input: `${entry.slice(7)}\n`, encoding: "latin1" });
  return Buffer.from(output.slice(output.indexOf("\n") + 1), "latin1");
}
