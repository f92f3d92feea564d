import { type Command, InvalidArgumentError } from "commander";
import type { AgentHost } from "../hosts/host.ts";

/** What every command is given beside its own options. */
export interface Context {
  /** The folder to work in: `-C`, or the current one. */
  dir: string;
  json?: boolean;
  /** The words after `--`. */
  passed: string[];
  env: NodeJS.ProcessEnv;
  /** By default Copilot CLI. */
  host?: AgentHost;
}

type Handler<Options> = (options: Options & Context, operands: string[]) => void | Promise<void>;

// No argument can hold a NUL, so it safely hides a leading dash from commander.
const HIDDEN = "\0";

/** Sets the words after `--` aside, and keeps a sentence that starts with a dash from passing for a flag. */
export function splitArguments(argv: string[]): { own: string[]; passed: string[] } {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const own = argv.slice(0, end).map((word) => (/^-[^=]*\s/.test(word) ? HIDDEN + word : word));
  return { own: own.includes("run") ? joinIssues(own) : own, passed: argv.slice(end + 1) };
}

/** `--issue 1 2` becomes `--issue 1,2`. A variadic option would also swallow the request that follows it. */
function joinIssues(words: string[]): string[] {
  const joined: string[] = [];
  for (const word of words) {
    const isNext = joined.at(-2) === "--issue" && /^#?\d+$/.test(word);
    joined.push(isNext ? `${joined.pop()},${word}` : word);
  }
  return joined;
}

/** An action that loads its command's code only when it is called. */
export function lazily<Options>(load: () => Promise<Handler<Options>>): (this: Command) => Promise<void> {
  return async function action(this: Command): Promise<void> {
    const { C: dir = ".", ...given } = this.optsWithGlobals();
    const options = Object.fromEntries(Object.entries(given).map(([key, value]) => [key, reveal(value)]));
    const handler = await load();
    await handler({ ...options, dir: reveal(dir) } as Options & Context, reveal(this.args));
  };
}

function reveal<Value>(value: Value): Value {
  if (Array.isArray(value)) return value.map(reveal) as Value;
  return typeof value === "string" ? (value.replace(HIDDEN, "") as Value) : value;
}

export function examples(...lines: string[]): string {
  return `\nExample:\n${lines.map((line) => `  agent-patterns ${line}`).join("\n")}`;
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
const LONGEST_MS = 500 * 3_600_000;

/** Parses `30m`, `12h` or `3d` into milliseconds. */
export function period(value: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(value.toLowerCase()) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? 0));
  if (ms > 0) return ms;
  throw new InvalidArgumentError("Give a time with its unit, such as 90s, 30m or 2h.");
}

/** A period that a timer can wait for. */
export function duration(value: string): number {
  if (period(value) <= LONGEST_MS) return period(value);
  throw new InvalidArgumentError("Give a time of 500h at most.");
}
