import { abridge, shorten } from "./text.ts";

// How test runners and compilers mark a failure. The first kind is sure, and the second also fits honest lines.
const SURE =
  /\b(FAIL(ED|URE)?|AssertionError|Traceback|panicked|ERROR)\b|^\s*(not ok|E {3}|[✗✖×●])|^panic:|##\[error\]|\berror(\[\w+\]| TS\d+)?:|Error:/;
const LIKELY = /\b(fail(s|ed|ing|ure)?|errors?|exception|expected)\b/i;
const PASSED = /^\s*(ok\b|PASS|[✓✔√]|# Subtest)|(PASSED|\.\.\. ok)\b/;
/** The lines to keep for a failure, the most telling first: its own, twenty after it, and three before. */
const AROUND = [...Array(21).keys(), -1, -2, -3];
const MAX_LINE_LENGTH = 500;

/** The part of a log that matters, in at most about `most` characters: its failures, its end, and its start. */
export function failingPart(log: string, most: number): string {
  if (log.length <= most) return log;
  const lines = log.split("\n");
  const marked = (sign: RegExp): number[] =>
    lines.flatMap((line, index) => (sign.test(line) && !PASSED.test(line) ? [index] : []));
  const failures = [...marked(SURE), ...marked(LIKELY)];
  if (failures.length === 0) return abridge(log, most);

  const kept = new Map<number, string>();
  let size = 0;
  const keep = (indexes: Iterable<number>, until: number): void => {
    for (const index of indexes) {
      const line = lines[index];
      if (line === undefined || kept.has(index)) continue;
      const shown = excerptOfLine(line);
      if (size + shown.length + 3 > until) return;
      kept.set(index, shown);
      size += shown.length + 3;
    }
  };
  const around = failures.flatMap((index) => AROUND.map((offset) => index + offset));
  keep(around, most * 0.7);
  keep([...lines.keys()].reverse(), most * 0.9);
  keep(lines.keys(), most);
  return [...kept]
    .sort(([a], [b]) => a - b)
    .map(([index, line]) => (index === 0 || kept.has(index - 1) ? line : `…\n${line}`))
    .join("\n");
}

/** A row of dots can hold the failure far from its start. */
function excerptOfLine(line: string): string {
  if (line.length <= MAX_LINE_LENGTH) return line;
  const at = Math.max(0, line.search(SURE) - MAX_LINE_LENGTH / 5);
  return (at > 0 ? "…" : "") + shorten(line.slice(at), MAX_LINE_LENGTH);
}
