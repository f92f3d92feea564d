// What runners tell of a check: the result of each test, and the lines that it ran.

import { lstatSync, readFileSync, utimesSync } from "node:fs";
import { extname, join } from "node:path";
import * as z from "zod";
import type { PathTest } from "../change/test-files.ts";

export const testResultSchema = z.object({
  /** From the project's root. Empty where the runner does not tell. */
  file: z.string(),
  /** Suites first, joined by " > ". Empty for a result about a whole file, such as a failure to load it. */
  title: z.string(),
  /** An expected failure counts as skipped. */
  status: z.enum(["passed", "failed", "skipped"]),
  /** It is about a suite or a hook, and is reported only when that fails. */
  setup: z.boolean().optional(),
  /** What a failing test said. */
  output: z.string().optional(),
});
export type TestResult = z.infer<typeof testResultSchema>;

/** What one command told about its tests. */
export const testReportSchema = z.object({
  /** Empty if only the exit code is known. */
  runners: z.array(z.string()),
  tests: z.array(testResultSchema),
  /** A runner started, and was gone before it had reported all of its tests. */
  unfinished: z.boolean().optional(),
  /** Why the results cannot be relied on. */
  problem: z.string().optional(),
});
export type TestReport = z.infer<typeof testReportSchema>;

/** The same in every checkout. Two tests may share it. */
export function testName({ file, title }: Pick<TestResult, "file" | "title">): string {
  return [file, title].filter(Boolean).join(" > ");
}

export const MAX_RESULT_BYTES = 64 * 2 ** 20;

export class UnreadableResults extends Error {}

export function refuseOversized(bytes: number, what: string): void {
  if (bytes > MAX_RESULT_BYTES) throw new UnreadableResults(`${what} is larger than 64 MB.`);
}

/** Only a hook inside a runner can keep its failing tests from failing it. A report that we read cannot. */
export function canGoOn(runner: string): boolean {
  return runner !== "junit" && runner !== "tap";
}

/** Lines inside functions. A line that runs when its file is loaded is in neither list. */
export type LineCoverage = z.infer<typeof lines>;
const numbers = z.array(z.number());
const lines = z.object({ hit: numbers, missed: numbers });
/** For each watched file about which something is known. */
export const coverageSchema = z.record(z.string(), z.union([z.literal("not-loaded"), lines]));
export type Coverage = z.infer<typeof coverageSchema>;

export const coverageLineSchema = z.union([
  z.object({ begin: z.string() }),
  z.object({ end: z.literal(true) }),
  lines.partial().extend({ file: z.string() }),
]);
export type CoverageLine = z.infer<typeof coverageLineSchema>;

/** Adds up the log of each process. Where one of them may have run more than it told, nothing is claimed. */
export function mergeCoverage(logs: CoverageLine[][], watch: string[], isTest: PathTest): Coverage {
  const incomplete = logs.flatMap((log) => {
    const last = log.findLast((line) => !("file" in line));
    return last && "begin" in last ? last.begin : [];
  });
  const loads = logs.flat().filter((line) => "file" in line);
  const sources = new Set(loads.flatMap(({ file }) => (isTest(file) ? [] : fileKind(file))));
  const language = (file: string): string => (/\.[cm]?[jt]sx?$/.test(file) ? "js" : extname(file).slice(1));
  const coverage: Coverage = {};
  for (const file of watch.filter((each) => !incomplete.includes(language(each)))) {
    const own = loads.filter((load) => load.file === file);
    // If nothing like it was loaded either, the tests probably load a build.
    if (own.length === 0 && sources.has(fileKind(file))) coverage[file] = "not-loaded";
    if (own.length === 0 || own.some(({ hit }) => !hit)) continue;
    const hit = new Set(own.flatMap((load) => load.hit ?? []));
    const [first = [], ...others] = own.map((load) => load.missed ?? []);
    const missedBy = others.map((lines) => new Set(lines));
    const missed = first.filter((line) => !hit.has(line) && missedBy.every((lines) => lines.has(line)));
    coverage[file] = { hit: [...hit], missed };
  }
  return coverage;
}

/** Its folder of sources, or else its top folder, and its extension. Each package of a workspace may have a build. */
function fileKind(file: string): string {
  return `${/^(.*?\/)?(src|lib)\/|^[^/]*\//.exec(file)?.[0] ?? ""}*${extname(file)}`;
}

// In any language, a file that no process has read was not tested. Its access time tells, at no cost.

const LONG_AGO = new Date("2001-01-01");

/** Gives a function that lists those of the files that nothing has read since. */
export function watchReads(root: string, files: readonly string[]): () => string[] {
  const stat = (file: string) => lstatSync(join(root, file), { throwIfNoEntry: false });
  const isUnread = (file: string): boolean => stat(file)?.atimeMs === LONG_AGO.getTime();
  // The new modification time makes a build tool read the file, and not its cache.
  const reset = (file: string): void => utimesSync(join(root, file), LONG_AGO, new Date());
  const watched = files.filter((file) => stat(file)?.isFile() && stat(file)?.size);
  const [sample] = watched;
  if (!sample) return () => [];
  reset(sample);
  readFileSync(join(root, sample));
  // This file system keeps no access times.
  if (isUnread(sample)) return () => [];
  watched.forEach(reset);
  return () => watched.filter(isUnread);
}
