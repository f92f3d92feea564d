import { existsSync, lstatSync, readlinkSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join, normalize } from "node:path";
import { setting } from "../git/config.ts";
import { type GitContext, git, listGit, runGit, tryGit } from "../git/git.ts";
import { caseRenames, workTreeStatus } from "../git/status.ts";
import { nulList, setEntries } from "../git/trees.ts";
import { orUndefined } from "../platform/errors.ts";
import { decodeName, encodeName } from "../platform/file-versions.ts";
import { copyTree, inScratchFolder, namesIn } from "../platform/files.ts";
import { isToolOutput } from "./ecosystems.ts";
import { overFiles, type Store } from "./store.ts";

/** A folder at one moment: what a commit can carry, and what it cannot. */
export interface Snapshot {
  tree: string;
  /** A folder ends in `/`. */
  ignored: string[];
  /** The ignored files that the tree holds all the same. */
  forced: string[];
  /** Nested repositories, and submodules with changes that no remote has. */
  nested: string[];
  unreadable: string[];
}

/** Picks the new files that are no part of the work. */
export type Skips = (path: string) => boolean;

/** The paths that another index has gained and lost, against the one that snapshots start from. */
export type Staged = Record<"added" | "removed", string[]>;

/** The person's files as they are, uncommitted and untracked ones included. */
export function snapshotWorkTree(store: Store, skips: Skips): Snapshot {
  return new Snapshotter(store, store.repo.root, join(store.repo.gitDir, "index")).take(skips);
}

/** Takes snapshots of one folder. Each starts from the index at `base`, which it never writes. */
export class Snapshotter {
  #special?: { overlooked: string[]; submodules: string[] };
  #last?: { stamps: string; tree: string; refused: string[] };

  constructor(
    private store: Store,
    private root: string,
    private base: string,
    /** The tree of that index, if it is known. */
    private baseTree?: string,
  ) {}

  take(skips: Skips, staged: Staged = { added: [], removed: [] }): Snapshot {
    return inScratchFolder((folder) => {
      const index = join(folder, "index");
      // A copy spares hashing every file. Git judges the entries by the index's own time, so that is kept.
      if (existsSync(this.base)) copyTree(this.base, index);
      return this.#take(overFiles(this.store, this.root, index), skips, staged);
    });
  }

  #take(files: GitContext, skips: Skips, staged: Staged): Snapshot {
    const { root } = this;
    this.#special ??= specialEntries(files);
    const present = this.#special.overlooked.filter((path) => this.#stat(path));
    for (const flag of present.length > 0 ? ["--no-assume-unchanged", "--no-skip-worktree"] : [])
      git(files, ["update-index", flag, "-z", "--stdin"], { input: nulList(present) });

    const status = workTreeStatus(files);
    const isSkipped = (path: string): boolean => isToolOutput(path) || skips(path) || this.#leadsOut(path);
    const skipped = new Set(status.untracked.filter(isSkipped));
    const untracked = status.untracked.filter((path) => !skipped.has(path));
    const isPublished = ["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"];
    const bumped = status.submodules.filter(
      ({ path, moved }) => moved && tryGit(join(root, path), isPublished),
    );
    const added = untracked.filter((path) => !path.endsWith("/"));
    const ignoresCase = setting(this.store.repo.root, "core.ignorecase") === "true";
    const renames = ignoresCase ? caseRenames(files, root) : new Map<string, string>();
    // An ignored file is in a commit or out of it only by `git add -f` and `git rm --cached`.
    const stagedWork = staged.added.filter((path) => !isSkipped(path) && this.#stat(path));
    const forced = ignoredAmong(files, stagedWork);
    const dropped = ignoredAmong(files, staged.removed);
    const modified = status.modified.filter((path) => !renames.has(path) && !dropped.includes(path));
    const changed = [modified, added, forced, [...renames.values()], bumped.map(({ path }) => path)].flat();
    const { tree, refused } = this.#write(files, changed, [...status.deleted, ...dropped, ...renames.keys()]);
    // Git never looks into the folder of a submodule that is not checked out.
    const hidden = this.#special.submodules.filter((path) => {
      const names = namesIn(join(root, path));
      return names.length > 0 && !names.includes(".git");
    });
    const clones = untracked.flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []));
    const unpublished = status.submodules.filter((each) => each.dirty || !bumped.includes(each));
    const nested = [...clones, ...unpublished.map(({ path }) => path)];
    const unreadable = [...status.unreadable, ...refused, ...hidden];
    return { tree, ignored: [...status.ignored, ...skipped], forced, nested, unreadable };
  }

  /** Writing a large index is slow, so that is skipped while the same files differ and none has been touched. */
  #write(files: GitContext, paths: string[], deleted: string[]): { tree: string; refused: string[] } {
    if (this.baseTree && paths.length + deleted.length === 0) return { tree: this.baseTree, refused: [] };
    const stats = paths.map((path) => this.#stat(path));
    const times = stats.map((each) => [each?.ino, each?.size, each?.ctimeMs]);
    const stamps = JSON.stringify([paths, deleted, times]);
    if (stamps === this.#last?.stamps) return this.#last;
    // A second write within one tick of a coarse file system's clock would leave the same time.
    const isSettled = (each: Stats | undefined): boolean =>
      each?.isFile() === true && Date.now() - each.ctimeMs > (each.ctimeMs % 1000 === 0 ? 2000 : 20);
    const canReuse = stats.every(isSettled);
    const removals = deleted.map((path) => ({ path }));
    setEntries(files, removals);
    const refused = addFiles(files, paths);
    const written = { stamps, refused, tree: git(files, ["write-tree", "--missing-ok"]) };
    this.#last = canReuse ? written : undefined;
    return written;
  }

  #stat(path: string): Stats | undefined {
    // A file may stand where its folder was.
    return orUndefined(() => lstatSync(encodeName(join(this.root, path))));
  }

  /** A link out of the work tree means nothing in another clone. */
  #leadsOut(path: string): boolean {
    if (!this.#stat(path)?.isSymbolicLink()) return false;
    const target = readlinkSync(encodeName(join(this.root, path)));
    return isAbsolute(target) || normalize(join(dirname(path), target)).startsWith("..");
  }
}

/** `overlooked` are files that git is told to pass over, as people do with local settings. */
function specialEntries(files: GitContext): { overlooked: string[]; submodules: string[] } {
  const listed = git(files, ["ls-files", "-v", "--stage", "-z"], { encoding: "latin1" });
  const paths = (line: RegExp): string[] =>
    [...listed.matchAll(line)].map(([, path = ""]) => decodeName(path));
  return {
    overlooked: paths(/(?:^|\0)[hsS] [^\t]+\t([^\0]+)/g),
    submodules: paths(/(?:^|\0). 160000 [^\t]+\t([^\0]+)/g),
  };
}

function ignoredAmong(files: GitContext, paths: string[]): string[] {
  const options = { input: nulList(paths), tolerate: 1 };
  return paths.length > 0 ? listGit(files, ["check-ignore", "--no-index", "-z", "--stdin"], options) : [];
}

/** Gives the paths that git refused. One bad file must not hide the other changes. */
function addFiles(files: GitContext, paths: string[]): string[] {
  const args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
  if (paths.length === 0 || runGit(files, args, { input: nulList(paths) }).ok) return [];
  if (paths.length === 1) return paths;
  const half = Math.ceil(paths.length / 2);
  return [...addFiles(files, paths.slice(0, half)), ...addFiles(files, paths.slice(half))];
}
