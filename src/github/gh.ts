import { setTimeout } from "node:timers/promises";
import { execa } from "execa";
import type * as z from "zod";
import { UserError } from "../platform/errors.ts";

export interface GhResult {
  ok: boolean;
  stdout: string;
  stderr: string;
}

const NEEDS_LOGIN = 4;
const TIMEOUT_MS = 300_000;
// The user's settings must not colour what we parse.
const PLAIN = { NO_COLOR: "1", CLICOLOR_FORCE: "0", GH_FORCE_TTY: "", GH_PROMPT_DISABLED: "1" };
const RETRY_WAITS_MS = [500, 1500, 4000];

/** Whether gh reports that GitHub itself failed. A write may have been carried out all the same. */
function isServerFault(stderr: string): boolean {
  return /(HTTP|status code:) 5\d\d\b/.test(stderr);
}

export interface GhOptions {
  input?: string;
  /** Whether it changed nothing, judged by what gh said. Only then is it tried again when GitHub fails. */
  mayRepeat?: (stderr: string) => boolean;
}

/** For a command that only reads. */
export const READ: GhOptions = { mayRepeat: () => true };

export async function runGh(root: string, args: string[], options: GhOptions = {}): Promise<GhResult> {
  let result = await runGhOnce(root, args, options.input);
  for (const wait of RETRY_WAITS_MS) {
    if (result.ok || !isServerFault(result.stderr) || !options.mayRepeat?.(result.stderr)) break;
    await setTimeout(wait);
    result = await runGhOnce(root, args, options.input);
  }
  return result;
}

async function runGhOnce(root: string, args: string[], input = ""): Promise<GhResult> {
  const result = await execa("gh", args, {
    cwd: root,
    env: PLAIN,
    input,
    timeout: TIMEOUT_MS,
    reject: false,
  });
  if (result.code === "ENOENT") {
    const hint = "Install it from https://cli.github.com, then run `gh auth login`.";
    throw new UserError({ code: "no-gh", message: "The GitHub CLI, gh, is not on PATH.", hint });
  }
  if (result.exitCode === NEEDS_LOGIN) {
    throw new UserError({ code: "no-gh", message: "gh is not signed in.", hint: "Run `gh auth login`." });
  }
  return { ok: !result.failed, stdout: result.stdout, stderr: result.stderr || (result.shortMessage ?? "") };
}

/** What gh printed. A failure is an error in gh's own words. */
export async function gh(root: string, args: string[], options?: GhOptions): Promise<string> {
  const { ok, stdout, stderr } = await runGh(root, args, options);
  if (ok) return stdout;
  throw new UserError({
    code: "gh-failed",
    message: `gh ${args.slice(0, 2).join(" ")} failed: ${stderr}`,
    hint: "Fix what gh reports, then try again. Nothing is done twice.",
  });
}

export function parseAnswer<Value>(schema: z.ZodType<Value>, json: string): Value {
  try {
    return schema.parse(json.trim() === "" ? undefined : JSON.parse(json));
  } catch (cause) {
    throw new UserError({
      code: "gh-failed",
      message: `GitHub's answer is not what its API describes: ${json.slice(0, 200)}`,
      hint: "Check the host and any proxy with `gh auth status`, then try again.",
      cause,
    });
  }
}
