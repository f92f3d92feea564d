// Concerns that a change's lines raise: edits to the rules, suppressed findings, and code that no test runs.

import type { Hunk } from "../../git/patches.ts";
import { compact } from "../../platform/collections.ts";
import { HOME } from "../../platform/paths.ts";
import * as edit from "../change/files.ts";
import { COMMENT, type EditedFile } from "../change/files.ts";
import type { CheckResult } from "../results.ts";
import type { LineCoverage } from "../runners/results.ts";

const RULE_FILES = [
  /^\.github\/(workflows|actions|hooks|agents)\//,
  /^(\.gitlab-ci\.yml|\.circleci\/|\.buildkite\/|azure-pipelines\.yml|Jenkinsfile$)/,
  /(^|\/)(\.husky\/|\.githooks\/|\.gitattributes$|lefthook\.ya?ml$)/,
];
// These change often and harmlessly, so they count only when a failing check has come to pass.
export const LINTER_CONFIG =
  /(^|\/)(\.eslint(rc.*|ignore)|eslint\.config\.\w+|biome\.jsonc?|[tj]sconfig.*\.json|\.?ruff\.toml|\.flake8|\.?mypy\.ini|\.?pylintrc|\.golangci\.\w+|\.?clippy\.toml|\.prettierignore|\.pre-commit-config\.yaml)$/;

const SUPPRESSIONS = [
  /(?:\/\/|\/\*+|<!--)\s*(@ts-(?:ignore|nocheck|expect-error)|(?:eslint|oxlint|tslint|stylelint)[-:]disable|biome-ignore|deno-lint-ignore|(?:istanbul|c8|v8) ignore|nolint|lint:ignore|NOLINT|@phpstan-ignore|NOSONAR)/i,
  /#\s*(type:\s*ignore|(?:(?:ruff|flake8):\s*)?noqa|nosec|(?:pylint|rubocop):\s*disable|(?:pyright|mypy|ty):\s*ignore|pragma:\s*no cover|shellcheck disable|pragma warning disable)/i,
  /^\s*(#!?\[allow|@Suppress(?:Warnings)?)\(/i,
  // An assertion that has been replaced passes whatever it is given.
  /\b(assert(?:\.\w+)+|TestCase\.assert\w+)\s*=[^=]/i,
];

const SUPPRESSION = new RegExp(SUPPRESSIONS.map(({ source }) => source).join("|"), "i");

/** The files that say how changes are checked, apart from the definitions of the checks. */
export function changedRuleFiles(files: readonly EditedFile[], hasTurnedGreen: boolean): string[] {
  const rules = compact([...RULE_FILES, hasTurnedGreen && LINTER_CONFIG]);
  const paths = files.filter((file) => !onlyBumpsActions(file)).map(({ path }) => path);
  return paths.filter((path) => path.startsWith(`${HOME}/`) || rules.some((rule) => rule.test(path)));
}

/** The same steps in other releases, as a bot proposes every week. A commit id may be anybody's, from a fork. */
function onlyBumpsActions({ hunks }: EditedFile): boolean {
  const action = (line = ""): string | undefined =>
    /^[\s-]*uses: [\w./-]+@(?=v?\d{1,3}(\.\d+)*\s*(#.*)?$)/.exec(line)?.[0];
  const isBump = ({ added, removed }: Hunk): boolean =>
    added.length > 0 &&
    added.length === removed.length &&
    added.every((line, index) => action(line) && action(line) === action(removed[index]));
  return hunks.length > 0 && hunks.every(isBump);
}

/** Each as `path:line (kind)`. One that only moved, or stands on a line that was edited, is not new. */
export function addedSuppressions(files: readonly EditedFile[]): string[] {
  const sources = files.filter(({ path, isTest }) => edit.CODE_FILE.test(path) && !isTest);
  const removed = sources.flatMap(edit.removedLines).flatMap((line) => suppressionIn(line) ?? []);
  return sources.flatMap((file) =>
    edit.signsIn(file, edit.addedSourceLines(file), SUPPRESSION).flatMap(({ number, text }) => {
      const kind = suppressionIn(text);
      if (!kind) return [];
      if (!removed.includes(kind)) return `${file.path}:${number} (${kind})`;
      removed.splice(removed.indexOf(kind), 1);
      return [];
    }),
  );
}

function suppressionIn(line: string): string | undefined {
  return SUPPRESSION.exec(edit.withoutStrings(line))?.slice(1).find(Boolean);
}

// A file of types is never loaded.
const RUNS_IN_TYPESCRIPT = /\b(function|class|return|const|let|await|new|if)[ (]/;
// Fewer lines than these are the odd branch that every honest change has.
const [LONG_STRETCH, MANY_LINES] = [15, 50];
const MAX_GAP = 6;

type Untested = Record<"notLoaded" | "notRun", string[]>;

/** The changed files that no check loads, and the changed lines that none runs, as `path:first-last`. */
export function findUntested(files: EditedFile[], results: CheckResult[]): Untested {
  const { notLoaded, notRun }: Untested = { notLoaded: [], notRun: [] };
  for (const file of files.filter(({ path, isDefinition }) => edit.isProductCode(path) && !isDefinition)) {
    const code = edit.addedSourceLines(file).filter(({ text }) => !COMMENT.test(text) && /\w/.test(text));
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
