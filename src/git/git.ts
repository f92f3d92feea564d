import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { hasCode, interruption, misuse, systemCode, UserError } from "../platform/errors.ts";
import { isFolder } from "../platform/files.ts";
import { isInside, isSamePath, withSlashes } from "../platform/paths.ts";
import { mergeEnv } from "../platform/system.ts";

/** Where git runs: a folder, or a folder with the variables and settings that choose the repository. */
export type GitContext = string | { cwd: string; env: NodeJS.ProcessEnv; config?: readonly string[] };

/** Unsets the variables by which a hook's git would reach the repository that started it. */
export const NO_REPOSITORY: NodeJS.ProcessEnv = Object.fromEntries(
  ["DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "ALTERNATE_OBJECT_DIRECTORIES"]
    .concat("PREFIX")
    .map((name) => [`GIT_${name}`, undefined]),
);

// A shell in front of git reports a signal as 128 plus its number.
const INTERRUPTS: unknown[] = ["SIGINT", "SIGTERM", "SIGHUP", 130, 143];

export interface GitOptions {
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** An exit status beside 0 that counts as success. */
  tolerate?: number;
  /** The only objects that the command reads. A full id names the same content for good, so the answer is then kept. */
  reads?: string[];
  /** `latin1` keeps every byte of the output. */
  encoding?: "utf8" | "latin1";
}

type GitResult = { ok: boolean; stdout: string; stderr: string };

const MAX_ANSWERS = 100;
const answers = new Map<string, GitResult>();

export function runGit(context: GitContext, args: string[], options: GitOptions = {}): GitResult {
  if (!options.reads?.every((id) => /^[0-9a-f]{40,64}$/.test(id))) return spawnGit(context, args, options);
  const key = JSON.stringify([args, options]);
  const answer = answers.get(key) ?? spawnGit(context, args, options);
  if (answer.ok || answer.stderr.startsWith("fatal: path ")) answers.set(key, answer);
  for (const oldest of [...answers.keys()].slice(0, -MAX_ANSWERS)) answers.delete(oldest);
  return answer;
}

function spawnGit(context: GitContext, args: string[], options: GitOptions): GitResult {
  const { input, tolerate = 0, encoding = "utf8" } = options;
  const { cwd, env: chosen, config = [] } = typeof context === "string" ? { cwd: context } : context;
  const settings = config.flatMap((setting) => ["-c", setting]);
  const env = mergeEnv(process.env, chosen, options.env);
  const how = { cwd, env, input, encoding, windowsHide: true, maxBuffer: Infinity };
  const { error, status, signal, stdout, stderr } = spawnSync("git", [...settings, ...args], how);
  if (error && !existsSync(cwd))
    throw new UserError("no-workspace", `The work tree ${cwd} is gone.`, "Move it back, or start a new run.");
  if (systemCode(error) === "ENOENT")
    throw new UserError("no-git", "git is not on PATH.", "Install git 2.32 or later.");
  // A git that was ended has given no answer, and its failure must not be read as one.
  if (INTERRUPTS.includes(signal ?? status)) throw interruption();
  if (signal) throw new UserError("git-failed", `git was ended by ${signal}.`, "Try again.");
  if (error && status === null) throw error;
  const ok = status === 0 || status === tolerate;
  return { ok, stdout: stdout.replace(/\n$/, ""), stderr: stderr.trim() };
}

/** What git printed. A failure is an error in git's own words. */
export function git(context: GitContext, args: string[], options?: GitOptions): string {
  const { ok, stdout, stderr } = runGit(context, args, options);
  if (ok) return stdout;
  throw gitFailure(args, stderr);
}

/** For questions to which a failure is an answer: "is there such a branch?" */
export function tryGit(context: GitContext, args: string[], options?: GitOptions): string | undefined {
  const { ok, stdout } = runGit(context, args, options);
  return ok ? stdout : undefined;
}

export function resolveCommit(context: GitContext, ref: string): string | undefined {
  return tryGit(context, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
}

export function gitFailure(args: string[], stderr: string): UserError {
  const message = `git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed: ${stderr}`;
  return new UserError("git-failed", message, "Fix what git reports, then try again.");
}

/** The entries of a listing that was asked for with `-z`. */
export function listGit(context: GitContext, args: string[], options?: GitOptions): string[] {
  return git(context, args, options).split("\0").filter(Boolean);
}

/** Fetches only what is named, and leaves no other trace. */
export const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no"];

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
  if (!isFolder(folder)) throw misuse(`${folder} is not a folder.`, "Check -C <dir>.");
  const paths = ["--show-toplevel", "--git-dir", "--git-common-dir"];
  const { ok, stdout, stderr } = runGit(folder, ["rev-parse", "--path-format=absolute", ...paths]);
  const [root, gitDir, commonDir] = stdout.split("\n").map((path) => resolve(path));
  if (ok && root && gitDir && commonDir)
    return { root, gitDir, commonDir, stateDir: join(commonDir, "agent-patterns") };
  const message = `${resolve(folder)} is not in a git work tree (${stderr.replace(/^fatal: /, "")}).`;
  const hint = "Go to your repository, name it with -C <dir>, or run `git init` here.";
  throw new UserError("no-repo", message, hint);
}

/** Whether the folder is one of this repository's work trees. It starts no git, since a listing asks for every run. */
export function hasWorkTree({ root, commonDir }: Repo, folder: string): boolean {
  const link = join(folder, ".git");
  if (isSamePath(folder, root) || isSamePath(link, commonDir)) return true;
  const isFile = statSync(link, { throwIfNoEntry: false })?.isFile();
  const gitDir = isFile && /^gitdir: (.*)/.exec(readFileSync(link, "utf8"))?.[1];
  return gitDir ? isInside(commonDir, resolve(folder, gitDir)) : false;
}

/** Where records go in a repository with no config. */
export function ownRecordsFolder({ stateDir }: Repo): string {
  return withSlashes(join(stateDir, "records"));
}

/** For commands that are also useful outside a repository. */
export function findRepo(folder: string): Repo | undefined {
  try {
    return openRepo(folder);
  } catch (error) {
    if (!hasCode(error, "no-repo")) throw error;
  }
}
