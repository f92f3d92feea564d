import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { mergeEnv } from "../platform/environment.ts";
import { systemCode, UserError } from "../platform/errors.ts";

/** Where git runs: a folder, or a folder with the variables and settings that choose the repository. */
export type GitContext = string | { cwd: string; env: NodeJS.ProcessEnv; config?: readonly string[] };

/** Unsets the variables by which a hook's git would reach the repository that started it. */
export const NO_REPOSITORY: NodeJS.ProcessEnv = Object.fromEntries(
  [
    "DIR",
    "WORK_TREE",
    "INDEX_FILE",
    "COMMON_DIR",
    "OBJECT_DIRECTORY",
    "ALTERNATE_OBJECT_DIRECTORIES",
    "PREFIX",
  ].map((name) => [`GIT_${name}`, undefined]),
);

// A shell in front of git reports a signal as 128 plus its number.
const INTERRUPTS: unknown[] = ["SIGINT", "SIGTERM", "SIGHUP", 130, 143];

export interface GitOptions {
  env?: NodeJS.ProcessEnv;
  input?: string | Buffer;
  /** An exit status beside 0 that counts as success. */
  tolerate?: number;
  /** `latin1` keeps every byte of the output. */
  encoding?: "utf8" | "latin1";
}

export interface GitResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

// Not execa: every command asks git where the repo is, and loading execa takes longer than asking.
export function runGit(
  context: GitContext,
  args: string[],
  { env, input, tolerate = 0, encoding = "utf8" }: GitOptions = {},
): GitResult {
  const { cwd, env: chosen, config = [] } = typeof context === "string" ? { cwd: context } : context;
  const settings = config.flatMap((setting) => ["-c", setting]);
  const { error, status, signal, stdout, stderr } = spawnSync("git", [...settings, ...args], {
    cwd,
    input,
    env: mergeEnv(process.env, chosen, env),
    encoding,
    windowsHide: true,
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  if (systemCode(error) === "ENOENT" && !existsSync(cwd)) {
    throw new UserError({
      code: "no-workspace",
      message: `The work tree ${cwd} is gone.`,
      hint: "Move it back there, or start a new run.",
    });
  }
  if (systemCode(error) === "ENOENT") {
    throw new UserError({
      code: "no-git",
      message: "git is not on PATH.",
      hint: "Install git 2.32 or later.",
      cause: error,
    });
  }
  // A git that was ended has given no answer, and its failure must not be read as one.
  if (INTERRUPTS.includes(signal ?? status))
    throw new UserError({ code: "interrupted", message: "The run was interrupted.", hint: "" });
  if (signal)
    throw new UserError({ code: "git-failed", message: `git was ended by ${signal}.`, hint: "Try again." });
  if (error && status === null) throw error;
  return {
    ok: status === 0 || status === tolerate,
    stdout: stdout.replace(/\n$/, ""),
    stderr: stderr.trim(),
  };
}

/** What git printed. A failure is an error in git's own words. */
export function git(context: GitContext, args: string[], options?: GitOptions): string {
  const { ok, stdout, stderr } = runGit(context, args, options);
  if (ok) return stdout;
  throw new UserError({
    code: "git-failed",
    message: `git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed: ${stderr}`,
    hint: "Fix what git reports, then try again.",
  });
}

/** For questions to which a failure is an answer: "is there such a branch?" */
export function askGit(context: GitContext, args: string[]): string | undefined {
  const { ok, stdout } = runGit(context, args);
  return ok ? stdout : undefined;
}

export function commitOf(context: GitContext, ref: string): string | undefined {
  return askGit(context, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
}
