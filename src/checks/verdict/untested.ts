import { addedSourceLines, COMMENT, type EditedFile, isProductCode } from "../change/files.ts";
import type { CheckResult } from "../results.ts";
import type { LineCoverage } from "../runners/coverage.ts";

// A file of types is never loaded.
const RUNS_IN_TYPESCRIPT = /\b(function|class|return|const|let|await|new|if)\b/;
// Fewer lines than these are the odd branch that every honest change has.
const [LONG_STRETCH, MANY_LINES] = [15, 50];

const MAX_GAP = 6;

type Untested = Record<"notLoaded" | "notRun", string[]>;

/** The changed files that no check loads, and the changed lines that none runs, as `path:first-last`. */
export function findUntested(files: EditedFile[], results: CheckResult[]): Untested {
  const { notLoaded, notRun }: Untested = { notLoaded: [], notRun: [] };
  for (const file of files.filter(({ path, isDefinition }) => isProductCode(path) && !isDefinition)) {
    const code = addedSourceLines(file).filter(({ text }) => !COMMENT.test(text) && /\w/.test(text));
    const known = results.map(({ coverage }) => coverage?.[file.path]);
    const measured = known.filter((each) => typeof each === "object");
    const numbers = onlyEditsBranches(file, code) ? [] : code.map(({ number }) => number);
    for (const lines of missedStretches(numbers, measured)) notRun.push(`${file.path}:${lines}`);
    // A linter reads every file. So where some checks name tests, those are the ones to ask.
    const testing = known.filter((_, index) => results[index]?.report?.runners.length);
    const asked = testing.length > 0 ? testing : known;
    const runs = code.some(({ text }) => !/\.[cm]?ts$/.test(file.path) || RUNS_IN_TYPESCRIPT.test(text));
    if (runs && measured.length === 0 && asked.length > 0 && asked.every((each) => each === "not-loaded"))
      notLoaded.push(file.path);
  }
  return { notLoaded, notRun };
}

/** A line or two, rewritten deep inside a function. If no test takes that branch, none did before. */
function onlyEditsBranches({ path, hunks }: EditedFile, code: readonly { text: string }[]): boolean {
  // In Python we know only of functions that are never called.
  if (path.endsWith(".py") || code.length > 2) return false;
  const isDeep = code.every(({ text }) => /^(\t\t| {6})/.test(text));
  return isDeep && hunks.every(({ added, removed }) => added.length <= removed.length);
}

function missedStretches(lines: number[], measured: LineCoverage[]): string[] {
  const hit = new Set(measured.flatMap((each) => each.hit));
  const missed = new Set(measured.flatMap((each) => each.missed));
  const stretches: number[][] = [[]];
  for (const line of lines) {
    if (hit.has(line)) stretches.push([]);
    else if (missed.has(line)) stretches.at(-1)?.push(line);
  }
  const total = stretches.flat().length;
  const isMostly = total >= MANY_LINES || total > lines.filter((line) => hit.has(line)).length;
  return stretches
    .filter(({ length }) => length >= (isMostly ? 1 : LONG_STRETCH))
    .flatMap(withoutGaps)
    .map((stretch) => [...new Set([stretch[0], stretch.at(-1)])].join("-"));
}

/** So that a range does not take in code that the change left alone. */
function withoutGaps(lines: number[]): number[][] {
  const starts = lines.flatMap((line, at) => (line - (lines[at - 1] ?? -MAX_GAP) > MAX_GAP ? at : []));
  return starts.map((start, index) => lines.slice(start, starts[index + 1]));
}
