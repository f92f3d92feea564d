import { existsSync, lstatSync, readlinkSync, type Stats } from "node:fs";
import { dirname, isAbsolute, join, normalize } from "node:path";
import { makePrivateFolder, namesIn } from "../platform/files.ts";
import { askGit, git, runGit } from "./git.ts";
import { fingerprints, isDependency } from "./ignored.ts";
import { openRepo } from "./repo.ts";
import { workTreeStatus } from "./status.ts";
import { copyIndex, type IndexEnv, nulList, setEntries, WHOLE_INDEX, withScratchIndex } from "./trees.ts";

/** A work tree at one moment: what a commit can carry, and what it cannot. */
export interface Snapshot {
  tree: string;
  /** A fingerprint of each ignored file and folder. */
  ignored: Map<string, string>;
  /** The files of each nested repo, and of each submodule with unpublished changes, as a tree of that repo. */
  nested: Record<string, string>;
  unreadable: string[];
}

/** Takes snapshots of one work tree. Each starts from `base`, so nothing that a role stages changes them. */
export class Snapshotter {
  readonly #root: string;
  readonly #folder: string;
  readonly #index: string;
  /** Files that git is told to overlook, as people do with local settings. A role can still write them. */
  readonly #overlooked: string[];
  readonly #submodules: string[];
  #last?: { stamps: string; tree: string; refused: string[] };

  constructor(root: string, folder: string, base?: string) {
    this.#root = root;
    this.#folder = makePrivateFolder(folder);
    this.#index = join(folder, "base-index");
    copyIndex(join(openRepo(root).gitDir, "index"), this.#index);
    const env = { GIT_INDEX_FILE: this.#index };
    if (base) git(root, [...WHOLE_INDEX, "read-tree", "--reset", "-i", base], { env });
    const listed = git(root, ["ls-files", "-v", "--stage", "-z"], { env });
    const pathsOf = (start: RegExp): string[] => [...listed.matchAll(start)].map(([, path = ""]) => path);
    this.#overlooked = pathsOf(/(?:^|\0)[hsS] [^\t]+\t([^\0]+)/g);
    this.#submodules = pathsOf(/(?:^|\0). 160000 [^\t]+\t([^\0]+)/g);
  }

  /** `skips` picks new files that are no part of the work. */
  take(skips: (path: string) => boolean = () => false): Snapshot {
    return withScratchIndex(this.#folder, (env) => this.#take(env, skips), this.#index);
  }

  #take(env: IndexEnv, skips: (path: string) => boolean): Snapshot {
    const root = this.#root;
    const present = this.#overlooked.filter((path) => existsSync(join(root, path)));
    for (const flag of present.length > 0 ? ["--no-assume-unchanged", "--no-skip-worktree"] : [])
      git(root, [...WHOLE_INDEX, "update-index", flag, "-z", "--stdin"], { env, input: nulList(present) });

    const status = workTreeStatus(root, env);
    const skipped = new Set(status.untracked.filter((path) => skips(path) || isForeignLink(root, path)));
    const untracked = status.untracked.filter((path) => !skipped.has(path));
    const bumped = status.submodules.filter(({ path, moved }) => moved && isPublished(join(root, path)));
    const repos = [
      ...untracked.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)),
      ...status.submodules.filter((each) => each.dirty || !bumped.includes(each)).map(({ path }) => path),
    ];
    const files = [...status.modified, ...untracked.filter((path) => !path.endsWith("/"))];
    const { tree, refused } = this.#write([...files, ...bumped.map(({ path }) => path)], status.deleted, env);
    // Git never looks into the folder of a submodule that is not checked out.
    const hidden = this.#submodules.filter((path) => {
      const names = namesIn(join(root, path));
      return names.length > 0 && !names.includes(".git");
    });
    const nestedTree = (path: string): string =>
      new Snapshotter(join(root, path), join(this.#folder, "nested")).take().tree;
    return {
      tree,
      ignored: fingerprints(root, [...status.ignored, ...skipped]),
      nested: Object.fromEntries(repos.map((path) => [path, nestedTree(path)])),
      unreadable: [...status.unreadable, ...refused, ...hidden],
    };
  }

  /** Writing a large index is slow, so that is skipped while the same files differ and none has been touched. */
  #write(paths: string[], deleted: string[], env: IndexEnv): { tree: string; refused: string[] } {
    const stats = paths.map((path) => lstatSync(join(this.#root, path), { throwIfNoEntry: false }));
    const stamps = JSON.stringify([
      paths,
      deleted,
      stats.map((each) => [each?.ino, each?.size, each?.ctimeMs]),
    ]);
    if (stamps === this.#last?.stamps) return this.#last;
    // A second write within one tick of a coarse file system's clock would leave the same time.
    const isSettled = (each: Stats | undefined): boolean =>
      each?.isFile() === true && Date.now() - each.ctimeMs > (each.ctimeMs % 1000 === 0 ? 2000 : 20);
    const canReuse = stats.every(isSettled);
    setEntries(
      this.#root,
      deleted.map((path) => ({ path })),
      env,
    );
    const written = {
      stamps,
      refused: this.#add(paths, env),
      tree: git(this.#root, ["write-tree"], { env }),
    };
    this.#last = canReuse ? written : undefined;
    return written;
  }

  /** Gives the paths that git refused. One bad file must not hide the other changes. */
  #add(paths: string[], env: IndexEnv): string[] {
    if (paths.length === 0) return [];
    // A name that is not UTF-8 has not survived being read as text.
    const garbled = paths.filter((path) => path.includes("\uFFFD") && !existsSync(join(this.#root, path)));
    const args = [
      "-c",
      "core.safecrlf=false",
      ...WHOLE_INDEX,
      "update-index",
      "--add",
      "--remove",
      "--replace",
      "-z",
      "--stdin",
    ];
    if (runGit(this.#root, args, { env, input: nulList(paths) }).ok) return garbled;
    if (paths.length === 1) return paths;
    const half = Math.ceil(paths.length / 2);
    return [...this.#add(paths.slice(0, half), env), ...this.#add(paths.slice(half), env)];
  }
}

/** A link to installed packages, or out of the work tree, means nothing in another clone. */
function isForeignLink(root: string, path: string): boolean {
  if (!lstatSync(join(root, path), { throwIfNoEntry: false })?.isSymbolicLink()) return false;
  const target = readlinkSync(join(root, path));
  return isDependency(path) || isAbsolute(target) || normalize(join(dirname(path), target)).startsWith("..");
}

function isPublished(submodule: string): boolean {
  return Boolean(askGit(submodule, ["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"]));
}
