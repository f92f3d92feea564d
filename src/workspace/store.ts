import { existsSync, mkdirSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { delimiter, join, relative } from "node:path";
import { type GitContext, git, NO_REPOSITORY, type Repo } from "../git/git.ts";
import { nulList, withIndex } from "../git/trees.ts";
import { inScratchFolder, linkOrCopy, makePrivateFolder, namesIn } from "../platform/files.ts";

/**
 * Git with the person's settings and filters, and an object folder of our own. Trees that are written here
 * never enter their repository, no gc of theirs prunes them, and no setting of a role's changes them. Only
 * commands that write no ref may run in it.
 */
export interface Store extends Exclude<GitContext, string> {
  repo: Repo;
  /** The folder that new objects go to. */
  objects: string;
  /** Those that it reads as well. */
  borrowed: string[];
}

// Each of these would tie another folder's files to the person's work tree, or start a program of theirs.
const PLUMBING = [
  ...["core.fsmonitor=", "core.untrackedCache=false", "core.ignoreStat=false", "core.safecrlf=false"],
  ...["core.longpaths=true", "core.hooksPath=/dev/null", "index.sparse=false", "submodule.recurse=false"],
  ...["gc.auto=0", "maintenance.auto=false", "checkout.workers=0"],
];

/** `pinned` is a further folder of objects to read, if it is there. */
export function openStore(repo: Repo, folder: string, pinned?: string): Store {
  const objects = makePrivateFolder(join(folder, "objects"));
  const borrowed = [join(repo.commonDir, "objects"), ...(pinned && existsSync(pinned) ? [pinned] : [])];
  const env = {
    ...NO_REPOSITORY,
    GIT_DIR: repo.gitDir,
    GIT_WORK_TREE: repo.root,
    GIT_OBJECT_DIRECTORY: objects,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: borrowed.map((path) => JSON.stringify(path)).join(delimiter),
  };
  return { repo, objects, borrowed, cwd: repo.root, env, config: PLUMBING };
}

/** The store over the files in `root`. */
export function overFiles(store: Store, root: string, index: string): GitContext {
  return withIndex({ ...store, cwd: root, env: { ...store.env, GIT_WORK_TREE: root } }, index);
}

/** Writes these files of `tree` below `root`, as a checkout would, with line ends and filters. */
export function exportFiles(store: Store, tree: string, paths: readonly string[], root: string): void {
  if (paths.length === 0) return;
  inScratchFolder((folder) => {
    const files = overFiles(store, makePrivateFolder(root), join(folder, "index"));
    git(files, ["read-tree", tree]);
    git(files, ["checkout-index", "--force", "-z", "--stdin"], { input: nulList(paths) });
  });
}

/** Gives `to` the objects of `from` as hard links, which outlive a gc there. */
export function linkObjects(from: string, to: string): void {
  if (!existsSync(from)) return;
  mkdirSync(to, { recursive: true });
  for (const entry of readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (entry.name === "info") continue;
    if (entry.isDirectory()) linkObjects(source, target);
    else if (!/^\.?tmp|^multi-pack-index/.test(entry.name)) linkOrCopy(source, target);
  }
}

export function writeAlternates(objects: string, others: readonly string[]): void {
  mkdirSync(join(objects, "info"), { recursive: true });
  writeFileSync(join(objects, "info/alternates"), others.map((path) => `${path}\n`).join(""));
}

const LARGE_BYTES = 1_000_000;

/** The files of a store's large objects, by id. Most are the person's untracked files, which no commit holds. */
export function largeObjects({ objects }: Store): [id: string, path: string][] {
  const names = namesIn(objects).flatMap((head) => namesIn(join(objects, head)).map((rest) => [head, rest]));
  const all = names.map((parts): [string, string] => [parts.join(""), join(objects, ...parts)]);
  return all.filter(([id, path]) => /^[0-9a-f]+$/.test(id) && statSync(path).size > LARGE_BYTES);
}

/** Makes each a hard link to the same object in the store of one of those `folders`, so that it is on disk once. */
export function shareLargeObjects(store: Store, folders: () => string[]): void {
  for (const [, path] of largeObjects(store)) {
    const places = folders().map((folder) => join(folder, "objects", relative(store.objects, path)));
    const twin = places.find((each) => each !== path && existsSync(each));
    if (twin) linkOrCopy(twin, `${path}.twin`);
    if (existsSync(`${path}.twin`)) renameSync(`${path}.twin`, path);
  }
}
