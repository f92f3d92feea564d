import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { systemCode, UserError } from "../platform/errors.ts";

export interface GitOptions {
  env?: NodeJS.ProcessEnv;
  input?: string;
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
  cwd: string,
  args: string[],
  { env, input, tolerate = 0, encoding = "utf8" }: GitOptions = {},
): GitResult {
  const { error, status, stdout, stderr } = spawnSync("git", args, {
    cwd,
    input,
    env: { ...process.env, ...env },
    encoding,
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
      hint: "Install git 2.31 or later.",
      cause: error,
    });
  }
  if (error && status === null) throw error;
  return {
    ok: status === 0 || status === tolerate,
    stdout: stdout.replace(/\n$/, ""),
    stderr: stderr.trim(),
  };
}

/** What git printed. A failure is an error in git's own words. */
export function git(cwd: string, args: string[], options?: GitOptions): string {
  const { ok, stdout, stderr } = runGit(cwd, args, options);
  if (ok) return stdout;
  throw new UserError({
    code: "git-failed",
    message: `git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed: ${stderr}`,
    hint: "Fix what git reports, then try again.",
  });
}

/** For questions to which a failure is an answer: "is there such a branch?" */
export function askGit(cwd: string, args: string[]): string | undefined {
  const { ok, stdout } = runGit(cwd, args);
  return ok ? stdout : undefined;
}

export function commitOf(root: string, ref: string): string | undefined {
  return askGit(root, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`]);
}
