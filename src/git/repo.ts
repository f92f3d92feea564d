import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { UserError } from "../platform/errors.ts";
import { isInside, isSamePath, withSlashes } from "../platform/paths.ts";
import { runGit } from "./git.ts";

export interface Repo {
  /** The top of this work tree. */
  root: string;
  /** Git's folder for this work tree alone. */
  gitDir: string;
  /** Git's folder for all work trees. */
  commonDir: string;
  /** Journals and the review queue: shared by all worktrees, and never in `git status`. */
  stateDir: string;
}

export function openRepo(folder: string): Repo {
  const found = locate(folder);
  if (typeof found !== "string") return found;
  throw new UserError({
    code: "no-repo",
    message: `${resolve(folder)} is not in a git work tree (${found}).`,
    hint: "Go to your repository, name it with -C <dir>, or run `git init` here.",
  });
}

/** Whether the folder is one of this repository's work trees. It starts no git, since a listing asks for every run. */
export function hasWorkTree({ root, commonDir }: Repo, folder: string): boolean {
  if (isSamePath(folder, root) || isSamePath(join(folder, ".git"), commonDir)) return true;
  const link = join(folder, ".git");
  const gitDir =
    statSync(link, { throwIfNoEntry: false })?.isFile() &&
    /^gitdir: (.*)/.exec(readFileSync(link, "utf8"))?.[1];
  return gitDir ? isInside(commonDir, resolve(folder, gitDir)) : false;
}

/** Where records go in a repository with no config. */
export function ownRecordsFolder({ stateDir }: Repo): string {
  return withSlashes(join(stateDir, "records"));
}

/** For commands that are also useful outside a repository. */
export function findRepo(folder: string): Repo | undefined {
  const found = locate(folder);
  return typeof found === "string" ? undefined : found;
}

function locate(folder: string): Repo | string {
  if (!existsSync(folder) || !statSync(folder).isDirectory()) {
    throw new UserError({ code: "usage", message: `${folder} is not a folder.`, hint: "Check -C <dir>." });
  }
  const { ok, stdout, stderr } = runGit(folder, [
    "rev-parse",
    "--path-format=absolute",
    "--show-toplevel",
    "--git-dir",
    "--git-common-dir",
  ]);
  const [root, gitDir, commonDir] = stdout.split("\n");
  if (!ok || !root || !gitDir || !commonDir) return stderr.replace(/^fatal: /, "");
  return {
    root: resolve(root),
    gitDir: resolve(gitDir),
    commonDir: resolve(commonDir),
    stateDir: join(commonDir, "agent-patterns"),
  };
}
