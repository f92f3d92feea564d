import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { configText, type Setting, settingsOf } from "../git/config.ts";
import { git } from "../git/git.ts";
import { copySubmodules } from "../git/submodules.ts";
import { treeOf } from "../git/trees.ts";
import { copyTree } from "../platform/folders.ts";
import { overFiles, type Store, writeAlternates } from "./store.ts";

// These describe the person's own folder, or lead back to it.
const NOT_CARRIED =
  /^(core\.(bare|worktree|repositoryformatversion|hookspath|fsmonitor|splitindex)|(extensions|include|includeif|maintenance)\..*|lfs\.storage|index\.sparse)$/;
// A global file may give these through `includeIf`, which would not match in another folder.
const PERSONAL =
  /^((user|author|committer|commit|gpg|filter|hook)\.|core\.(autocrlf|eol|excludesfile|attributesfile)$)/;
// What git, git-crypt and transcrypt keep in git's folder, and need in order to read and write files.
const GIT_FILES = [
  "shallow",
  "info/exclude",
  "info/attributes",
  "info/sparse-checkout",
  "git-crypt",
  "crypt",
];

export const IDENTITY = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((who) => [
    [`GIT_${who}_NAME`, "agent-patterns"],
    [`GIT_${who}_EMAIL`, "agent-patterns@localhost"],
  ]),
);

/** Where a new repository's HEAD stands. */
export interface HeadPlace {
  commit?: string;
  branch?: string;
}

/** Makes repositories that work as the person's does, each with refs, config, stash and index of its own. */
export class Repositories {
  readonly settings: Setting[];
  readonly #store: Store;
  readonly #refs: string;

  constructor(store: Store) {
    this.#store = store;
    this.settings = settingsOf(store.repo.root);
    // Not the person's branches, which may be private.
    const format = "--format=%(objectname) %(refname) %(symref)";
    this.#refs = git(store.repo.root, ["for-each-ref", format, "refs/tags", "refs/remotes"]);
  }

  /** A checkout of `tree` in `root`, which reads its history from the `objects` folders. */
  create(root: string, tree: string, head: HeadPlace, objects: readonly string[]): void {
    const { repo } = this.#store;
    this.configure(root, tree, objects);
    const lines = this.#refs.split("\n").map((line) => line.split(" "));
    const packed = lines.flatMap(([id, ref, target]) => (ref && !target ? `${id} ${ref}\n` : []));
    // A clone has its default branch, which checks compare with. It is the remote's, since the person's may be ahead.
    const usual = lines.flatMap(([id, ref = ""]) => {
      const name = /^refs\/remotes\/origin\/(main|master|trunk|develop)$/.exec(ref)?.[1];
      return name ? `${id} refs/heads/${name}\n` : [];
    });
    writeGitFile(root, "packed-refs", [...usual, ...packed].join(""));
    for (const [, ref = "", target] of lines) if (target) writeGitFile(root, ref, `ref: ${target}\n`);
    moveHead(root, head);
    git(overFiles(this.#store, root, join(root, ".git/index")), ["read-tree", "-u", "--reset", tree]);
    copySubmodules(repo.root, root);
  }

  /** Writes all of git's folder but its refs and its index. `id` is any object's, and tells the hash function. */
  configure(root: string, id: string, objects: readonly string[]): void {
    const { commonDir, gitDir } = this.#store.repo;
    mkdirSync(join(root, ".git/refs"), { recursive: true });
    writeAlternates(join(root, ".git/objects"), objects);
    const isSha256 = id.length > 40;
    const own = [
      { key: "core.repositoryformatversion", value: isSha256 ? "1" : "0" },
      ...(isSha256 ? [{ key: "extensions.objectformat", value: "sha256" }] : []),
      // Windows allows 260 characters without it, and the copy lies deeper than most work trees.
      { key: "core.longpaths", value: "true" },
      { key: "gc.auto", value: "0" },
      { key: "maintenance.auto", value: "false" },
    ];
    writeGitFile(root, "config", configText([...this.#carried(), ...own]));
    for (const name of GIT_FILES) {
      const from = [gitDir, commonDir].map((folder) => join(folder, name)).find((path) => existsSync(path));
      if (from) copyTree(from, join(root, ".git", name), { followLinks: true });
    }
  }

  /** A commit of `tree` on top of `parent`, or `parent` itself if that is its tree. */
  commitOf(tree: string, parent: string | undefined, subject: string): string {
    if (parent && treeOf(this.#store, parent) === tree) return parent;
    const args = ["commit-tree", "--no-gpg-sign", "-m", subject, ...(parent ? ["-p", parent] : []), tree];
    return git(this.#store, args, { env: IDENTITY });
  }

  #carried(): Setting[] {
    const { root } = this.#store.repo;
    const isRelativePath = (url: string): boolean => !isAbsolute(url) && !/^(~|[^/]*:)/.test(url);
    return this.settings
      .filter(({ scope, key }) =>
        ["local", "worktree"].includes(scope) ? !NOT_CARRIED.test(key) : PERSONAL.test(key),
      )
      .map((setting) =>
        /^remote\..*\.(push)?url$/.test(setting.key) && isRelativePath(setting.value)
          ? { ...setting, value: resolve(root, setting.value) }
          : setting,
      );
  }
}

/** Leaves the files and the index as they are. */
export function moveHead(root: string, { commit, branch }: HeadPlace): void {
  if (branch && commit) writeGitFile(root, `refs/heads/${branch}`, `${commit}\n`);
  writeGitFile(root, "HEAD", branch ? `ref: refs/heads/${branch}\n` : `${commit}\n`);
}

function writeGitFile(root: string, name: string, text: string | Buffer): void {
  const path = join(root, ".git", name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
