import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readText, writeText } from "../../platform/files.ts";
import { askGit, commitOf, git, runGit } from "../git.ts";
import { openRepo } from "../repo.ts";
import { treeOf, withScratchIndex } from "../trees.ts";
import { ROLE_MARK } from "./trace.ts";

const reflogEntry = z.object({
  commit: z.string(),
  at: z.number(),
  committer: z.string(),
  subject: z.string(),
});

const gitState = z.object({
  /** In seconds, as a reflog counts. */
  at: z.number(),
  /** The newest entries of the reflogs. Their times alone cannot tell them from those of the turn. */
  logged: z.array(reflogEntry),
  branches: z.record(z.string(), z.string()),
  /** Newest first. */
  stash: z.array(z.object({ commit: z.string(), subject: z.string() })),
  workTrees: z.array(
    z.object({
      root: z.string(),
      gitDir: z.string(),
      ref: z.string().optional(),
      commit: z.string().optional(),
    }),
  ),
});

/** The person's branches, stash and HEADs before a role's turn. It is on disk, so that it outlives a kill. */
export type GitState = z.infer<typeof gitState>;

export type ReflogEntry = z.infer<typeof reflogEntry>;

/** The index, and what says that a merge or a rebase is under way. */
export const STATE_FILES = [
  "index",
  "MERGE_HEAD",
  "MERGE_MSG",
  "MERGE_MODE",
  "CHERRY_PICK_HEAD",
  "REVERT_HEAD",
  "REBASE_HEAD",
  "rebase-merge",
  "rebase-apply",
  "sequencer",
];

export const OWN_IDENTITY = ["-c", "user.name=agent-patterns", "-c", "user.email=agent-patterns@localhost"];

export function saveGitState(roots: readonly string[], folder: string, heldRef: string): void {
  const [root = ""] = roots;
  const workTrees = roots.map((each) => ({ root: each, gitDir: openRepo(each).gitDir, ...headOf(each) }));
  const state = {
    at: Math.floor(Date.now() / 1000),
    logged: roots.flatMap((each) => reflogOf(each, "--max-count=100", "HEAD", "--branches")),
    branches: branchesOf(root),
    // What a role of another run has stashed is that run's to put back.
    stash: reflogOf(root, "refs/stash").filter(({ committer }) => !committer.includes(ROLE_MARK)),
    workTrees,
  };
  for (const [index, { gitDir }] of workTrees.entries()) copyStateFiles(gitDir, savedFiles(folder, index));

  // So that a role's `git gc` cannot prune what would be put back.
  const staged = withScratchIndex(
    folder,
    (env) => runGit(root, ["write-tree"], { env }),
    join(savedFiles(folder, roots.length - 1), "index"),
  );
  const parents = new Set([...Object.values(state.branches), ...state.stash.map(({ commit }) => commit)]);
  const args = [
    "commit-tree",
    "--no-gpg-sign",
    "-m",
    "Held during a turn",
    staged.ok ? staged.stdout : treeOf(root, undefined),
  ];
  git(root, [
    "update-ref",
    heldRef,
    git(root, [...OWN_IDENTITY, ...args, ...[...parents].flatMap((id) => ["-p", id])]),
  ]);
  writeText(join(folder, "state.json"), JSON.stringify(state));
}

export function loadGitState(folder: string): GitState | undefined {
  const text = readText(join(folder, "state.json"));
  return text === undefined ? undefined : gitState.parse(JSON.parse(text));
}

export function dropGitState(root: string, folder: string, heldRef: string): void {
  for (const name of ["state.json", "files"]) rmSync(join(folder, name), { recursive: true, force: true });
  git(root, ["update-ref", "-d", heldRef]);
}

export function savedFiles(folder: string, workTree: number): string {
  return join(folder, "files", String(workTree));
}

export function copyStateFiles(from: string, to: string, names: readonly string[] = STATE_FILES): void {
  for (const name of names) {
    rmSync(join(to, name), { recursive: true, force: true });
    if (existsSync(join(from, name)))
      cpSync(join(from, name), join(to, name), { recursive: true, preserveTimestamps: true });
  }
}

export function headOf(root: string): { ref?: string; commit?: string } {
  return { ref: askGit(root, ["symbolic-ref", "--quiet", "HEAD"]), commit: commitOf(root, "HEAD") };
}

export function branchesOf(root: string): Record<string, string> {
  const lines = git(root, ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads"]).split("\n");
  return Object.fromEntries(lines.filter(Boolean).map((line) => line.split(" ")));
}

/** Newest first. */
export function reflogOf(root: string, ...selection: string[]): ReflogEntry[] {
  const format = "--format=%H%x00%gd%x00%gn%x00%gs";
  const log =
    askGit(root, [
      "log",
      "--walk-reflogs",
      "--no-show-signature",
      "--date=unix",
      "--max-count=1000",
      format,
      ...selection,
      "--",
    ]) ?? "";
  return log
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [commit = "", selector = "", committer = "", subject = ""] = line.split("\0");
      return { commit, at: Number(/\{(\d+)\}$/.exec(selector)?.[1]), committer, subject };
    });
}
