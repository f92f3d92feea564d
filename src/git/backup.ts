import { lstatSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import * as z from "zod";
import { askGit, commitOf, git } from "./git.ts";
import { copyPaths, filesUnder, isDependency } from "./ignored.ts";
import type { Snapshot } from "./snapshot.ts";
import { treeChanges, treeOf } from "./trees.ts";

/** The uncommitted files of a work tree, or of a repo inside it, under a ref of that repo. */
export const backupSchema = z.object({
  root: z.string(),
  ref: z.string(),
  tree: z.string(),
  paths: z.array(z.string()),
});

export type Backup = z.infer<typeof backupSchema>;

const MOST_IGNORED = { files: 500, bytes: 1_000_000, bytesInAll: 20_000_000 };

/** One backup for the work tree, and one for each repo in it that has changes. */
export function backUp(
  root: string,
  ref: string,
  { tree, nested }: Pick<Snapshot, "tree" | "nested">,
): Backup[] {
  const changes = treeChanges(root, treeOf(root, commitOf(root, "HEAD")), tree);
  const paths = changes.filter(({ after }) => after).map(({ path }) => path);
  if (changes.length > 0) git(root, ["update-ref", ref, tree]);
  const inner = Object.entries(nested).flatMap(([path, files]) =>
    backUp(join(root, path), ref, { tree: files, nested: {} }),
  );
  return [{ root, ref, tree, paths }, ...inner];
}

/** Small ignored files, such as .env, are copied to a private folder: in git's objects they could be pushed.
 * The copies named in `kept` stay as they are. */
export function backUpIgnored(
  root: string,
  folder: string,
  ignored: Iterable<string>,
  kept: readonly string[],
): void {
  const byDepth = [...ignored]
    .filter((path) => !isDependency(path))
    .sort((a, b) => Number(a.endsWith("/")) - Number(b.endsWith("/")));
  let room = MOST_IGNORED.bytesInAll;
  const files = byDepth
    .flatMap((path) => filesUnder(root, path))
    .slice(0, MOST_IGNORED.files)
    .filter((path) => {
      const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
      if (!stats?.isFile() || stats.size > Math.min(MOST_IGNORED.bytes, room)) return false;
      room -= stats.size;
      return true;
    });
  for (const path of files.filter((each) => !kept.includes(each))) {
    try {
      copyPaths(root, folder, [path]);
    } catch {
      // What we cannot read, a role cannot overwrite.
    }
  }
}

/** The backed-up ignored files that are gone, or have lost something. A log that has grown has not. */
export function lostIgnored(root: string, folder: string): string[] {
  return filesUnder(folder, "./")
    .map((path) => path.slice(2))
    .filter((path) => {
      const file = join(root, path);
      if (!lstatSync(file, { throwIfNoEntry: false })?.isFile()) return true;
      const saved = readFileSync(join(folder, path));
      return (
        lstatSync(file).size < MOST_IGNORED.bytesInAll &&
        !readFileSync(file).subarray(0, saved.length).equals(saved)
      );
    });
}

/** Whether the file is in an ignored folder, as a build is, and not ignored by itself, as .env is. */
export function isInIgnoredFolder(root: string, path: string): boolean {
  return (
    path.includes("/") && askGit(root, ["check-ignore", "--quiet", "--", posix.dirname(path)]) !== undefined
  );
}
