import { join } from "node:path";
import { decodeName, encodeName } from "../platform/file-names.ts";
import { removeTree } from "../platform/folders.ts";
import { makeTempFolder } from "../platform/temp.ts";
import { askGit, type GitContext, git } from "./git.ts";

/** `<mode> <object id>`, as git lists a file of a tree. */
export type TreeEntry = string;

/** One path in two trees. Undefined is no file. */
export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

export function isSubmodule({ before, after }: TreeChange): boolean {
  return [before, after].some((entry) => entry?.startsWith("160000"));
}

// By a commit's full id, which names one tree for good.
const trees = new Map<string, string>();

/** With no commit, the empty tree. */
export function treeOf(repo: GitContext, commit: string | undefined): string {
  if (!commit) return git(repo, ["hash-object", "-w", "-t", "tree", "--stdin"], { input: "" });
  const tree = trees.get(commit) ?? git(repo, ["rev-parse", `${commit}^{tree}`]);
  if (commit.length === tree.length && /^[0-9a-f]+$/.test(commit)) trees.set(commit, tree);
  return tree;
}

export function hasObject(repo: GitContext, id: string): boolean {
  return askGit(repo, ["cat-file", "-e", id]) !== undefined;
}

export function readFile(repo: GitContext, tree: string, path: string): string | undefined {
  return askGit(repo, ["cat-file", "blob", `${tree}:${path}`]);
}

export function treeChanges(repo: GitContext, from: string, to: string): TreeChange[] {
  if (from === to) return [];
  const raw = git(repo, ["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to], { encoding: "latin1" });
  const entry = (mode = "", id = ""): TreeEntry | undefined =>
    /^0+$/.test(mode) ? undefined : `${mode} ${id}`;
  return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)/g)].map(
    ([, modeA, modeB, idA, idB, path = ""]) => ({
      path: decodeName(path),
      before: entry(modeA, idA),
      after: entry(modeB, idB),
    }),
  );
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
    return git(indexed, ["write-tree"]);
  });
}

export function reversed(changes: readonly TreeChange[]): TreeChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

export function setEntries(repo: GitContext, changes: readonly TreeChange[]): void {
  const update = (flags: string[], lines: string[]): void => {
    if (lines.length > 0) git(repo, ["update-index", "-z", ...flags], { input: nulList(lines) });
  };
  update(
    ["--force-remove", "--stdin"],
    changes.flatMap(({ path, after }) => (after ? [] : path)),
  );
  update(
    ["--replace", "--index-info"],
    changes.flatMap(({ path, after }) => (after ? `${after}\t${path}` : [])),
  );
}

/** The same repository with an index of ours, so that what the person has staged is never touched. */
export function withIndex(repo: GitContext, index: string): GitContext {
  const { cwd, env, config = [] } = typeof repo === "string" ? { cwd: repo } : repo;
  // A split index keeps its other half in git's own folder, where ours would leave litter.
  return { cwd, env: { ...env, GIT_INDEX_FILE: index }, config: [...config, "core.splitIndex=false"] };
}

export function inScratchFolder<Value>(work: (folder: string) => Value): Value {
  const folder = makeTempFolder("agent-patterns-git-");
  try {
    return work(folder);
  } finally {
    removeTree(folder);
  }
}

export function nulList(items: readonly string[]): Buffer {
  return encodeName(items.map((item) => `${item}\0`).join(""));
}

/** The text files of `tree` that match. `search` is in the words of `git grep`. */
export function grepTree(repo: GitContext, tree: string, search: string[]): string[] {
  const found = askGit(repo, ["grep", "-l", "-z", "-I", ...search, tree]) ?? "";
  return found.split("\0").flatMap((line) => line.slice(tree.length + 1) || []);
}
