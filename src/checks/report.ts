// Evidence as people and roles read it.

import type { ChangedFile } from "../git/patches.ts";
import { failingPart } from "../platform/excerpt.ts";
import { escapeMentions, fenced, inline } from "../platform/markdown.ts";
import { fill, type Language } from "../platform/templates.ts";
import { abridge, formatList, shorten, stripControls } from "../platform/text.ts";
import { survivorText } from "./findings.ts";
import { type CheckResult, type Evidence, failsUnexplained } from "./results.ts";
import { listTests } from "./verdict/tally.ts";

// GitHub takes 65,536 characters in a comment.
const LIMITS = { failures: 10, output: 2500, reason: 1500 };

/** For a comment on a pull request, or a job summary. */
export function checkMarkdown(outcome: CheckOutcome): string {
  const { status, reasons, failures, files, language } = outcome;
  return fill(`${language}/check.md`, {
    passed: status === "passed",
    reasons: reasons.map((reason) => inline(shorten(reason, LIMITS.reason))),
    evidence: evidenceView(outcome),
    fileCount: files.length,
    base: outcome.base?.slice(0, 12) ?? false,
    failures: failures.slice(0, LIMITS.failures).map(({ name, output }) => ({
      name: inline(name),
      output: fenced(escapeMentions(abridge(output, LIMITS.output))),
    })),
  }).trim();
}

/** The JSON of `check`. Keys may be added, but never taken away. */
export interface CheckOutcome extends Evidence {
  status: "passed" | "unresolved";
  /** Why it did not pass. */
  reasons: string[];
  /** The commits at its two ends. `head` is absent for the working tree. */
  base?: string;
  head?: string;
  files: ChangedFile[];
  failures: CheckFailure[];
  language: Language;
  sandboxed: boolean;
}

/** What templates/<language>/evidence.md shows. By default no text in it is markup. */
export function evidenceView(evidence: Evidence, asShown: (text: string) => string = inline): object {
  const { tree, checks, tests, notChecked, proven, untried = false, concerns } = evidence;
  const list = (names: string[]): string | false => names.length > 0 && asShown(formatList(names));
  const lists = { broken: list(tests.broken), lost: list(tests.lost), changed: list(tests.changed) };
  return {
    tree: tree ?? false,
    concerns: concerns.map(({ code, message }) => ({ code, message: asShown(message) })),
    checks: checks.map(({ command, before, after }) => {
      const states = { ok: after === 0, wasOk: before === 0, wasRed: Boolean(before) };
      return { command: asShown(shorten(command, 200)), before, after, ...states };
    }),
    tests: tests.ran + tests.broken.length + tests.lost.length > 0 && { ran: tests.ran, ...lists },
    fixed: list(tests.fixed),
    survivors: listSurvivors(evidence).map((text) => asShown(text)),
    notChecked: notChecked.map(({ message }) => asShown(message)),
    proven: proven === true,
    unproven: proven === false,
    unknown: proven === null,
    untried,
  };
}

export function listSurvivors({ mutants }: Evidence): string[] {
  return mutants?.survived.slice(0, MAX_TESTS).map(survivorText) ?? [];
}

/** Workflow commands, which GitHub shows on the lines of a pull request. */
export function annotations({ mutants, concerns, files }: CheckOutcome): string[] {
  const warning = (title: string, text: string, file: string, line: number | string): string => {
    const place = file && `,file=${file.replace(/[%\r\n:,]/g, encodeURIComponent)},line=${line}`;
    return `::warning title=${title}${place}::${text.replace(/[%\r\n]/g, encodeURIComponent)}`;
  };
  const ofConcerns = concerns.map(({ code, message }) => {
    const { path = "" } = files.find((file) => message.includes(` ${file.path}`)) ?? {};
    return warning(code, message, path, /^\d+/.exec(message.split(`${path}:`)[1] ?? "")?.[0] ?? 1);
  });
  const survivors = mutants?.survived ?? [];
  const ofMutants = survivors.map((it) => warning("No test noticed", survivorText(it), it.file, it.line));
  return [...ofConcerns, ...ofMutants];
}

/** A test that fails, or a check that fails with no test to blame. */
export type CheckFailure = { name: string; output: string };

const [MAX_TESTS, MAX_CHECK_LENGTH] = [20, 4000];

export function listFailures(results: CheckResult[], evidence: Evidence): CheckFailure[] {
  const checks = results.filter(failsUnexplained);
  const excerpt = (output: string): string => failingPart(stripControls(output), MAX_CHECK_LENGTH).trim();
  const ofChecks = checks.map(({ command, output }) => ({ name: command, output: excerpt(output) }));
  return [...failingTests(results, evidence), ...ofChecks];
}

/** Each with its own output. What a change broke comes alone, so that old failures do not hide it. */
export function failingTests(results: readonly CheckResult[], evidence?: Evidence): CheckFailure[] {
  const { broken = [], flaky = [] } = evidence?.tests ?? {};
  const failing = listTests(results).filter(({ name, failed }) => failed > 0 && !flaky.includes(name));
  const wanted = new Set(broken);
  const shown = failing.filter(({ name }) => wanted.size === 0 || wanted.has(name));
  return shown.slice(0, MAX_TESTS).map(({ name, output }) => ({ name, output }));
}
