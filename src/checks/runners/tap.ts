import { posix } from "node:path";
import { Parser, type Result } from "tap-parser";
import { stringify } from "yaml";
import type { TestReport, TestResult } from "./results.ts";

const PLAN = /^1\.\.\d+(\s+#.*)?$/;
const FILE = /^[\w./-]+\.[cm]?[jt]sx?$/;
const VERSION = /^TAP version \d+$/i;

export function looksLikeTap(output: string): boolean {
  return /^(TAP version \d+|1\.\.\d+)\r?$/m.test(output) && /^\s*(not )?ok\b/m.test(output);
}

/** Reads the TAP in a command's standard output, which may hold several streams and much else. */
export function parseTap(output: string): Pick<TestReport, "tests" | "unfinished"> {
  const tests: TestResult[] = [];
  let unfinished = false;
  for (const stream of splitStreams(output)) {
    const parser = new Parser();
    collect(parser, [], tests);
    parser.on("complete", ({ plan, count, bailout }) => {
      unfinished ||= Boolean(bailout) || (plan.end ?? Infinity) > count;
    });
    parser.end(`${stream.join("\n")}\n`);
  }
  return { tests, unfinished: unfinished || undefined };
}

function splitStreams(output: string): string[][] {
  const streams: string[][] = [[]];
  let [hasPlan, hasFirst] = [false, false];
  for (const line of output.split(/\r?\n/)) {
    const isFirstTest = /^(not )?ok 1\b/.test(line);
    if (VERSION.test(line) || (hasPlan && PLAN.test(line)) || (hasFirst && isFirstTest)) {
      streams.push([]);
      [hasPlan, hasFirst] = [false, false];
    }
    hasPlan ||= PLAN.test(line);
    // Tests that run side by side report in any order.
    hasFirst ||= isFirstTest || /^(not )?ok(?! \d)\b/.test(line);
    streams.at(-1)?.push(line);
  }
  return streams.filter((lines) => lines.some((line) => /^\s*(not )?ok\b/.test(line) || PLAN.test(line)));
}

function collect(parser: Parser, parents: string[], tests: TestResult[]): void {
  let failed: TestResult | undefined;
  let heading: string[] = [];
  let ownFrom = tests.length;
  parser.on("child", (child: Parser) => collect(child, [...parents, child.name], tests));
  parser.on("comment", (comment: string) => {
    const text = comment.replace(/^#\s?/, "").trimEnd();
    if (failed && !failed.output?.startsWith("---")) failed.output += `${text}\n`;
    if (!/^(Subtest|\s)/.test(text)) heading = [text];
  });
  parser.on("assert", ({ ok, name, skip, todo, diag }: Result) => {
    const children = tests.slice(ownFrom);
    // Tape names a test in a comment, and each of its assertions with stock words.
    const group = /^should (not )?be |^\(unnamed|^$/.test(name) ? heading : [];
    // node-tap makes a subtest of each file, and an assertion of whatever a test throws.
    const parts = [...parents, ...(diag?.tapCaught ? [] : [...group, ...name.split(" › ")])].filter(Boolean);
    const file = FILE.test(parents[0] ?? "") ? posix.normalize(parts.shift() ?? "") : "";
    const title = parts.join(" > ") || (file ? "" : "(unnamed)");
    const isExplained = children.some(({ status }) => status === "failed");
    const status = skip || todo ? "skipped" : ok || isExplained ? "passed" : "failed";
    const test: TestResult = { file, title, status };
    failed = status === "failed" ? test : undefined;
    if (failed) failed.output = diag ? `---\n${stringify(diag)}` : "";
    // The line that closes a subtest counts if it alone has failed, or if it might have thrown.
    if (!children[0] || failed || (file && children.every((it) => it.title !== title))) tests.push(test);
    ownFrom = tests.length;
  });
}
