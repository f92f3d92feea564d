import type { EventEmitter } from "node:events";
import fs from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";
import { once } from "../../platform/collections.ts";
import type { LineCoverage, TestResult } from "./results.ts";

// How code inside a test runner talks to `recording.ts`. It is loaded into every Node.js process of a check,
// so it must stay small: of the libraries it takes only `once`.

export const RECORDING_VARIABLE = "AGENT_PATTERNS_RECORDING";
/** Set by the runner that reports, so that one which its tests start does not. */
export const IN_TEST_VARIABLE = "AGENT_PATTERNS_IN_TEST";

export interface RecordingRequest {
  root: string;
  /** If given, other tests need not run, though they may. Nor need a runner wait for what a failing test left open. */
  only?: {
    files: string[];
    titles: string[];
    /** Not even the other tests of these files need run. */
    isExact?: boolean;
    /** All of the files are those of one runner, which can then be given them by name. */
    isOneRunner?: boolean;
  };
  /** A runner that has named all of its failures ends as a success, so that the steps after it run too. */
  goesOn?: boolean;
  /** A runner may stop at its first failure. */
  bails?: boolean;
  /** Linters need not run, nor those inside a script. */
  testsOnly?: boolean;
  /** The runner need not build what these tests do not import. If they fail for that, they are tried again. */
  isDirect?: boolean;
  /** The files whose coverage is wanted. */
  watch: string[];
}

export type Channel = RecordingRequest & { folder: string };

export interface ResultWriter {
  /** `file` may be absolute. */
  add(test: TestResult): void;
  /** A failure that is no test's: to load a file, or an error that nothing caught. */
  fail(file: string, title: string, output: string): void;
  /** `isComplete` says that its tests are all that can have failed it. Gives whether its failure is to be forgiven. */
  end(isComplete?: boolean): boolean;
}

const MAX_OUTPUT = 20_000;
// Taken now, because tests replace these.
const { openSync, readFileSync, writeFileSync, writeSync } = fs;
const { stringify } = JSON;
const { random } = Math;
const { bigint } = process.hrtime;
// Taken before a hook has added to them. Up to version 14, nyc puts a script of its own first.
export const ARGUMENTS = process.argv.slice(1).filter((word) => !word.includes("node-spawn-wrap"));
const CALL = {
  words: [process.execPath, ...process.execArgv, ...ARGUMENTS],
  env: { ...process.env },
  cwd: process.cwd(),
};

export function openChannel(): Channel | undefined {
  const folder = process.env[RECORDING_VARIABLE];
  if (!folder) return undefined;
  try {
    return { ...JSON.parse(readFileSync(join(folder, "request.json"), "utf8")), folder };
  } catch {
    return undefined; // The check is over, or this process may not read there.
  }
}

/** A runner that a test started, or that works on a sample project elsewhere, is not the project's. */
export function isOutermost(channel: Channel): boolean {
  return !process.env[IN_TEST_VARIABLE] && projectPath(channel, process.cwd()) !== undefined;
}

export function silenceNestedRunners(): void {
  process.env[IN_TEST_VARIABLE] = "1";
}

/** Undefined for a path outside the project. */
export function projectPath({ root }: Pick<Channel, "root">, pathOrUrl: string): string | undefined {
  const path = relative(root, pathOrUrl.startsWith("file:") ? fileURLToPath(pathOrUrl) : resolve(pathOrUrl));
  return isAbsolute(path) || path.split(sep)[0] === ".." ? undefined : path.split(sep).join("/");
}

export function isWanted(channel: Channel, file: string): boolean {
  return channel.only?.files.includes(projectPath(channel, file) ?? "") ?? true;
}

/** A regular expression for the names of the wanted tests, if no others need run. */
export function wantedNames({ only }: Channel): string | undefined {
  const names = only?.isExact ? only.titles.map((title) => title.replace(/.* > |….*/g, "")) : undefined;
  return names?.map((name) => name.replace(/\W+/g, ".*")).join("|");
}

/** The wanted files by their path from this process's folder, for a runner that takes them as arguments. */
export function wantedFiles({ root, only }: Channel): string[] | undefined {
  return only?.files.map((file) => relative(".", join(root, file)));
}

/** The wanted files, if a runner in this folder can be given all of them by name. */
export function filesHere(channel: Channel): string[] | undefined {
  const files = wantedFiles(channel);
  return files?.every((file) => !/^\.\.|^-|[*?[{(]/.test(file) && fs.existsSync(file)) ? files : undefined;
}

/** Each line is written at once, since the process may be gone at any moment. Logs sort by when they began. */
export function openLog({ folder }: Channel, kind: "results" | "coverage" | "calls"): (line: object) => void {
  const log = openSync(join(folder, kind, `${bigint()}-${random().toString(36).slice(2)}`), "a");
  return (line) => void writeSync(log, `${stringify(line)}\n`);
}

/** Notes how this runner was started, so that a later trial can do so again without its script. */
export function noteCall(channel: Channel): void {
  // `node --test` starts a process for each file.
  if (!CALL.env.NODE_TEST_CONTEXT) openLog(channel, "calls")(CALL);
}

export const SKIPPED_LINTER = "skipped-linter";

export function beginResults(channel: Channel, runner: string): ResultWriter {
  const write = openLog(channel, "results");
  let hasFailure = false;
  write({ runner });
  noteCall(channel);
  return {
    add({ file, title, status, setup, output }) {
      hasFailure ||= status === "failed";
      const isFull = isAbsolute(file) || file.startsWith("file:");
      const failure = status === "failed" && { setup: setup || undefined, output: bothEnds(output ?? "") };
      write({ file: isFull ? (projectPath(channel, file) ?? "") : file, title, status, ...failure });
    },
    fail(file, title, output) {
      this.add({ file, title, status: "failed", setup: true, output });
    },
    end(isComplete = true) {
      write({ end: true });
      return Boolean(channel.goesOn && hasFailure && isComplete);
    },
  };
}

function bothEnds(text: string): string {
  const half = MAX_OUTPUT / 2;
  return text.length > MAX_OUTPUT ? `${text.slice(0, half)}\n…\n${text.slice(-half)}` : text;
}

type Call = { method: "on" | "emit"; matches(self: object, event: unknown): boolean };

/** Finds a runner's own emitter, which no API hands out, just before the first such call of it. */
export function onEmitter<T>(prototype: EventEmitter, call: Call, listener: (it: T) => void): void {
  const [original, onFirst] = [prototype[call.method], once(listener)];
  Reflect.set(prototype, call.method, function (this: T & object, ...args: unknown[]) {
    if (call.matches(this, args[0])) onFirst(this);
    return Reflect.apply(original, this, args);
  });
}

/** For a runner that takes a plugin only as a path. */
export function writePlugin({ folder }: Channel, name: string, source: string): string {
  const path = join(folder, `${process.pid}-${name}`);
  writeFileSync(path, source);
  return path;
}

/** Options go last, where they win, but before any `--`. */
export function withOptions(args: readonly string[], options: readonly string[], end = "--"): string[] {
  const at = args.includes(end) ? args.indexOf(end) : args.length;
  return [...args.slice(0, at), ...options, ...args.slice(at)];
}

/** A line that was partly run counts as run. */
export function lineCoverage(hit: Set<number>, missed: Set<number>): LineCoverage {
  return { hit: [...hit], missed: [...missed].filter((line) => !hit.has(line)) };
}

const FOREIGN_FRAME = /^\s+at .*(node_modules|\bnode:|<anonymous>\)$|test-preload).*\n?/gm;

/** What a JavaScript test threw, without the runner's own stack frames. */
export function describeThrown(thrown: unknown): string {
  if (typeof thrown !== "object" || thrown === null) return String(thrown);
  const { name = "Error", message = "", stack = "", diff, actual, expected } = Object(thrown);
  const text = String(stack).includes(message) && stack ? stack : `${name}: ${message}\n${stack}`;
  const [wanted, got] = [expected, actual].map((value) => inspect(value, { depth: 5 }));
  const values = actual === undefined && expected === undefined ? "" : `expected: ${wanted}\nactual: ${got}`;
  return `${withoutForeignFrames(String(text)).trim()}\n${diff ?? values}`.trim();
}

export function withoutForeignFrames(text: string): string {
  return text.replace(FOREIGN_FRAME, "");
}
