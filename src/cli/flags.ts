// The flags that several commands share, and the parsers of their values.

import { InvalidArgumentError } from "commander";
import { fromRoot } from "../checks/resolve.ts";
import { type Settings, settingsSchema } from "../engine/journal/events.ts";
import { BRANCH_RULE, isBranchPattern } from "../git/branch-names.ts";
import type { Repo } from "../git/git.ts";
import type { Context, Options } from "./command.ts";

export const RUN_ID = "the run's id, or its first or last characters (default: the last run)";

export const SANDBOX_FLAGS = {
  "--sandbox": "refuse to go on where no sandbox can start",
  "--no-sandbox": "run commands and checks as you, with no sandbox",
} as const;

export const LAUNCH = {
  "--yolo": "grant Copilot every permission, and trust the repo's commands",
  "--model <model>": "the model for every role, whatever the config says",
  "--trust": "trust the commands that the repo supplies",
  "--hold": "leave draft PRs in the review queue, whatever the config says",
  ...SANDBOX_FLAGS,
} as const;

export const SETUP_FLAG = {
  "--setup <command>": ["prepares a clean checkout, in place of the detected command; repeatable", repeated],
} as const;

export const ALLOWANCES = {
  "--allow-failing": "pass although tests that failed before still fail",
  "--allow-test-changes": "accept that tests were changed, skipped or removed",
} as const;

export const BUDGET = {
  "Budget:": "",
  "--max-turns <n>": ["stop after this many turns (default: 100)", positiveInteger],
  "--max-tokens <n>": ["stop after this many tokens", positiveInteger],
  "--timeout <time>": ["stop after this long, such as 30m", duration],
  "--turn-timeout <time>": ["the limit for one turn or command (default: 30m)", duration],
} as const;

export const RESULT = {
  "The result:": "",
  "--background": "queue the run, and return at once",
  "--pr": "start from HEAD, and queue the work as a draft PR if it passes",
  "--title <text>": "the title of the commit and the pull request",
  "--branch <name>": ["the branch to end on; it may hold {slug}, {id} and {issue}", branchPattern],
  "--signoff": "add your Signed-off-by line to the commit",
  "--no-signoff": "leave it out, whatever the config says",
} as const;

export const DRIVE = {
  "--verify <command>": ["a check that must succeed for a pass; repeatable", repeated],
  ...SETUP_FLAG,
  ...ALLOWANCES,
  ...BUDGET,
  ...RESULT,
  "--worktree": "start from HEAD, and end on a new agent/… branch",
} as const;

export type DriveOptions = Options<typeof LAUNCH & typeof DRIVE>;

/** The commands that the person typed in `dir`, as they run from the root. */
export function typedIn({ root }: Repo, { dir }: Context, commands?: string[]): string[] | undefined {
  return commands?.map((command) => fromRoot(root, dir, command));
}

/** A flag is a run's setting of the same name. Only those that were given are here, so that a resume keeps the rest. */
export function settingsIn(options: DriveOptions, repo: Repo): Partial<Settings> {
  const { timeout: timeoutMs, turnTimeout: turnTimeoutMs } = options;
  const passed = options.passed.length > 0 ? options.passed : undefined;
  const setup = typedIn(repo, options, options.setup);
  const settings = settingsSchema.partial().parse({ ...options, timeoutMs, turnTimeoutMs, passed, setup });
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

function branchPattern(value: string): string {
  if (isBranchPattern(value)) return value;
  throw new InvalidArgumentError(`${BRANCH_RULE}.`);
}

/** Parses `a,b`. The flag may also be repeated. */
export function commaList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(",").map((item) => item.trim())].filter(Boolean);
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, notBlank(value)];
}

/** An unset shell variable must not turn into a check that cannot fail. */
export function notBlank(value: string): string {
  if (value.trim() !== "") return value;
  throw new InvalidArgumentError("It is empty.");
}

export function positiveInteger(value: string): number {
  if (/^[1-9]\d{0,14}$/.test(value)) return Number(value);
  throw new InvalidArgumentError("Give a whole number of 1 or more.");
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
// Node's timers overflow after 24 days.
const MAX_MS = 500 * 3_600_000;

/** Parses `30m`, `12h` or `3d` into milliseconds. */
export function period(value: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(value.toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Give a time with its unit, such as 90s, 30m or 2h.");
}

/** A period that a timer can wait for. */
export function duration(value: string): number {
  if (period(value) <= MAX_MS) return period(value);
  throw new InvalidArgumentError("Give a time of 500h at most.");
}
