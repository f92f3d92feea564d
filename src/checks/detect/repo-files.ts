import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { runGit, tryGit } from "../../git/git.ts";
import { namesIn, readText } from "../../platform/files.ts";
import { withSlashes } from "../../platform/paths.ts";
import { findProgram, quote } from "../../platform/shell.ts";
import { venvProgram } from "../../platform/system.ts";
import { normalize } from "../../platform/text.ts";
import { findVenv } from "../../workspace/ecosystems.ts";

/** What one ecosystem's files declare. */
export interface Declared {
  verify?: string[];
  setup?: string[];
  /** What the person should know about the choice, in whole sentences. */
  notes?: string[];
  /** What is wrong with each file that cannot be read. */
  unreadable?: string[];
}

/** The files of a repo, by their path from its root. */
export class RepoFiles {
  /** The names at the root. */
  readonly names: string[];
  readonly venv: string | undefined;
  #inSubfolders: string[] | undefined;

  /** `origin` is the person's own folder, whose virtual environment the checks get a copy of. */
  constructor(
    readonly root: string,
    readonly origin = root,
  ) {
    this.names = namesIn(root);
    this.venv = findVenv(origin);
  }

  has(path: string): boolean {
    return this.#mode(path) !== undefined;
  }

  hasFolder(path: string): boolean {
    return namesIn(join(this.root, path)).length > 0;
  }

  subfolder(path: string): RepoFiles {
    return new RepoFiles(join(this.root, path), join(this.origin, path));
  }

  /** How to start a program of the virtual environment, if it has it. */
  inVenv(program: string): string | undefined {
    const path = this.venv && /^[\w-]+$/.test(program) && venvProgram(this.venv, program);
    return path && findProgram(join(this.origin, path)) ? path : undefined;
  }

  finds(program: string): boolean {
    return /^[\w.-]+$/.test(program) && findProgram(program) !== undefined;
  }

  isExecutable(path: string): boolean {
    return ((this.#mode(path) ?? 0) & 0o100) !== 0;
  }

  /** Empty if there is no such file. */
  text(path: string): string {
    return this.has(path) ? normalize(readText(join(this.root, path), path) ?? "") : "";
  }

  isIgnored(path: string): boolean {
    return runGit(this.root, ["check-ignore", "--quiet", "--", path]).ok;
  }

  /** Whether a fresh checkout has the lockfile. While its manifest is new too, both are about to be committed. */
  sharesLock(lock: string, manifest: string): boolean {
    if (!this.has(lock)) return false;
    const tracked = this.#list([lock, manifest]);
    return tracked.includes(lock) || (!tracked.includes(manifest) && !this.isIgnored(lock));
  }

  /** The files of this name, or `*.ending`, in subfolders, apart from ignored ones. */
  nested(name: string): string[] {
    // Once, since each listing walks the whole tree.
    this.#inSubfolders ??= this.#list(["*/*"], ["--cached", "--others", "--exclude-standard"]);
    const ending = name.startsWith("*") ? name.slice(1) : `/${name}`;
    return this.#inSubfolders.filter((path) => path.endsWith(ending));
  }

  /** Whether a line of one of these files matches. `paths` are git's patterns, and `pattern` is POSIX's. */
  mentions(pattern: string, paths: readonly string[]): boolean {
    return runGit(this.root, ["grep", "--quiet", "--untracked", "-I", "-E", "-e", pattern, "--", ...paths])
      .ok;
  }

  #list(paths: string[], flags: string[] = []): string[] {
    return tryGit(this.root, ["ls-files", "-z", ...flags, "--", ...paths])?.match(/[^\0]+/g) ?? [];
  }

  #mode(path: string): number | undefined {
    if (!this.names.includes(posix.normalize(path).split("/")[0] ?? "")) return undefined;
    const stats = statSync(join(this.root, path), { throwIfNoEntry: false });
    return stats?.isFile() ? stats.mode : undefined;
  }
}

export const NOT_THE_PRODUCT =
  /(^|\/)(\..*|_.*|.*(example|sample|demo|fixture|template)s?|docs?|website|site|bench.*|fuzz|vendor|third[-_]party|node_modules|playground|tools|scripts|tests?|testdata|e2e)(\/|$)/i;

export function inFolder(folder: string, command: string): string {
  if (folder === "" || folder === ".") return command;
  return `cd ${quote(withSlashes(folder).replace(/^-/, "./-"))} && ${command}`;
}
