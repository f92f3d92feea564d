import { posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { GitContext } from "./git.ts";
import { readFile } from "./trees.ts";

export function isIgnoreFile(path: string): boolean {
  return posix.basename(path) === ".gitignore";
}

/** Whether the .gitignore files of `tree` ignore a path. Git can answer that only for files on disk. */
export function ignoredIn(repo: GitContext, tree: string): (path: string) => boolean {
  const rules = new Map<string, Ignore>();
  const rulesOf = (folder: string): Ignore => {
    const found =
      rules.get(folder) ??
      ignore({ ignoreCase: false, allowRelativePaths: true }).add(
        readFile(repo, tree, `${folder}.gitignore`) ?? "",
      );
    rules.set(folder, found);
    return found;
  };
  return (path) => {
    const folders = ["", ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
    // The deepest file that has a rule for the path decides.
    const verdicts = folders.map((folder) => rulesOf(folder).test(path.slice(folder.length)));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  };
}
