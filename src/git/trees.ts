import { cpSync, existsSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { makePrivateFolder } from "../platform/files.ts";
import { askGit, git } from "./git.ts";

/** `<mode> <object id>`, as git lists a file of a tree. */
export type TreeEntry = string;

/** One path in two trees. Undefined is no file. */
export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

export type IndexEnv = { GIT_INDEX_FILE: string };

// A split index keeps its other half in git's own folder, where a copy would leave litter.
export const WHOLE_INDEX = ["-c", "core.splitIndex=false"];

export function treeOf(root: string, commit: string | undefined): string {
  return commit
    ? git(root, ["rev-parse", `${commit}^{tree}`])
    : git(root, ["hash-object", "-w", "-t", "tree", "--stdin"], { input: "" });
}

export function hasObject(root: string, id: string): boolean {
  return askGit(root, ["cat-file", "-e", id]) !== undefined;
}

/** Whether git still has every file of these trees. `runs clean` frees those that no commit has. */
export function hasFiles(root: string, trees: readonly string[]): boolean {
  return askGit(root, ["rev-list", "--objects", "--quiet", ...trees, "--"]) !== undefined;
}

export function treeChanges(root: string, from: string, to: string): TreeChange[] {
  return from === to
    ? []
    : parseRawDiff(git(root, ["diff-tree", "-r", "-z", "--raw", "--no-renames", from, to]));
}

export function parseRawDiff(output: string): TreeChange[] {
  const entry = (mode = "", id = ""): TreeEntry | undefined =>
    /^0+$/.test(mode) ? undefined : `${mode} ${id}`;
  return [...output.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)/g)].map(
    ([, modeA, modeB, idA, idB, path = ""]) => ({
      path,
      before: entry(modeA, idA),
      after: entry(modeB, idB),
    }),
  );
}

/** The tree with these paths set to their `after`. */
export function withEntries(
  root: string,
  folder: string,
  tree: string,
  changes: readonly TreeChange[],
): string {
  if (changes.length === 0) return tree;
  return withScratchIndex(folder, (env) => {
    git(root, [...WHOLE_INDEX, "read-tree", tree], { env });
    setEntries(root, changes, env);
    return git(root, ["write-tree"], { env });
  });
}

export function reversed(changes: readonly TreeChange[]): TreeChange[] {
  return changes.map(({ path, before, after }) => ({ path, before: after, after: before }));
}

export function setEntries(root: string, changes: readonly TreeChange[], env?: IndexEnv): void {
  const update = (flags: string[], lines: string[]): void => {
    if (lines.length > 0)
      git(root, [...WHOLE_INDEX, "update-index", "-z", ...flags], { env, input: nulList(lines) });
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

/** Gives these files on disk their `after`. No index is touched. */
export function writeEntries(root: string, folder: string, changes: readonly TreeChange[]): void {
  const files = changes.filter(
    ({ before, after }) => ![before, after].some((entry) => entry?.startsWith("160000")),
  );
  for (const { path, after } of files) if (!after) removeFile(root, path);
  const written = files.filter(({ after }) => after);
  withScratchIndex(folder, (env) => {
    setEntries(root, written, env);
    git(root, ["checkout-index", "--all", "--force"], { env });
  });
}

function removeFile(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  try {
    for (let rest = dirname(path); rest !== "."; rest = dirname(rest)) rmdirSync(join(root, rest));
  } catch {
    // The first folder that still holds something ends the climb.
  }
}

/** Runs `work` against a scratch index in `folder`, so that what the user has staged is never touched. */
export function withScratchIndex<Value>(
  folder: string,
  work: (env: IndexEnv) => Value,
  from?: string,
): Value {
  const index = join(makePrivateFolder(folder), `index-${process.pid}`);
  copyIndex(from, index);
  try {
    return work({ GIT_INDEX_FILE: index });
  } finally {
    copyIndex(undefined, index);
  }
}

/** A copy spares hashing every file. Git judges the entries by the index's own time, so that is kept. */
export function copyIndex(from: string | undefined, to: string): void {
  for (const path of [to, `${to}.lock`]) rmSync(path, { force: true });
  if (from && existsSync(from)) cpSync(from, to, { preserveTimestamps: true });
}

export function nulList(items: readonly string[]): string {
  return items.map((item) => `${item}\0`).join("");
}
