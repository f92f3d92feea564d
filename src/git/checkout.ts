import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { UserError } from "../platform/errors.ts";
import { holderOf, type Release, takeLock } from "../platform/lock.ts";
import { commandLine } from "../platform/shell.ts";
import { type CommitRequest, commitPaths } from "./commit.ts";
import { askGit, git } from "./git.ts";
import { openRepo } from "./repo.ts";
import { snapshot } from "./snapshot.ts";
import { backupRef, type Workspace } from "./workspace.ts";

export interface ChangedFile {
  path: string;
  added: number;
  removed: number;
}

/** A run's files, in place or in a worktree. It is the only code of a run that calls git. */
export class Checkout {
  readonly workspace: Workspace;
  readonly #id: string;
  readonly #folder: string;
  readonly #records: string;

  /** `folder` is private to the run. Records, this run's or another's, are no part of the work. */
  constructor(
    { id, workspace, record }: { id: string; workspace: Workspace; record: string },
    folder: string,
  ) {
    this.workspace = workspace;
    this.#id = id;
    this.#folder = folder;
    this.#records = posix.join(posix.dirname(record), `${"[0-9]".repeat(8)}-${"[0-9]".repeat(6)}-*.md`);
  }

  /** The files as a git tree. Undefined for a team that cannot change them. */
  snapshot(): string | undefined {
    return this.workspace.baseline && snapshot(this.workspace, this.#folder);
  }

  /** What has changed since the run began, as a patch. */
  diff(): string | undefined {
    const [from, to] = [this.workspace.baseline, this.snapshot()];
    return from && to && this.#compare(from, to, ["--patch", "--find-renames"]);
  }

  changes(from: string, to: string): ChangedFile[] {
    return this.#compare(from, to, ["--numstat", "-z"])
      .split("\0")
      .flatMap((line) => {
        const [, added, removed, path] = /^(\S+)\t(\S+)\t(.+)$/s.exec(line) ?? [];
        return path ? [{ path, added: Number(added) || 0, removed: Number(removed) || 0 }] : [];
      });
  }

  /** Git prunes a tree that nothing refers to after some weeks. */
  has(tree: string): boolean {
    return askGit(this.workspace.root, ["cat-file", "-e", tree]) !== undefined;
  }

  commit(request: CommitRequest): string | undefined {
    return commitPaths(this.workspace, this.#folder, request);
  }

  /** The command that brings one of the user's files back, if any of these was backed up. */
  restoreCommand(paths: string[]): string | undefined {
    const ref = backupRef(this.#id);
    const isSaved =
      paths.length > 0 && askGit(this.workspace.root, ["ls-tree", ref, "--", ...paths.slice(0, 200)]);
    return isSaved ? `git restore --source ${ref} -- <file>` : undefined;
  }

  requirePresent(): void {
    const { root, branch } = this.workspace;
    if (existsSync(root)) return;
    throw new UserError({
      code: "no-workspace",
      message: `The run's work tree, ${root}, is gone.`,
      hint: branch
        ? `Restore it with \`${commandLine(["git", "worktree", "add", "--force", root, branch])}\`. What was not committed is lost.`
        : "Move the repository back there, or start a new run.",
    });
  }

  #compare(from: string, to: string, flags: string[]): string {
    const args = ["diff-tree", "-r", ...flags, from, to, "--", `:(exclude,glob)${this.#records}`];
    return git(this.workspace.root, ["-c", "core.quotePath=false", ...args]);
  }
}

/** Only one run at a time may edit a work tree. */
export function lockWorkTree(root: string): Release {
  const lock = join(openRepo(root).gitDir, "agent-patterns", "editing");
  const release = takeLock(lock, 200);
  if (release) return release;
  throw new UserError({
    code: "work-tree-busy",
    message: `Another run (process ${holderOf(lock)}) is editing this work tree.`,
    hint: "Wait for it, or start this one with --worktree.",
  });
}
