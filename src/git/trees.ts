import { readFileSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import ignore from "ignore";
import { compact, memoize } from "../platform/collections.ts";
import { decodeName, encodeName } from "../platform/file-versions.ts";
import { inScratchFolder } from "../platform/files.ts";
import { type GitContext, git, listGit, NO_REPOSITORY, runGit, tryGit } from "./git.ts";

/** `<mode> <object id>`, as git lists a file of a tree. */
export type TreeEntry = string;

/** One path in two trees. Undefined is no file. */
export type TreeChange = { path: string; before?: TreeEntry; after?: TreeEntry };

export function isSubmodule({ before, after }: TreeChange): boolean {
  return [before, after].some((entry) => entry?.startsWith("160000"));
}

/** With no commit, the empty tree. */
export function resolveTree(repo: GitContext, commit: string | undefined): string {
  if (!commit) return git(repo, ["hash-object", "-w", "-t", "tree", "--stdin"], { input: "" });
  return git(repo, ["rev-parse", `${commit}^{tree}`], { reads: [commit] });
}

export function hasObject(repo: GitContext, id: string): boolean {
  return tryGit(repo, ["cat-file", "-e", id]) !== undefined;
}

export function readFile(repo: GitContext, tree: string, path: string): string | undefined {
  return tryGit(repo, ["cat-file", "blob", `${tree}:${path}`], { reads: [tree] });
}

// Every run looks into both, so one listing answers for the two.
const USUAL_FOLDERS = [".", ".github"];

/** The names in one folder of the tree. */
export function listFolder(repo: GitContext, tree: string, folder: string): string[] {
  const [parent, isUsual] = [posix.dirname(folder), USUAL_FOLDERS.includes(folder)];
  const isThere = (): boolean =>
    parent !== folder && listFolder(repo, tree, parent).includes(posix.basename(folder));
  if (!isUsual && !isThere()) return [];
  const folders = (isUsual ? USUAL_FOLDERS : [folder]).map((each) => `${each}/`);
  const args = ["ls-tree", "-t", "-z", "--name-only", "--full-tree", tree, "--", ...folders];
  const isInFolder = (path: string): boolean => posix.dirname(path) === posix.join(folder, ".");
  const paths = listGit(repo, args, { reads: [tree] }).filter(isInFolder);
  return paths.map((path) => posix.basename(path));
}

/** For files that are mostly not there: one listing answers for a whole folder. */
export function readIfListed(repo: GitContext, tree: string, path: string): string | undefined {
  const isListed = listFolder(repo, tree, posix.dirname(path)).includes(posix.basename(path));
  return isListed ? readFile(repo, tree, path) : undefined;
}

export function treeChanges(repo: GitContext, from: string, to: string): TreeChange[] {
  if (from === to) return [];
  const args = ["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to];
  const raw = git(repo, args, { encoding: "latin1", reads: [from, to] });
  const entry = (mode = "", id = ""): TreeEntry | undefined =>
    /^0+$/.test(mode) ? undefined : `${mode} ${id}`;
  const lines = [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)/g)];
  return lines.map(([, modeA, modeB, idA, idB, path = ""]) => ({
    path: decodeName(path),
    before: entry(modeA, idA),
    after: entry(modeB, idB),
  }));
}

export function changedPaths(repo: GitContext, from: string, to: string): string[] {
  return treeChanges(repo, from, to).map(({ path }) => path);
}

/** The tree with these paths set to their `after`. */
export function withEntries(repo: GitContext, tree: string, changes: readonly TreeChange[]): string {
  if (changes.length === 0) return tree;
  return inScratchFolder((folder) => {
    const indexed = withIndex(repo, join(folder, "index"));
    git(indexed, ["read-tree", tree]);
    setEntries(indexed, changes);
    // A sparse or partial clone lacks some files.
    return git(indexed, ["write-tree", "--missing-ok"]);
  });
}

export function reversed(changes: readonly TreeChange[]): TreeChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

export function setEntries(repo: GitContext, changes: readonly TreeChange[]): void {
  const gone = changes.flatMap(({ path, after }) => (after ? [] : path));
  const set = changes.flatMap(({ path, after }) => (after ? `${after}\t${path}` : []));
  if (gone.length > 0)
    git(repo, ["update-index", "-z", "--force-remove", "--stdin"], { input: nulList(gone) });
  if (set.length > 0) git(repo, ["update-index", "-z", "--replace", "--index-info"], { input: nulList(set) });
}

/** Stores the content, and gives its entry for a tree. */
export function writeBlob(repo: GitContext, input: string | Buffer, mode = "100644", flag = ""): TreeEntry {
  return `${mode} ${git(repo, compact(["hash-object", "-w", "--stdin", flag]), { input })}`;
}

/** Every path in the tree. */
export function listTree(repo: GitContext, tree: string): string[] {
  return listGit(repo, ["ls-tree", "-r", "-z", "--name-only", tree]);
}

/** The same repository with an index of ours, so that what the person has staged is never touched. */
export function withIndex(repo: GitContext, index: string): GitContext {
  const { cwd, env, config = [] } = typeof repo === "string" ? { cwd: repo } : repo;
  // A split index keeps its other half in git's own folder, where ours would leave litter.
  return { cwd, env: { ...env, GIT_INDEX_FILE: index }, config: [...config, "core.splitIndex=false"] };
}

export function nulList(items: readonly string[]): Buffer {
  return encodeName(items.map((item) => `${item}\0`).join(""));
}

/** The text files of `tree` that match. `search` is in the words of `git grep`. */
export function grepTree(repo: GitContext, tree: string, search: string[]): string[] {
  const found = tryGit(repo, ["grep", "-l", "-z", "-I", ...search, tree]) ?? "";
  return found.split("\0").flatMap((line) => line.slice(tree.length + 1) || []);
}

export function isIgnoreFile(path: string): boolean {
  return posix.basename(path) === ".gitignore";
}

/** Whether the .gitignore files of `tree` ignore a path. Git can answer that only for files on disk. */
export function ignoredIn(repo: GitContext, tree: string): (path: string) => boolean {
  const options = { ignoreCase: false, allowRelativePaths: true };
  const rulesOf = memoize((at: string) => ignore(options).add(readFile(repo, tree, `${at}.gitignore`) ?? ""));
  return (path) => {
    const folders = ["", ...[...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))];
    // The deepest file that has a rule for the path decides.
    const verdicts = folders.map((folder) => rulesOf(folder).test(path.slice(folder.length)));
    return verdicts.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  };
}

/** Reads patterns as .gitignore does. It also takes `./` for the root, and `{a,b}` as a shell does. */
export function pathMatcher(patterns: readonly string[]): (path: string) => boolean {
  const expand = (pattern: string): string[] => {
    const [, before, choices, after] = /^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/.exec(pattern) ?? [];
    return choices?.split(",").flatMap((choice) => expand(`${before}${choice}${after}`)) ?? [pattern];
  };
  const rules = patterns.flatMap(expand).map((pattern) => pattern.replace(/^(!?)\.\//, "$1/"));
  // Whoever names `app/[id]/` means that folder, which to git is a choice of two letters.
  const escaped = rules.map((rule) => rule.replace(/(?<!\\)[[\]]/g, "\\$&"));
  const literal = escaped.filter((rule) => !rules.includes(rule));
  const matcher = ignore({ ignoreCase: false, allowRelativePaths: true }).add([...literal, ...rules]);
  return (path) => matcher.ignores(path);
}

// `git merge-tree` can do this only since git 2.40.

const SIDES = ["the person", "before", "the team"];

export type MergedTree = { tree: string; conflicts: string[] };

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
export function mergeTrees(repo: GitContext, ours: string, base: string, theirs: string): MergedTree {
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
    return [{ path, after: writeBlob(repo, bytes, mode) }];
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
